/* The profile, as flame_html.c and flame_data.c write it. It never changes. */
import { baseName } from "./format.js";
import { Timeline } from "./tasks.js";
import { Numbers, hashText } from "./util.js";
/** @import { Code } from "./code.js" */
/** @import { NoiseModel } from "./sampling_error.js" */
/** @import { Task, TimelineJson } from "./tasks.js" */

/**
 * @typedef {object} Run
 * @property {string} command
 * @property {[text: string, isFlaw: boolean][]} notes
 * @property {boolean} marksCuts  whether it is known which stacks were cut
 */

/**
 * @typedef {object} Series
 * @property {string} title
 * @property {string} unit
 * @property {number} samples
 * @property {boolean} sampled  its shares have a sampling error
 * @property {NoiseModel} model
 * @property {boolean} compared  the baseline has it too
 */

/**
 * @typedef {object} ProfileJson
 * @property {Run} run
 * @property {Run | null} baseline
 * @property {string[]} warnings
 * @property {TimelineJson | null} timeline
 * @property {Code | null} code
 * @property {Series[]} series
 * @property {[pid: number, tid: number, ofBaseline: boolean, process: string, name: string][]} threads
 * @property {[text: string, kind: number, object: string | number][]} labels  in alphabetical
 *   order; the object is a path, or the index of an earlier label that has the same
 */

/**
 * @typedef {object} DataJson
 * @property {string[]} leftOut
 * @property {string} rareLabel
 * @property {number} tick
 * @property {number} stackCount
 * @property {number} nodeCount
 * @property {number} rowCount
 * @property {string[]} regionNames
 * @property {string} stacks
 * @property {string} samples
 * @property {string} states
 * @property {string} marks
 */

/** @typedef {{ text: string, kind: number, object: string, key?: string }} Label */

/**
 * The values of the state's `process' and `thread' that choose a thread: by
 * name first, and then by id where ids mean anything.
 * @typedef {{ process: string[], thread: string[] }} Owner
 */

/**
 * One thread's samples of one series: the rows from `first' up to `end', by time.
 * @typedef {Owner & { series: number, side: Side, task: Task | null, first: number, end: number,
 *   amount: number }} Block
 */

/** @typedef {"now" | "old"} Side  this run, or the baseline */

export const Kind = { USER: 0, KERNEL: 1, UNNAMED: 2, PROCESS: 3, MARK: 4, ROOT: 5 };
export const StackFlag = { UNNAMED: 1, TRUNCATED: 2 };

/**
 * The stacks as one tree, whose nodes are numbered depth first. So the nodes
 * under n end at end[n], and their stacks are first[n] up to first[end[n]].
 */
class Nodes {
  /**
   * @param {DataJson} data
   * @param {Numbers} numbers  as flame_stacks.c packs them
   * @param {number} labelCount
   */
  constructor({ stackCount, nodeCount }, numbers, labelCount) {
    const label = this.label = new Uint32Array(nodeCount);
    const parent = this.parent = new Int32Array(nodeCount);
    const end = this.end = new Uint32Array(nodeCount).fill(nodeCount);
    const first = this.first = new Uint32Array(nodeCount + 1).fill(stackCount);
    /** Whether a node's function is none of its callers. */
    const outermost = this.outermost = new Uint8Array(nodeCount);
    const onPath = new Uint32Array(labelCount);

    this.count = nodeCount;
    this.stackCount = stackCount;
    this.leaf = new Uint32Array(stackCount);
    this.flags = new Uint8Array(stackCount);
    for (let stack = 0, next = 0, node = -1, depth = 0; stack < stackCount; stack++) {
      for (const shared = numbers.next(); depth > shared; depth--, node = parent[node]) {
        end[node] = next;
        onPath[label[node]]--;
      }
      const more = numbers.next();

      this.flags[stack] = numbers.next();
      for (const last = depth + more; depth < last; depth++, node = next++) {
        label[next] = numbers.next();
        outermost[next] = onPath[label[next]]++ === 0 ? 1 : 0;
        parent[next] = node;
        first[next] = stack;
      }
      this.leaf[stack] = node;
    }
  }

  /**
   * Innermost first; none for a stack of -1.
   * @param {number} stack
   */
  labelsOf(stack) {
    const labels = [];

    for (let node = stack < 0 ? -1 : this.leaf[stack]; node >= 0; node = this.parent[node])
      labels.push(this.label[node]);
    return labels;
  }
}

/**
 * @param {Task} task
 * @returns {Owner}
 */
export function ownerOfTask({ name, id, process }) {
  return { process: [`name:${process.name}`, `pid:${process.id}`], thread: [`name:${name}`, `tid:${id}`] };
}

export class Profile {
  /**
   * @param {ProfileJson} json
   * @param {DataJson} data
   * @param {Numbers[]} packs
   */
  constructor(json, data, [stacks, samples, states, marks]) {
    this.run = json.run;
    this.baseline = json.baseline;
    this.warnings = json.warnings;
    this.leftOut = data.leftOut;
    this.series = json.series;
    this.tick = data.tick;
    this.timeline = json.timeline && new Timeline(json.timeline, states, marks, data.regionNames);
    /** @type {Label[]} */
    this.labels = [];
    for (const [text, kind, object] of json.labels)
      this.labels.push({ text, kind, object: typeof object === "number" ? this.labels[object].object : object });
    this.code = json.code;
    this.kinds = new Set(this.labels.map(label => label.kind));
    this.labels.push({ text: data.rareLabel, kind: Kind.MARK, object: "" });
    this.root = this.labels.push({ text: "all", kind: Kind.ROOT, object: "" }) - 1;
    this.nodes = new Nodes(data, stacks, this.labels.length);
    /** By stack, whether it was sampled in the kernel. */
    this.inKernel = new Uint8Array(data.stackCount);
    for (let stack = 0; stack < data.stackCount; stack++)
      this.inKernel[stack] = Number(this.labels[this.nodes.label[this.nodes.leaf[stack]]].kind === Kind.KERNEL);
    /** A row is one or more samples of a stack at a time. */
    this.rows = {
      time: new Float64Array(data.rowCount), stack: new Uint32Array(data.rowCount),
      count: new Float64Array(data.rowCount), sum: new Float64Array(data.rowCount),
      squares: new Float64Array(data.rowCount),
    };
    /** @type {Block[]} */
    this.blocks = [];
    while (!samples.done)
      this.blocks.push(this.readBlock(samples, json.threads));
  }

  /**
   * @param {ProfileJson} json
   * @param {DataJson} data
   */
  static async load(json, data) {
    return new Profile(json, data, await Promise.all([data.stacks, data.samples, data.states, data.marks].map(Numbers.unpack)));
  }

  /**
   * @param {Numbers} numbers  as flame_samples.c packs them
   * @param {ProfileJson["threads"]} threads
   * @returns {Block}
   */
  readBlock(numbers, threads) {
    const { time, stack, count, sum, squares } = this.rows;
    const series = numbers.next(), [pid, tid, ofBaseline, process, name] = threads[numbers.next()];
    const index = numbers.index(), task = this.timeline?.tasks[index] ?? null;
    const first = this.blocks.at(-1)?.end ?? 0, end = first + numbers.next();
    /* Ids mean nothing across two runs, so a comparison goes by names alone. */
    const ways = this.baseline === null ? 2 : 1;
    let amount = 0;

    for (let row = first, ticks = 0; row < end; row++)
      time[row] = (ticks += numbers.next()) * this.tick;
    for (let row = first; row < end; row++)
      stack[row] = numbers.next();
    for (let row = first; row < end; row++)
      count[row] = numbers.next();
    for (let row = first; row < end; row++)
      amount += sum[row] = numbers.next();
    for (let row = first; row < end; row++)
      squares[row] = sum[row] * sum[row] / count[row] + numbers.next() ** 2;
    return { series, side: ofBaseline ? "old" : "now", task, first, end, amount,
      process: [`name:${process}`, `pid:${task?.process.id ?? pid}`].slice(0, ways),
      thread: [`name:${name}`, `tid:${task?.id ?? tid}`].slice(0, ways) };
  }

  /**
   * What stands for a label in the address. It is the same in every recording.
   * @param {number} index
   */
  keyOf(index) {
    const label = this.labels[index];

    return label.key ??= hashText(`${label.kind}${label.text}\n${label.object}`).toString(36);
  }

  /**
   * The series that shows the use of the CPU, when another shows waits; or -1.
   * @param {number} chosen
   */
  cpuSeries(chosen) {
    return this.series[chosen]?.model !== "waits" ? chosen :
      this.series.findIndex(series => series.model !== "waits" && series.samples > 0);
  }

  /** @param {number} index */
  objectName(index) {
    return baseName(this.labels[index].object);
  }
}
