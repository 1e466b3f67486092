/* Which tracks the timeline has, and what each shows of a stretch of time. */
import { baseName } from "./format.js";
import { TaskState, lengthOf } from "./tasks.js";
import { firstPassing } from "./util.js";
/** @import { Block, Profile } from "./profile.js" */
/** @import { Match } from "./selection.js" */
/** @import { Stretch, Task, Timeline } from "./tasks.js" */

/**
 * @typedef {object} Track
 * @property {"process" | "thread"} menu  with `value', what choosing it sets in the state
 * @property {string} value
 * @property {string} name
 * @property {string} id
 * @property {string} command
 * @property {string} input
 * @property {Stretch} life
 * @property {Task[]} tasks
 * @property {Task | null} task  whose states and regions it shows
 * @property {Block[]} blocks
 * @property {Track[]} threads  the tracks under it
 * @property {boolean} indented
 * @property {number} regionRows
 */

/** @typedef {Track & { y: number, height: number }} PlacedTrack */

export const REGION_ROW = 15;
const REGION_ROWS_MAX = 6, FINEST_TICK = 1000;

/** The layers of a chart, from the bottom. */
export const Layer = { MATCHED: 0, USER: 1, KERNEL: 2 };

/**
 * @template T, Key
 * @param {T[]} items
 * @param {(item: T) => Key} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, T[]>} */
  const groups = new Map();

  for (const item of items)
    if (groups.get(keyOf(item))?.push(item) === undefined)
      groups.set(keyOf(item), [item]);
  return groups;
}

/**
 * The first argument that looks like an input file, which tells one compiler from the next.
 * @param {string} command
 */
function inputOf(command) {
  return baseName(command.split(" ").find((word, i, words) =>
    i > 0 && words[i - 1] !== "-o" && /^[^-].*\.[a-z]\w{0,3}$/i.test(word)) ?? "");
}

/**
 * A track for each process, with its threads', and one for all of them.
 * @param {Profile} profile
 * @param {Timeline} timeline
 */
export function listTracks(profile, timeline) {
  const blocksOf = groupBy(profile.blocks, block => block.task);
  /** @type {(menu: Track["menu"], named: Task, tasks: Task[]) => Track} */
  const trackOf = (menu, named, tasks) => {
    const task = tasks.length === 1 ? tasks[0] : null;

    return {
      menu, tasks, task, value: `${menu === "process" ? "pid" : "tid"}:${named.id}`, name: named.name, id: named.id,
      command: menu === "process" ? named.command : "", input: menu === "process" ? inputOf(named.command) : "",
      threads: [], indented: false,
      blocks: tasks.flatMap(each => blocksOf.get(each) ?? []),
      life: tasks.reduce((life, { from, to }) => ({ from: Math.min(life.from, from), to: Math.max(life.to, to) }),
        { from: Infinity, to: 0 }),
      regionRows: Math.min(task?.regions.reduce((rows, { depth }) => Math.max(rows, depth + 1), 0) ?? 0, REGION_ROWS_MAX),
    };
  };
  /**
   * In the order of their starts, but the long-lived first and the idle last. In a
   * build, that puts the step which held the rest up at the top.
   * @param {Track[]} tracks
   */
  const ordered = tracks => tracks.map(track => ({ track, rank: lengthOf(track.life) < lengthOf(timeline) / 4 ? 1 :
    track.tasks.every(task => task.idle) ? 2 : 0 }))
    .sort((a, b) => a.rank - b.rank || a.track.life.from - b.track.life.from).map(({ track }) => track);
  const recorded = timeline.tasks.filter(task => !task.outside);
  const processes = ordered([...groupBy(recorded, task => task.process)].map(([process, tasks]) => ({
    ...trackOf("process", process, tasks),
    threads: tasks.length === 1 ? [] : ordered(tasks.map(task => ({ ...trackOf("thread", task, [task]), indented: true }))),
  })));

  /* The first stays in view while the others scroll. */
  if (processes.length <= 1)
    return { first: processes.at(0) ?? null, others: processes[0]?.threads ?? [] };
  return { others: processes,
    first: { ...trackOf("process", recorded[0], recorded), value: "", name: "all", id: "", command: "", input: "",
      life: timeline } };
}

/**
 * The tracks that were alive in the window, each with its place.
 * @param {Track[]} tracks
 * @param {Stretch} window
 * @param {string} folded
 * @returns {PlacedTrack[]}
 */
export function placeTracks(tracks, window, folded) {
  const ids = new Set(folded.split(","));
  const shown = tracks.flatMap(track => ids.has(track.id) ? [track] : [track, ...track.threads])
    .filter(({ life }) => life.to >= window.from && life.from < window.to);
  let end = 0;

  return shown.map(track => {
    const height = (shown.length > 8 ? 21 : 28) + track.regionRows * REGION_ROW;

    return { ...track, height, y: (end += height) - height };
  });
}

/** @typedef {{ series: number, window: Stretch, bins: number, match: Match | null }} ChartSubject */

/**
 * Spreads each sample over the time that it stands for: a clock's period before
 * it, or the tick to which it was rounded.
 * @param {Float64Array[]} layers
 * @param {Profile} profile
 * @param {Block} block
 * @param {ChartSubject} subject
 */
function chartBlock(layers, profile, block, { series, window, bins, match }) {
  const { tick, inKernel, rows: { time, sum, stack } } = profile, matched = match?.stacks ?? null;
  const { from } = window, perNs = bins / lengthOf(window);
  const periods = profile.series[series].unit === "ns" && tick <= FINEST_TICK ? 1 : 0;

  for (let row = firstPassing(block.first, block.end, at => time[at] + tick > from); row < block.end; row++) {
    const start = (time[row] - periods * sum[row] - from) * perNs, end = (time[row] + tick - from) * perNs;
    const layer = layers[matched !== null && matched[stack[row]] ? Layer.MATCHED : Layer.USER + inKernel[stack[row]]];
    const rate = sum[row] * perNs / (end - start);

    if (start >= bins)
      break;
    for (let bin = start > 0 ? start | 0 : 0; bin < end && bin < bins; bin++)
      layer[bin] += rate * ((end < bin + 1 ? end : bin + 1) - (start > bin ? start : bin));
  }
}

/**
 * For each of so many equal parts of the window, the amount in each layer per
 * nanosecond. With no series, it is the running time that the switches show.
 * @param {Profile} profile
 * @param {Track} track
 * @param {ChartSubject} subject
 */
export function chartOf(profile, track, subject) {
  const { series, window, bins } = subject, size = lengthOf(window) / bins;
  const layers = Object.keys(Layer).map(() => new Float64Array(bins));

  for (const task of series < 0 ? track.tasks : [])
    for (let bin = 0, from = window.from; bin < bins; bin++, from += size)
      layers[Layer.USER][bin] += task.statesIn({ from, to: from + size })[TaskState.RUNNING] / size;
  for (const block of track.blocks)
    if (block.series === series)
      chartBlock(layers, profile, block, subject);
  const peak = layers[0].reduce((most, _, bin) => Math.max(most, layers[0][bin] + layers[1][bin] + layers[2][bin]), 0);
  const inCpus = series < 0 || profile.series[series]?.unit === "ns";

  /* A thread's full height is one CPU. Its samples can bunch up a little above that. */
  return { layers, inCpus, full: !inCpus ? peak : track.task !== null ? 1 : Math.max(Math.ceil(peak - 0.25), 1) };
}
