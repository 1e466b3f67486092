/* The panel beside the table: all about the chosen wait or function, or the selection. */
import { codeSummaries } from "./code.js";
import { button, byId, element } from "./dom.js";
import { counted, formatMoment, formatShare, formatTime, withoutArguments } from "./format.js";
import { Kind, ownerOfTask } from "./profile.js";
import { STATE_NAMES, lengthOf, longestWait, overlap } from "./tasks.js";
import { remembered } from "./util.js";
import { isChosen } from "./view.js";
import { noWakerText, stateText, statesText, wakerText } from "./waits.js";
/** @import { Actions } from "./actions.js" */
/** @import { FunctionRow, Tally } from "./selection.js" */
/** @import { Interval, Task } from "./tasks.js" */
/** @import { View } from "./view.js" */

const NEIGHBOURS_SHOWN = 12;

/**
 * @param {string} title
 * @param {...(Node | string)} content
 */
const section = (title, ...content) => element("section", "", element("h3", "", title), ...content);

/** @param {string[][]} pairs */
const facts = pairs =>
  element("dl", "", ...pairs.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]));

/**
 * @param {string} name
 * @param {string} remark
 * @param {() => void} close
 */
function detailsHeading(name, remark, close) {
  const closer = button("close details", "plain", close, "×");

  closer.ariaLabel = "Close";
  return element("header", "", element("h2", "", name, " ", element("small", "", remark)), closer);
}

/**
 * @param {View} view
 * @param {FunctionRow} row
 */
function costSection({ measure }, { self, total }) {
  return [facts([["Self", measure.describe(self, "self").join(" · ")], ["Total", measure.describe(total, "total").join(" · ")]])];
}

/**
 * @param {View} view
 * @param {FunctionRow} row
 * @param {Actions} actions
 */
function neighbourSections({ profile, selection, match, measure }, row, actions) {
  const { side } = measure;
  /** @type {(title: string, tallies: Map<number, Tally>) => HTMLElement[]} */
  const list = (title, tallies) => {
    const all = [...tallies].filter(([, tally]) => tally[side].sum > 0).sort((a, b) => b[1][side].sum - a[1][side].sum);
    const lines = all.slice(0, NEIGHBOURS_SHOWN).map(([label, tally]) => {
      const line = button(`${title} ${label}`, "line", () => actions.chooseFunction(label),
        element("span", "", formatShare(tally[side].sum, row.total[side].sum)), withoutArguments(profile.labels[label].text));

      line.title = `${profile.labels[label].text}: ${measure.amount(tally[side].sum)}`;
      return line;
    });

    return all.length === 0 ? [] : [section(title, ...lines,
      all.length > lines.length ? element("p", "", `and ${all.length - lines.length} more`) : "")];
  };

  if (match === null || row.total[side].sum === 0)
    return [];
  const { callers, callees } = selection.neighbours(match);

  return [element("div", "columns", ...list("Called by", callers), ...list("Calls", callees))];
}

/** @param {View} view */
const codeSections = ({ profile, chosen, series }) => codeSummaries(profile.code, profile.labels[chosen], series.title);

/**
 * The parts of a function's details, from the top. Each gives no elements where
 * it has nothing to say.
 * @type {((view: View, row: FunctionRow, actions: Actions) => HTMLElement[])[]}
 */
const FUNCTION_SECTIONS = [costSection, neighbourSections, codeSections];

/**
 * @param {View} view
 * @param {Actions} actions
 */
function functionDetails(view, actions) {
  const { text, object } = view.profile.labels[view.chosen], row = view.selection.byLabel[view.chosen];

  return [detailsHeading(text, object, () => actions.dropFunction()), ...row === undefined ?
    [element("p", "", "It has no samples in this selection.")] : FUNCTION_SECTIONS.flatMap(part => part(view, row, actions))];
}

/**
 * Innermost first. The kernel's frames, which are much the same in every wait,
 * are folded away if there are others.
 * @param {View} view
 * @param {string} title
 * @param {number} stack
 */
function stackSection({ profile }, title, stack) {
  const labels = profile.nodes.labelsOf(stack).map(label => profile.labels[label]);
  const inKernel = Math.max(labels.findIndex(({ kind }) => kind !== Kind.KERNEL), 0);
  const lines = labels.map(({ text, object }) =>
    Object.assign(element("div", "line", withoutArguments(text)), { title: `${text}\n${object}` }));

  return lines.length === 0 ? "" : section(title, inKernel === 0 ? "" :
    element("details", "", element("summary", "", counted(inKernel, "kernel frame")), ...lines.slice(0, inKernel)),
  ...lines.slice(inKernel));
}

/**
 * What the waker did while the other waited, with a way on to its own longest wait.
 * @param {Interval} wait
 * @param {Task} waker
 * @param {Actions} actions
 */
function wakerParagraph(wait, waker, actions) {
  const states = statesText(waker.statesIn(wait));
  const longest = longestWait([waker], wait);

  if (waker.outside)
    return element("p", "", "The waker itself was not recorded.");
  return element("p", "", states && `Meanwhile it was ${states}. `, longest === null ? "" :
    button("waker's wait", "link", () => actions.chooseWait(longest), `Its longest wait: ${stateText(longest)}`));
}

/**
 * @param {View} view
 * @param {Interval} wait
 * @param {Actions} actions
 */
function waitDetails(view, wait, actions) {
  const { profile } = view, waker = profile.timeline?.wakerOf(wait), by = wakerText(profile, wait);

  return [
    detailsHeading(`${wait.task.title} ${stateText(wait)}`,
      `from ${formatMoment(wait.from, lengthOf(wait) / 100)}${wait.lock && `, on the futex at ${wait.lock}`}`,
      () => actions.go({ wait: "" })),
    element("p", "steps", element("span", "", by ? `Woken by ${by}.` : noWakerText(profile, wait)),
      waker && !waker.outside ? button("to waker", "main", () => actions.goToWaker(), "Go to the waker") : "",
      button("select wait", "", () => actions.selectThread(wait.task, wait), "Select its time")),
    waker ? wakerParagraph(wait, waker, actions) : "",
    element("div", "columns", stackSection(view, "It waited in", wait.stack), stackSection(view, "It was woken from", wait.wakerStack)),
  ];
}

/**
 * @param {View} view
 * @param {Actions} actions
 */
function selectionDetails({ profile, measure, selection, series, range, state }, actions) {
  const { timeline } = profile, pairs = [[series.title || "Samples", measure.describe(selection.all, "total")
    .map(line => line.replace(/\b100\.0%, /, "")).join(" · ")]];
  const tasks = timeline?.tasks.filter(task => !task.outside && isChosen(state, ownerOfTask(task)) &&
    (range === null || overlap(task, range) > 0)) ?? [];
  const stretch = range ?? { from: 0, to: Infinity }, longest = longestWait(tasks, stretch);
  const times = tasks.map(task => task.statesIn(stretch))
    .reduce((sums, more) => sums.map((sum, each) => sum + more[each]), STATE_NAMES.map(() => 0));

  if (timeline !== null)
    pairs.push(["threads", String(tasks.length)],
      ...times.flatMap((time, each) => time > 0 ? [[STATE_NAMES[each], formatTime(time)]] : []));
  return [element("header", "", element("h2", "", range || state.process || state.thread ? "The selection" : "The whole recording")),
    facts(pairs),
    element("p", "", longest === null ? "Choose a function for its callers and callees." :
      button("longest wait", "link", () => actions.chooseWait(longest), `The longest wait: ${longest.task.title} ${stateText(longest)}`)),
    timeline?.hasSwitches === false ? element("p", "", "To see when threads waited, and for what, record with --off-cpu.") : ""];
}

export class Details {
  /** @param {Actions} actions */
  constructor(actions) {
    this.view = actions.view;
    this.fill = remembered((/** @type {unknown[]} */ ..._subject) => {
      const { view } = this, panel = byId("details");

      panel.replaceChildren(...view.wait !== null ? waitDetails(view, view.wait, actions) :
        view.chosen >= 0 ? functionDetails(view, actions) : selectionDetails(view, actions));
      panel.classList.toggle("chosen", view.wait !== null || view.chosen >= 0);
      panel.scrollTop = 0;
    });
  }

  /** @param {View} view */
  draw(view) {
    this.view = view;
    if (!view.state.noTable)
      this.fill(view.wait, view.chosen, view.measure);
  }
}
