// The card with the verdict.
import { $, TAGS, element, say, write } from "./dom.js";
import { kept } from "./memory.js";

const MARKS = { right: "✓", wrong: "!", missing: "+", unsure: "?", stale: "…" };

export function drawResult(graded, isWaiting) {
  $("result").hidden = !graded;
  if (!graded) return;
  const { result, steps, step, detail, reason, by, verified, readings, or_earlier: orEarlier } = graded.verdict;
  const stale = graded.solution.trim() !== $("solution").value.trim();
  const marked = result !== "right" && steps[step] !== undefined;
  $("result").dataset.result = stale ? "stale" : result;
  $("mark").textContent = MARKS[stale ? "stale" : result];
  write($("verdict"), say(stale ? "stale" : detail === "unfinished" ? detail : result));
  write($("message"), stale ? say("staleHint") : graded.feedback[kept.language]);
  $("outcome").hidden = stale;
  write($("pending"), isWaiting && result === "unsure" ? say("pending") : "");
  $("by").textContent = result === "unsure" ? "" : say(by === "rules" ? "rules" : verified ? "modelRead" : "model");
  $("again").hidden = result === "right";
  $("another").hidden = result !== "right";
  const silent = marked || (result === "right" && !graded.verdict.parts.length);
  Object.assign($("reason"), { textContent: reason, lang: TAGS[graded.language], hidden: silent });

  const items = steps.map((text, index) => {
    const reading = readings[index] === null ? say("notRead") : readings[index] && say("readAs", { maths: readings[index] });
    const how = reading ? [element("p", "soft small reading", reading)] : [];
    if (!marked || index !== step) {
      return element("li", marked && index > step ? "later" : "", element("div", "", text, ...how));
    }
    const why = Object.assign(element("p", "reason", reason), { lang: TAGS[graded.language] });
    const tag = element("strong", "small", say(detail ? "lastStep" : orEarlier ? "answerStep" : `${result}Step`));
    return element("li", "marked", element("div", "", tag, element("mark", "", text), ...how, why));
  });
  $("steps").replaceChildren(...items);
}
