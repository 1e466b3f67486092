/* What a state means for a profile. Every part of the page is drawn from this. */
import { Measure } from "./measure.js";
import { Palette } from "./palette.js";
import { Kind } from "./profile.js";
import { Match, Selection } from "./selection.js";
import { isWait } from "./tasks.js";
import { InvertedTree, Tree } from "./tree.js";
import { clamp, remembered } from "./util.js";
/** @import { Owner, Profile, Series, Side } from "./profile.js" */
/** @import { State } from "./state.js" */
/** @import { Interval, Stretch, Timeline } from "./tasks.js" */
/** @import { Frame } from "./tree.js" */

/**
 * @typedef {object} View
 * @property {Profile} profile
 * @property {State} state
 * @property {number} seriesIndex
 * @property {Series} series
 * @property {Stretch | null} range  null for all of the time
 * @property {Stretch | null} window  null for all of the time
 * @property {Interval | null} wait
 * @property {Selection} selection
 * @property {Measure} measure
 * @property {Uint8Array | "bad" | null} searched  a flag for each label
 * @property {number} chosen  the chosen function's label, or -1
 * @property {Match | null} match  the chosen function if it is selected, or else those searched for
 * @property {Tree} tree
 * @property {Frame} zoomed
 * @property {Palette} palette
 */

/** With fewer samples of the CPU than this, the page opens on the waits. */
const FEW_SAMPLES = 20;

/** @type {Series} */
const NO_SERIES = { title: "", unit: "samples", samples: 0, sampled: false, model: "none", compared: false };

/** @param {number} ns */
const seconds = ns => (ns / 1e9).toFixed(6).replace(/\.?0+$/, "");

/** @param {Stretch} stretch */
export const stretchText = ({ from, to }) => `${seconds(from)}:${seconds(to)}`;

/** @param {Interval} wait */
export const waitText = wait => `${wait.task.id}@${seconds(wait.from)}`;

/**
 * Either end may be left out. Null unless it is a part of the timeline.
 * @param {Timeline | null} timeline
 * @param {string} text
 * @param {number} step  the ends are rounded to this
 * @returns {Stretch | null}
 */
function parseStretch(timeline, text, step) {
  const ends = text.split(":");

  if (timeline === null || ends.length !== 2)
    return null;
  const [from, to] = ends.map((end, i) => clamp(Math.round(Number(end || (i && Infinity)) * 1e9 / step) * step,
    Math.floor(timeline.from / step) * step, timeline.to));

  return from < to ? { from, to } : null;
}

/**
 * @param {Timeline | null} timeline
 * @param {string} text
 */
function parseWait(timeline, text) {
  const [id, time] = text.split("@");
  const interval = timeline?.byId.get(id)?.intervalAt(Math.round(Number(time) * 1e9)) ?? null;

  return interval !== null && isWait(interval) ? interval : null;
}

/**
 * @param {Pick<State, "process" | "thread">} choice
 * @param {Owner} owner
 */
export function isChosen({ process, thread }, owner) {
  return (process === "" || owner.process.includes(process)) && (thread === "" || owner.thread.includes(thread));
}

/**
 * @param {Profile} profile
 * @param {string} query  text in any case, or a /regex/
 */
function searchLabels(profile, query) {
  const [, source, flags] = query.match(/^\/(.+)\/(i?)$/) ?? [], lower = query.toLowerCase();
  /** @type {RegExp | null} */
  let pattern;

  try {
    pattern = source === undefined ? null : new RegExp(source, flags);
  } catch {
    return "bad";
  }
  return query === "" ? null : Uint8Array.from(profile.labels, ({ text, kind }) =>
    Number(kind !== Kind.ROOT && (pattern?.test(text) ?? text.toLowerCase().includes(lower))));
}

/**
 * Gives the function from a state to its view. That does again only the work
 * which depends on what has changed, so equal parts of two views are identical.
 * @param {Profile} profile
 * @returns {(state: State) => View}
 */
export function viewsOf(profile) {
  const { timeline } = profile, prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const rangeOf = remembered(parseStretch), windowOf = remembered(parseStretch), search = remembered(searchLabels);
  const select = remembered(/** @type {(series: number, process: string, thread: string, range: Stretch | null) => Selection} */
    (series, process, thread, range) => new Selection(profile,
      profile.blocks.filter(block => block.series === series && isChosen({ process, thread }, block)), range));
  const measureOf = remembered(/** @type {(...given: ConstructorParameters<typeof Measure>) => Measure} */
    (...given) => new Measure(...given));
  const labelOf = remembered((/** @type {string} */ key) =>
    key === "" ? -1 : profile.labels.findIndex((_, label) => profile.keyOf(label) === key));
  const matchOf = remembered((/** @type {Uint8Array | number} */ what) => new Match(profile,
    typeof what === "number" ? new Uint8Array(profile.labels.length).fill(1, what, what + 1) : what));
  const treeOf = remembered(/** @type {(selection: Selection, side: Side, inverted: boolean, only: Match | null) => Tree} */
    (selection, side, inverted, only) => inverted ? new InvertedTree(selection, side, only) : new Tree(selection, side));
  const paletteOf = remembered((/** @type {boolean} */ dark) => new Palette(dark));
  const usualSeries = [
    profile.series.findIndex(({ model, samples }) => model !== "waits" && samples >= FEW_SAMPLES),
    profile.series.findIndex(({ samples }) => samples > 0),
  ].find(index => index >= 0) ?? 0;

  return state => {
    const named = profile.series.findIndex(({ title }) => title === state.event);
    const seriesIndex = named >= 0 ? named : usualSeries;
    const series = profile.series[seriesIndex] ?? NO_SERIES;
    const side = series.compared && state.baseline ? "old" : "now";
    const range = rangeOf(timeline, state.time, profile.tick);
    const selection = select(seriesIndex, state.process, state.thread, range);
    const searched = search(profile, state.search), chosen = labelOf(state.function);
    const only = selection.byLabel[chosen]?.total[side].sum ? matchOf(chosen) : null;
    const tree = treeOf(selection, side, state.inverted, state.inverted ? only : null);

    return {
      profile, state, seriesIndex, series, range, selection, searched, chosen, tree,
      window: windowOf(timeline, state.window, 1000),
      wait: parseWait(timeline, state.wait),
      measure: measureOf(series, selection, side, state.shares),
      match: only ?? (searched instanceof Uint8Array ? matchOf(searched) : null),
      zoomed: tree.find(state.zoom),
      palette: paletteOf(state.theme === "" ? prefersDark.matches : state.theme === "dark"),
    };
  };
}
