/* What is above the controls: the command, and how far to trust the profile. */
import { byId, element } from "./dom.js";
import { sentence } from "./format.js";
/** @import { Profile, Run } from "./profile.js" */

/**
 * The flaws come first.
 * @param {Run["notes"]} notes
 * @param {string} whose
 */
function noteList(notes, whose) {
  return element("ul", "notes", whose && element("li", "whose", whose),
    ...[...notes].sort((a, b) => Number(b[1]) - Number(a[1])).map(([text, isFlaw]) => element("li", isFlaw ? "flawed" : "", text)));
}

/** @param {Profile} profile */
export function drawHeader({ run, baseline, warnings, leftOut, timeline }) {
  const notes = /** @type {HTMLDetailsElement} */ (byId("notes"));
  const flaws = [...run.notes, ...baseline?.notes ?? []].filter(([, isFlaw]) => isFlaw);
  const narrow = matchMedia("(max-width: 700px)");
  const [process, ...others] = new Set(timeline?.tasks.filter(task => !task.outside).map(task => task.process));
  const title = run.command || (others.length === 0 ? process?.title : `${others.length + 1} processes`);

  if (title) {
    byId("title").textContent = byId("title").title = title;
    document.title = `${title} – profile`;
  }
  byId("warnings").replaceChildren(...warnings.map(text => element("p", "", sentence(text))),
    leftOut.length === 0 ? "" : element("p", "left-out", `To keep this page small, ${leftOut.join("; ")}.`));
  notes.replaceChildren(element("summary", flaws.length > 0 ? "flawed" : "", (flaws[0] ?? run.notes[0])[0]),
    noteList(run.notes, baseline ? "This run" : ""), baseline ? noteList(baseline.notes, `Baseline ${baseline.command}`) : "");
  (narrow.onchange = () => notes.open = !narrow.matches)();
}
