// The flow's routes. The session travels in a cookie.

export class Refusal extends Error {
  constructor(code) {
    super(code);
    this.code = code;
  }
}

async function reach(url, options) {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000), ...options }).catch(() => {
    throw new Refusal("OFFLINE");
  });
  if (response.ok) return response;
  // A proxy's error is not problem JSON.
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.code ?? (response.status === 413 ? "TOO_LARGE" : "STEP_FAILED"));
}

export const state = async () => (await reach("api/state")).json();
export const end = () => reach("api/state", { method: "DELETE" });
export const sample = async (language) => (await reach(`sample/paper.${language}.pdf`)).blob();

// With no cookie it runs in a session of its own, so a slow model doesn't hold the student's.
export async function review(fields, signal) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  return (await (await reach("api/review", { ...request, credentials: "omit", signal })).json()).output;
}

// A request whose answer was lost is sent again under the same key, so the model isn't paid twice.
let unanswered = null;

export async function upload(file) {
  unanswered = null;
  const body = new FormData();
  body.set("pdf", file);
  return (await reach("api/upload", { method: "POST", body })).json();
}

export async function run(step, question, fields) {
  const request = JSON.stringify([step, question, fields]);
  if (unanswered?.request !== request) {
    unanswered = { request, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  }
  const headers = { "Content-Type": "application/json", "Idempotency-Key": unanswered.key };
  const answer = await (await reach(`api/${step}`, { method: "POST", headers, body: JSON.stringify(fields) })).json();
  unanswered = null;
  return answer;
}
