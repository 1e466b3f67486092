/* The steps that a user can take. Each changes the state, and nothing else. */
import { TaskState, lengthOf } from "./tasks.js";
import { clamp } from "./util.js";
import { stretchText, waitText } from "./view.js";
/** @import { State, Store } from "./state.js" */
/** @import { Interval, Stretch, Task } from "./tasks.js" */
/** @import { Frame } from "./tree.js" */
/** @import { View } from "./view.js" */

/** The share of the graph's width from which a frame is easy to see. */
const VISIBLE_SHARE = 0.02, READABLE_SHARE = 0.1;
const SHORTEST_WINDOW_NS = 20e3;

/**
 * The zoom at which a frame can be seen: the present one, if that will do.
 * @param {View} view
 * @param {Frame} frame
 */
function zoomToSee({ tree, zoomed }, frame) {
  const lineage = frame.lineage();

  if (zoomed.lineage().includes(frame) ||
      (lineage.includes(zoomed) && tree.width(frame) >= VISIBLE_SHARE * tree.width(zoomed)))
    return tree.pathOf(zoomed);
  return tree.pathOf(lineage.find(outer => tree.width(frame) >= READABLE_SHARE * tree.width(outer)) ?? frame);
}

export class Actions {
  /**
   * @param {Store} store
   * @param {(state: State) => View} viewOf
   */
  constructor(store, viewOf) {
    this.store = store;
    this.viewOf = viewOf;
    this.zoomBeforeSearch = "";
  }

  get view() {
    return this.viewOf(this.store.state);
  }

  /**
   * @param {Partial<State>} changes
   * @param {string} gesture
   */
  go(changes, gesture = "") {
    this.store.go(changes, gesture);
  }

  /** @param {"noTable" | "noTimeline"} name */
  toggle(name) {
    this.go({ [name]: !this.store.state[name] });
  }

  toggleTheme() {
    this.go({ theme: this.view.palette.dark ? "light" : "dark" });
  }

  /**
   * Takes a step, and zooms as far as it takes to see the widest match after it.
   * @param {Partial<State>} changes
   * @param {string} gesture
   */
  goToMatch(changes, gesture = "") {
    const view = this.viewOf({ ...this.store.state, ...changes }), { tree, match, zoomed } = view;
    const widest = match && (zoomed.lineage().find(frame => match.labels[frame.label]) ??
      tree.matches(zoomed, match).next().value ?? tree.matches(tree.top, match).next().value);

    this.go(widest ? { ...changes, zoom: zoomToSee(view, widest) } : changes, gesture);
  }

  invert() {
    this.goToMatch({ inverted: !this.store.state.inverted, zoom: "" });
  }

  /** @param {Frame} frame */
  zoom(frame) {
    const { tree } = this.view;

    this.go(frame.depth < tree.top.depth ? { zoom: "", function: "" } : { zoom: tree.pathOf(frame) });
  }

  /** @param {Frame} frame */
  bringIntoView(frame) {
    this.go({ zoom: zoomToSee(this.view, frame) }, "matches");
  }

  /** @param {string} search */
  search(search) {
    const { state, gesture } = this.store;

    if (gesture !== "search")
      this.zoomBeforeSearch = state.inverted && state.function !== "" ? "" : state.zoom;
    this.goToMatch({ search, function: "", more: 0, waits: false, zoom: this.zoomBeforeSearch }, "search");
  }

  /**
   * One that only the other run has is shown in that run's widths.
   * @param {number} label
   * @param {Partial<State>} also
   */
  chooseFunction(label, also = {}) {
    const { profile, selection, state, series } = this.view, total = selection.byLabel[label]?.total;
    const baseline = series.compared && total !== undefined &&
      (total.now.sum === 0 || (state.baseline && total.old.sum > 0));

    this.goToMatch({ function: profile.keyOf(label), baseline, wait: "",
      zoom: state.inverted || also.inverted ? "" : state.zoom, ...also });
  }

  dropFunction() {
    this.go(this.store.state.inverted ? { function: "", zoom: "" } : { function: "" });
  }

  /**
   * Chooses a track's process or thread; or all again, if it was chosen.
   * @param {"process" | "thread"} menu
   * @param {string} value
   */
  chooseOwner(menu, value) {
    this.go({ process: "", thread: "", [menu]: this.store.state[menu] === value ? "" : value });
  }

  /**
   * The timeline's window, moved inside the recording; "" for all of it.
   * @param {Stretch} stretch
   */
  windowText(stretch) {
    const { timeline } = this.view.profile, length = Math.max(lengthOf(stretch), SHORTEST_WINDOW_NS);

    if (timeline === null || length >= lengthOf(timeline))
      return "";
    const from = clamp(stretch.from, timeline.from, timeline.to - length);

    return stretchText({ from, to: from + length });
  }

  /**
   * @param {Stretch} stretch
   * @param {number} margin  on each side, in lengths of the stretch
   */
  windowAround({ from, to }, margin) {
    return this.windowText({ from: from - margin * (to - from), to: to + margin * (to - from) });
  }

  /**
   * @param {number} factor  by which the window's length changes
   * @param {number} [fixed]  the time that stays in its place
   */
  scaledWindow(factor, fixed) {
    const { window, range, profile } = this.view, { from, to } = window ?? profile.timeline ?? { from: 0, to: 0 };

    fixed ??= clamp(range === null ? (from + to) / 2 : (range.from + range.to) / 2, from, to);
    return this.windowText({ from: fixed - (fixed - from) * factor, to: fixed + (to - fixed) * factor });
  }

  /** Fits the window to the selection; or shows everything, if that is done. */
  fitWindow() {
    const { range, wait, state } = this.view, stretch = range ?? wait;
    const window = stretch === null ? "" : this.windowAround(stretch, 0.1);

    this.go({ window: window === state.window ? "" : window });
  }

  /**
   * The window moves if the wait is out of it, or too short to see.
   * @param {Interval} wait
   */
  chooseWait(wait) {
    const { window, profile, state } = this.view, shown = window ?? profile.timeline ?? wait;
    const visible = wait.to > shown.from && wait.from < shown.to && lengthOf(wait) > lengthOf(shown) / 200;

    this.go({ wait: waitText(wait), noTable: false, window: visible ? state.window : this.windowAround(wait, 4) });
  }

  /**
   * Selects what a thread did in a stretch: its waits if it mostly waited, and
   * otherwise its use of the CPU.
   * @param {Task} task
   * @param {Stretch} stretch
   */
  selectThread(task, stretch) {
    const { profile, seriesIndex, series } = this.view;
    const waited = task.intervals.length > 0 && task.statesIn(stretch)[TaskState.RUNNING] < lengthOf(stretch) / 2;
    const best = (waited ? profile.series.find(({ model }) => model === "waits") : undefined) ??
      profile.series[profile.cpuSeries(seriesIndex)] ?? series;

    this.go({ process: "", thread: `tid:${task.id}`, time: stretchText(stretch), zoom: "", event: best.title });
  }

  /** Selects what the waker of the chosen wait did while it lasted. */
  goToWaker() {
    const { wait, profile } = this.view, waker = wait && profile.timeline?.wakerOf(wait);

    if (wait && waker && !waker.outside)
      this.selectThread(waker, wait);
  }

  /** Lets go of one choice, the narrowest first. */
  escape() {
    const { state } = this.store;
    const name = /** @type {const} */ (["wait", "zoom", "function", "search", "time", "window", "thread", "process"])
      .find(each => state[each] !== "");

    if (name !== undefined)
      this.go({ [name]: "" });
  }
}
