/* Sums over the samples that the state chooses. */
import { Kind, StackFlag } from "./profile.js";
import { COMPARABLE_SAMPLES } from "./sampling_error.js";
import { firstPassing } from "./util.js";
/** @import { Block, Profile, Side } from "./profile.js" */
/** @import { Moments } from "./sampling_error.js" */
/** @import { Stretch } from "./tasks.js" */

/** @typedef {{ label: number, self: Tally, total: Tally }} FunctionRow */

/** A cost, in this run and in the baseline. */
export class Tally {
  constructor() {
    /** @type {Moments} */
    this.now = { count: 0, sum: 0, squares: 0 };
    /** @type {Moments} */
    this.old = { count: 0, sum: 0, squares: 0 };
  }
}

/*
 * The loops over all rows and all nodes keep moments in flat arrays, three numbers
 * for each: with objects they take several times as long.
 */
const COUNT = 0, SUM = 1, SQUARES = 2, MOMENTS = 3;

/**
 * @param {Moments} moments
 * @param {number} count
 * @param {number} sum
 * @param {number} squares  a difference of two large sums, which may have lost its digits
 */
function addMoments(moments, count, sum, squares) {
  if (count === 0)
    return;
  moments.count += count;
  moments.sum += sum;
  moments.squares += Math.max(squares, sum * sum / count);
}

/**
 * @param {Float64Array} sums  by stack, from the second place
 * @param {Profile["rows"]} rows
 * @param {Block} block
 * @param {Stretch} range
 */
function sumSamples(sums, { time, stack, count, sum, squares }, block, { from, to }) {
  const end = firstPassing(block.first, block.end, row => time[row] >= to);

  for (let row = firstPassing(block.first, end, at => time[at] >= from); row < end; row++) {
    const at = (stack[row] + 1) * MOMENTS;

    sums[at + COUNT] += count[row];
    sums[at + SUM] += sum[row];
    sums[at + SQUARES] += squares[row];
  }
}

/**
 * A wait's time is that of its end. Only its part inside the range counts.
 * @type {typeof sumSamples}
 */
function sumWaits(sums, { time, stack, count, sum, squares }, block, { from, to }) {
  for (let row = block.first; row < block.end; row++) {
    const part = Math.min(time[row], to) - Math.max(time[row] - sum[row], from), at = (stack[row] + 1) * MOMENTS;

    if (part > 0) {
      sums[at + COUNT] += count[row];
      sums[at + SUM] += part;
      sums[at + SQUARES] += squares[row] * (part / sum[row]) ** 2;
    }
  }
}

/** @param {Float64Array} sums */
function accumulate(sums) {
  for (let at = MOMENTS; at < sums.length; at++)
    sums[at] += sums[at - MOMENTS];
}

/**
 * By label, its own cost and then its total. Recursion counts once.
 * @param {Profile} profile
 * @param {Float64Array} sums  running
 */
function sumFunctions(profile, sums) {
  const { label, first, end, outermost, count } = profile.nodes;
  const costs = new Float64Array(profile.labels.length * 2 * MOMENTS);

  for (let node = 0; node < count;) {
    const from = first[node] * MOMENTS, to = first[end[node]] * MOMENTS, self = label[node] * 2 * MOMENTS;

    if (sums[to + COUNT] === sums[from + COUNT]) {
      node = end[node];
      continue;
    }
    if (outermost[node]) {
      costs[self + MOMENTS + COUNT] += sums[to + COUNT] - sums[from + COUNT];
      costs[self + MOMENTS + SUM] += sums[to + SUM] - sums[from + SUM];
      costs[self + MOMENTS + SQUARES] += sums[to + SQUARES] - sums[from + SQUARES];
    }
    /* A stack ends at the node if the next node is another stack's. */
    if (first[++node] * MOMENTS !== from) {
      costs[self + COUNT] += sums[from + MOMENTS + COUNT] - sums[from + COUNT];
      costs[self + SUM] += sums[from + MOMENTS + SUM] - sums[from + SUM];
      costs[self + SQUARES] += sums[from + MOMENTS + SQUARES] - sums[from + SQUARES];
    }
  }
  return costs;
}

/** The chosen samples of one run. */
class RunSums {
  /**
   * @param {Profile} profile
   * @param {Block[]} blocks
   * @param {Stretch | null} range
   */
  constructor(profile, blocks, range) {
    /** For each stack, the sums of all the stacks before it. */
    this.before = new Float64Array((profile.nodes.stackCount + 1) * MOMENTS);
    for (const block of blocks)
      (range !== null && profile.series[block.series].model === "waits" ? sumWaits : sumSamples)(
        this.before, profile.rows, block, range ?? { from: 0, to: Infinity });
    accumulate(this.before);
    this.costs = sumFunctions(profile, this.before);
  }

  /**
   * One moment of the stacks from `first' up to `end'.
   * @param {number} moment
   * @param {number} first
   * @param {number} end
   */
  of(moment, first, end) {
    return this.before[end * MOMENTS + moment] - this.before[first * MOMENTS + moment];
  }

  /**
   * @param {Moments} moments
   * @param {number} first
   * @param {number} end
   */
  addStacks(moments, first, end) {
    addMoments(moments, this.of(COUNT, first, end), this.of(SUM, first, end), this.of(SQUARES, first, end));
  }

  /**
   * @param {FunctionRow} row
   * @param {Side} side
   */
  fillRow({ label, self, total }, side) {
    const { costs } = this, own = label * 2 * MOMENTS, all = own + MOMENTS;

    addMoments(self[side], costs[own + COUNT], costs[own + SUM], costs[own + SQUARES]);
    addMoments(total[side], costs[all + COUNT], costs[all + SUM], costs[all + SQUARES]);
  }

  /** @param {number} label */
  has(label) {
    return this.costs[(label * 2 + 1) * MOMENTS + COUNT] > 0;
  }
}

export class Selection {
  /**
   * @param {Profile} profile
   * @param {Block[]} blocks
   * @param {Stretch | null} range
   */
  constructor(profile, blocks, range) {
    this.profile = profile;
    this.now = new RunSums(profile, blocks.filter(block => block.side === "now"), range);
    this.old = profile.baseline && new RunSums(profile, blocks.filter(block => block.side === "old"), range);
    this.all = this.addStacks(new Tally(), 0, profile.nodes.stackCount);
    this.byLabel = profile.labels.map((_, label) => this.rowOf(label));
    this.functions = /** @type {FunctionRow[]} */ (this.byLabel.filter(row =>
      row !== undefined && profile.labels[row.label].kind !== Kind.PROCESS));
  }

  /**
   * @param {Tally} tally
   * @param {number} first
   * @param {number} end
   */
  addStacks(tally, first, end) {
    this.now.addStacks(tally.now, first, end);
    this.old?.addStacks(tally.old, first, end);
    return tally;
  }

  /**
   * @template {Tally} T
   * @param {T} tally
   * @param {number} node
   */
  addNode(tally, node) {
    const { first, end } = this.profile.nodes;

    this.addStacks(tally, first[node], first[end[node]]);
    return tally;
  }

  /**
   * In both runs together.
   * @param {number} first
   * @param {number} end
   */
  samplesIn(first, end) {
    return this.now.of(COUNT, first, end) + (this.old?.of(COUNT, first, end) ?? 0);
  }

  /**
   * @param {number} node
   * @param {Side} side
   */
  amountOf(node, side) {
    const { first, end } = this.profile.nodes;

    return this[side]?.of(SUM, first[node], first[end[node]]) ?? 0;
  }

  /**
   * @param {number} label
   * @returns {FunctionRow | undefined}
   */
  rowOf(label) {
    if (!this.now.has(label) && !this.old?.has(label))
      return undefined;
    const row = { label, self: new Tally(), total: new Tally() };

    this.now.fillRow(row, "now");
    this.old?.fillRow(row, "old");
    return row;
  }

  /** How many frames have samples enough to be compared. */
  comparableFrames() {
    const { first, end, count } = this.profile.nodes;
    let frames = 0;

    for (let node = 0; node < count;)
      if (this.samplesIn(first[node], first[end[node]]) < COMPARABLE_SAMPLES) {
        node = end[node];
      } else {
        frames++;
        node++;
      }
    return frames;
  }

  /** This run's samples whose stacks are flawed. */
  flaws() {
    const { flags } = this.profile.nodes;
    let truncated = 0, unnamed = 0;

    for (let stack = 0; stack < flags.length; stack++) {
      truncated += flags[stack] & StackFlag.TRUNCATED ? this.now.of(COUNT, stack, stack + 1) : 0;
      unnamed += flags[stack] & StackFlag.UNNAMED ? this.now.of(COUNT, stack, stack + 1) : 0;
    }
    return { truncated, unnamed };
  }

  /**
   * The stacks that hold a match, each once.
   * @param {Match} match
   */
  matched(match) {
    return match.outermost.reduce((tally, node) => this.addNode(tally, node), new Tally());
  }

  /**
   * Who calls the one function that is matched, and whom it calls. Of a
   * recursion, these are the neighbours of its outermost calls.
   * @param {Match} match
   */
  neighbours(match) {
    const { label, parent, end } = this.profile.nodes;
    /** @type {Map<number, Tally>[]} */
    const [callers, callees] = [new Map(), new Map()];
    /** @type {(sums: Map<number, Tally>, named: number, node: number) => void} */
    const add = (sums, named, node) => {
      sums.set(label[named], this.addNode(sums.get(label[named]) ?? new Tally(), node));
    };

    /** @type {(node: number) => void} */
    const addCallees = node => {
      for (let child = node + 1; child < end[node]; child = end[child])
        if (label[child] === label[node])
          addCallees(child);
        else
          add(callees, child, child);
    };

    for (const node of match.outermost) {
      if (parent[node] >= 0)
        add(callers, parent[node], node);
      addCallees(node);
    }
    return { callers, callees };
  }
}

/** Some functions, and where they are among the stacks. */
export class Match {
  /**
   * @param {Profile} profile
   * @param {Uint8Array} labels  a flag for each
   */
  constructor(profile, labels) {
    const { label, parent, leaf, count } = profile.nodes;
    /** Whether a node or one of its callers is matched. */
    const within = this.within = new Uint8Array(count);

    this.labels = labels;
    /** @type {number[]} in order */
    this.nodes = [];
    /** @type {number[]} those under no other */
    this.outermost = [];
    for (let node = 0; node < count; node++) {
      within[node] = parent[node] < 0 ? 0 : within[parent[node]];
      if (labels[label[node]]) {
        this.nodes.push(node);
        if (!within[node])
          this.outermost.push(node);
        within[node] = 1;
      }
    }
    this.stacks = new Uint8Array(leaf.length);
    for (let stack = 0; stack < leaf.length; stack++)
      this.stacks[stack] = within[leaf[stack]];
  }
}
