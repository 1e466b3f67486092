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

/** Of one run: for each stack, the sums of all the stacks before it. */
class RunningSums {
  /**
   * @param {Profile} profile
   * @param {Block[]} blocks
   * @param {Stretch | null} range
   */
  constructor(profile, blocks, range) {
    const size = profile.nodes.stackCount + 1;
    const count = this.count = new Float64Array(size), sum = this.sum = new Float64Array(size);
    const squares = this.squares = new Float64Array(size);

    for (const block of blocks)
      if (range !== null && profile.series[block.series].model === "waits")
        this.addWaits(profile.rows, block, range);
      else
        this.addSamples(profile.rows, block, range ?? { from: 0, to: Infinity });
    for (let stack = 1; stack < size; stack++) {
      count[stack] += count[stack - 1];
      sum[stack] += sum[stack - 1];
      squares[stack] += squares[stack - 1];
    }
  }

  /**
   * @param {Profile["rows"]} rows
   * @param {Block} block
   * @param {Stretch} range
   */
  addSamples(rows, block, { from, to }) {
    const { count, sum, squares } = this;
    const end = firstPassing(block.first, block.end, row => rows.time[row] >= to);

    for (let row = firstPassing(block.first, end, at => rows.time[at] >= from); row < end; row++) {
      const after = rows.stack[row] + 1;

      count[after] += rows.count[row];
      sum[after] += rows.sum[row];
      squares[after] += rows.squares[row];
    }
  }

  /**
   * A wait's time is that of its end. Only its part inside the range counts.
   * @param {Profile["rows"]} rows
   * @param {Block} block
   * @param {Stretch} range
   */
  addWaits(rows, block, { from, to }) {
    for (let row = block.first; row < block.end; row++) {
      const part = Math.min(rows.time[row], to) - Math.max(rows.time[row] - rows.sum[row], from);

      if (part > 0) {
        this.count[rows.stack[row] + 1] += rows.count[row];
        this.sum[rows.stack[row] + 1] += part;
        this.squares[rows.stack[row] + 1] += rows.squares[row] * (part / rows.sum[row]) ** 2;
      }
    }
  }

  /**
   * @param {Moments} moments
   * @param {number} first
   * @param {number} end
   */
  addTo(moments, first, end) {
    const count = this.count[end] - this.count[first], sum = this.sum[end] - this.sum[first];

    if (count === 0)
      return;
    moments.count += count;
    moments.sum += sum;
    /* The difference of two large sums of squares may have lost its digits. */
    moments.squares += Math.max(this.squares[end] - this.squares[first], sum * sum / count);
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
    this.now = new RunningSums(profile, blocks.filter(block => block.side === "now"), range);
    this.old = profile.baseline && new RunningSums(profile, blocks.filter(block => block.side === "old"), range);
    this.all = this.addStacks(new Tally(), 0, profile.nodes.stackCount);
    /** How many frames have samples enough to be compared. */
    this.comparableFrames = 0;
    /** @type {(FunctionRow | undefined)[]} */
    this.byLabel = this.sumFunctions();
    this.functions = /** @type {FunctionRow[]} */ (this.byLabel.filter(row =>
      row !== undefined && profile.labels[row.label].kind !== Kind.PROCESS));
  }

  /**
   * @param {Tally} tally
   * @param {number} first
   * @param {number} end
   */
  addStacks(tally, first, end) {
    this.now.addTo(tally.now, first, end);
    this.old?.addTo(tally.old, first, end);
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
    const { now, old } = this;

    return now.count[end] - now.count[first] + (old === null ? 0 : old.count[end] - old.count[first]);
  }

  /**
   * @param {number} node
   * @param {Side} side
   */
  amountOf(node, side) {
    const { first, end } = this.profile.nodes, sums = this[side];

    return sums === null ? 0 : sums.sum[first[end[node]]] - sums.sum[first[node]];
  }

  /** Each function's own and total cost. Recursion counts once. */
  sumFunctions() {
    const { label, first, end, outermost, leaf, count } = this.profile.nodes;
    /** @type {(FunctionRow | undefined)[]} */
    const rows = this.profile.labels.map(() => undefined);

    for (let node = 0; node < count;) {
      const from = first[node], to = first[end[node]], samples = this.samplesIn(from, to);

      if (samples === 0) {
        node = end[node];
        continue;
      }
      const row = rows[label[node]] ??= { label: label[node], self: new Tally(), total: new Tally() };

      if (outermost[node])
        this.addStacks(row.total, from, to);
      if (leaf[from] === node)
        this.addStacks(row.self, from, from + 1);
      if (samples >= COMPARABLE_SAMPLES)
        this.comparableFrames++;
      node++;
    }
    return rows;
  }

  /** This run's samples whose stacks are flawed. */
  flaws() {
    const { flags } = this.profile.nodes, { count } = this.now;
    let truncated = 0, unnamed = 0;

    for (let stack = 0; stack < flags.length; stack++) {
      truncated += flags[stack] & StackFlag.TRUNCATED ? count[stack + 1] - count[stack] : 0;
      unnamed += flags[stack] & StackFlag.UNNAMED ? count[stack + 1] - count[stack] : 0;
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
    this.stacks = Uint8Array.from(leaf, node => within[node]);
  }
}
