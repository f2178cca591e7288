// The playground's work runs in a process on the server. This starts it, and follows its events.
const { key, words } = document.getElementById("playground").dataset;

// An error has a cause if the server refused the request, and none if it gave no answer.
async function send(path, fields) {
  const options = { headers: { accept: "application/json" }, keepalive: path.endsWith("/cancel") };
  if (fields) Object.assign(options, { method: "POST", body: new URLSearchParams({ key, ...fields }) });
  const response = await fetch(path, options).catch(() => null);
  const data = await response?.json().catch(() => null);
  if (!data) throw new Error(JSON.parse(words).unreachable);
  if (!response.ok) throw new Error(data.message, { cause: data });
  return data;
}

export async function start(action, draft) {
  const query = new URLSearchParams(location.search);
  query.set("action", action);
  return (await send(`/playground/jobs?${query}`, { draft: JSON.stringify(draft) })).id;
}

// From the first event, so that a reloaded page can follow a job too.
export async function follow(id, handlers) {
  for (let seen = 0; ; ) {
    const { events, calls_left: left } = await send(`/playground/jobs/${id}?after=${seen}`);
    document.getElementById("calls-left")?.replaceChildren(left);
    seen += events.length;
    for (const event of events) {
      if (event.type === "end") return;
      handlers[event.type]?.(event);
    }
  }
}

export const cancel = (id) => id && send(`/playground/jobs/${id}/cancel`, {}).catch(() => null);
