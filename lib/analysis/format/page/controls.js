/* The menus, the search and the buttons; and the line that shows what is chosen. */
import { button, byId, element } from "./dom.js";
import { counted, formatCount, formatMoment, formatTime, withoutArguments } from "./format.js";
import { lengthOf } from "./tasks.js";
import { remembered } from "./util.js";
import { isChosen } from "./view.js";
import { gapTexts } from "./waits.js";
/** @import { Actions } from "./actions.js" */
/** @import { Profile } from "./profile.js" */
/** @import { State } from "./state.js" */
/** @import { Stretch } from "./tasks.js" */
/** @import { View } from "./view.js" */

const MENU_ITEMS = 2000, VANISHED_SHOWN = 5;

/** @param {string} id */
const menuOf = id => /** @type {HTMLSelectElement} */ (byId(id));
export const searchBox = () => /** @type {HTMLInputElement} */ (byId("search"));

/**
 * @param {Profile} profile
 * @param {"process" | "thread"} menu
 * @param {string} value  as in the state
 */
function ownerTitle(profile, menu, value) {
  const [, by, id = value] = value.match(/^(\w+):(.*)/s) ?? [];
  const name = by === "name" ? undefined : profile.timeline?.byId.get(id)?.name ??
    profile.blocks.findLast(block => block[menu][1] === value)?.[menu][0].slice("name:".length);

  return name !== undefined ? `${name} (${by} ${id})` : by === "pid" || by === "tid" ? `${by} ${id}` : id;
}

/**
 * Lists the busiest first. The choice is listed even if it has no samples.
 * @param {View} view
 * @param {"process" | "thread"} menu
 */
function fillOwners({ profile, state, seriesIndex }, menu) {
  const outer = { process: menu === "thread" ? state.process : "", thread: "" };
  const blocks = profile.blocks.filter(block => block.series === seriesIndex && isChosen(outer, block));
  /** @type {Map<string, number>} */
  const totals = new Map();

  for (const block of blocks)
    for (const value of block[menu])
      totals.set(value, (totals.get(value) ?? 0) + block.amount);
  /* A name that only one has needs no item besides that one's. */
  for (const { [menu]: [name, one] } of blocks)
    if (totals.get(name) === totals.get(one) && name !== state[menu])
      totals.delete(name);
  const values = [...totals].sort((a, b) => b[1] - a[1]).slice(0, MENU_ITEMS).map(([value]) => value);

  menuOf(menu).replaceChildren(new Option(totals.size > values.length ? `all (${values.length} busiest listed)` : "all", ""),
    ...[...new Set([...values, state[menu]])].filter(value => value !== "").map(value =>
      new Option(ownerTitle(profile, menu, value) + (totals.has(value) ? "" : ": no samples"), value)));
}

/**
 * A choice, which a click lets go.
 * @param {string} name
 * @param {string} text
 * @param {() => void} drop
 */
function chip(name, text, drop) {
  const made = button(`drop ${name}`, "chip", drop, element("small", "", name), element("span", "", withoutArguments(text)));

  made.title = `${text}: click to let go`;
  return made;
}

/**
 * What the samples of a range lack.
 * @param {View} view
 * @param {Stretch} range
 */
function rangeQuality({ profile, selection, series }, range) {
  const gaps = gapTexts(profile.timeline?.gapsIn(range) ?? [], range), { truncated, unnamed } = selection.flaws();
  const { count } = selection.all.now;

  return element("span", gaps.length > 0 || truncated + unnamed > count / 20 ? "quality flawed" : "quality",
    `${counted(count, series.model === "waits" ? "wait" : "sample")}: ${[...gaps.length > 0 ? gaps : ["0 lost"],
      ...profile.run.marksCuts ? [`${formatCount(truncated)} truncated`] : [], `${formatCount(unnamed)} unnamed`].join(", ")}`);
}

/**
 * The functions that only the baseline has, which this run's graph cannot show.
 * @param {View} view
 * @param {Actions} actions
 */
function vanished({ selection, measure, profile }, actions) {
  const rows = selection.functions.filter(({ total }) => total.now.count === 0 && measure.change(total, "total").verdict !== "noise")
    .sort((a, b) => b.total.old.sum - a.total.old.sum);

  return rows.length === 0 ? [] : [element("span", "quality", "Gone:"), ...rows.slice(0, VANISHED_SHOWN).map(({ label, total }) =>
    button(`gone ${label}`, "gone", () => actions.chooseFunction(label),
      element("span", "", withoutArguments(profile.labels[label].text)), element("small", "", measure.number(total.old.sum)))),
  rows.length > VANISHED_SHOWN ? element("span", "quality", `and ${rows.length - VANISHED_SHOWN} more`) : ""];
}

/**
 * @param {View} view
 * @param {Actions} actions
 */
function choices(view, actions) {
  const { profile, state, range, chosen, zoomed, tree } = view, shown = [];
  /** @param {keyof State} name */
  const drop = name => () => actions.go({ [name]: "" });

  if (range !== null)
    shown.push(chip(formatTime(lengthOf(range)), [range.from, range.to]
      .map(time => formatMoment(time, lengthOf(range) / 100)).join(" to "), drop("time")), rangeQuality(view, range));
  for (const menu of /** @type {const} */ (["process", "thread"]))
    if (state[menu] !== "")
      shown.push(chip(menu, ownerTitle(profile, menu, state[menu]), drop(menu)));
  if (chosen >= 0)
    shown.push(chip(tree.top !== tree.root ? "callers of" : view.selection.byLabel[chosen] ? "function" : "no samples of",
      profile.labels[chosen].text, () => actions.dropFunction()));
  if (zoomed !== tree.top)
    shown.push(chip("zoom", profile.labels[zoomed.label].text, drop("zoom")));
  if (view.series.compared)
    shown.push(...vanished(view, actions));
  return shown.length > 0 ? shown : [element("span", "quality",
    profile.timeline !== null && !state.noTimeline ? "Drag in the timeline to select a time." : "Click a frame to zoom.")];
}

/** @param {View} view */
function emptyText({ series, range, state, measure, selection, profile }) {
  const where = [range && "time", state.process && "process", state.thread && "thread"].filter(Boolean).join(" and ");

  if (series.title === "" || (profile.blocks.length === 0 && where === ""))
    return "There are no samples to show.";
  const other = measure.side === "now" ? "old" : "now";

  return `${measure.side === "old" ? "The baseline has" : series.compared ? "This run has" : "There are"} no samples of ` +
    `${series.title}${where && ` in the chosen ${where}`}.` +
    (selection.all[other].sum > 0 ? ` The other run has ${measure.amount(selection.all[other].sum)}: see it under Widths.` : "");
}

/**
 * Where nothing ran, the question is what the threads waited for.
 * @param {View} view
 * @param {Actions} actions
 */
function waitsButton({ profile, series, range }, actions) {
  const waits = profile.series.find(({ model, samples }) => model === "waits" && samples > 0);

  return range === null || waits === undefined || waits === series ? [] :
    [" ", button("show waits", "main", () => actions.go({ event: waits.title }), `Show ${waits.title}`)];
}

export class Controls {
  /** @param {Actions} actions */
  constructor(actions) {
    const { profile } = this.view = actions.view;

    this.actions = actions;
    this.fillMenus = remembered((/** @type {unknown[]} */ ..._subject) => {
      fillOwners(this.view, "process");
      fillOwners(this.view, "thread");
    });
    menuOf("event").append(...profile.series.map(({ title, samples }) =>
      new Option(samples > 0 ? title : `${title}: no samples`, title)));
    menuOf("event").onchange = () => actions.go({ event: menuOf("event").value });
    menuOf("process").onchange = () => actions.go({ process: menuOf("process").value, thread: "" });
    menuOf("thread").onchange = () => actions.go({ thread: menuOf("thread").value });
    menuOf("widths").onchange = () => actions.go({ baseline: menuOf("widths").value === "old" });
    menuOf("compare").onchange = () => actions.go({ shares: menuOf("compare").value === "shares" });
    searchBox().oninput = () => actions.search(searchBox().value);
    searchBox().onblur = () => actions.store.endGesture();
    byId("invert").onclick = () => actions.invert();
    byId("show-timeline").onclick = () => actions.toggle("noTimeline");
    byId("show-table").onclick = () => actions.toggle("noTable");
    byId("dark").onclick = () => actions.toggleTheme();
    byId("show-help").onclick = () => /** @type {HTMLDialogElement} */ (byId("help")).showModal();
    byId("zoom-in").onclick = () => actions.go({ window: actions.scaledWindow(0.5) }, "window");
    byId("zoom-out").onclick = () => actions.go({ window: actions.scaledWindow(2) }, "window");
    byId("fit").onclick = () => actions.fitWindow();
  }

  /** @param {View} view */
  draw(view) {
    const { state, series, profile, palette, searched, match, tree } = this.view = view;
    const timed = profile.timeline !== null && !state.noTimeline;

    document.documentElement.classList.toggle("dark", palette.dark);
    document.body.classList.toggle("compared", series.compared);
    document.body.classList.toggle("timed", timed);
    this.fillMenus(view.seriesIndex, state.process, state.thread);
    for (const [id, value] of Object.entries({ event: series.title, process: state.process, thread: state.thread,
      widths: view.measure.side, compare: state.shares ? "shares" : "amounts" }))
      menuOf(id).value = value;
    for (const [id, on] of Object.entries({ "invert": state.inverted, "show-timeline": timed,
      "show-table": !state.noTable, "dark": palette.dark }))
      byId(id).ariaPressed = String(on);
    if (searchBox().value !== state.search)
      searchBox().value = state.search;
    searchBox().ariaInvalid = String(searched === "bad");
    byId("matched").textContent = searched === "bad" ? "bad regex" :
      match === null ? "" : `${view.measure.share(view.selection.matched(match))} matched`;
    byId("show-timeline").hidden = profile.timeline === null;
    byId("zoom-out").toggleAttribute("disabled", view.window === null);
    byId("fit").toggleAttribute("disabled", (view.window ?? view.range ?? view.wait) === null);
    byId("lower").hidden = state.noTable;
    byId("choices").replaceChildren(...choices(view, this.actions));
    byId("empty").replaceChildren(...tree.width(tree.root) > 0 ? [] : [emptyText(view), ...waitsButton(view, this.actions)]);
  }
}
