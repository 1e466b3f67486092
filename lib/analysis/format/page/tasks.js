/* The threads of a timeline, with their states and marks. Times are in ns. */
import { clamp, firstPassing } from "./util.js";
/** @import { Numbers } from "./util.js" */

/** @typedef {{ from: number, to: number }} Stretch */

/**
 * As flame_html.c writes it. A task is: pid, tid, its process's task, flags,
 * start, end, name and command.
 * @typedef {object} TimelineJson
 * @property {number} start
 * @property {number} end
 * @property {boolean} hasSwitches
 * @property {boolean} hasWakeups
 * @property {[number, number, number, number, number, number, string, string][]} tasks
 */

/**
 * Of one state, or of several short ones if it is MIXED. Unknown indexes are -1.
 * @typedef {Stretch & { task: Task, state: number, flags: number, stack: number, waker: number,
 *   wakerStack: number, lock: string }} Interval
 */

/** @typedef {Stretch & { kind: number, count: number, depth: number, name: string }} Mark */

/* As in profile/timeline.h. */
export const TaskState = { RUNNING: 0, RUNNABLE: 1, BLOCKED: 2, UNKNOWN: 3, MIXED: 4 };
export const STATE_NAMES = ["running", "runnable", "blocked", "unknown"];
const TaskFlag = { OUTSIDE: 4, IDLE: 8 };
export const IntervalFlag = { BY_INTERRUPT: 1, CUT_AT_START: 2, CUT_AT_END: 4 };
export const MarkKind = { LOST: 0, THROTTLED: 1, TRACE_GAP: 2, PAUSE: 3, REGION: 5 };

const MICROSECOND = 1000, STATE_BITS = 3;

/** @param {Stretch} stretch */
export const lengthOf = ({ from, to }) => to - from;

/**
 * @param {Stretch} a
 * @param {Stretch} b
 */
export const overlap = (a, b) => Math.max(Math.min(a.to, b.to) - Math.max(a.from, b.from), 0);

/** @param {Interval} interval */
export const isWait = ({ state }) => state === TaskState.BLOCKED || state === TaskState.RUNNABLE;

/**
 * The wait that takes most of a stretch. An idle thread's does only if there is no other.
 * @param {Task[]} tasks
 * @param {Stretch} stretch
 */
export function longestWait(tasks, stretch) {
  /** @type {Interval | null} */
  let longest = null;

  for (const task of tasks.some(({ idle }) => !idle) ? tasks.filter(({ idle }) => !idle) : tasks)
    for (const wait of task.waitsIn(stretch))
      if (longest === null || overlap(wait, stretch) > overlap(longest, stretch))
        longest = wait;
  return longest;
}

export class Task {
  /** @param {TimelineJson["tasks"][0]} fields */
  constructor([pid, tid, , flags, from, to, name, command]) {
    this.pid = pid;
    this.tid = tid;
    /** It was not recorded, and is here only as a parent or a waker. */
    this.outside = (flags & TaskFlag.OUTSIDE) !== 0;
    /** It spent nearly all of the recording in one wait. */
    this.idle = (flags & TaskFlag.IDLE) !== 0;
    this.from = from;
    this.to = to;
    this.name = name;
    this.command = command;
    /** @type {Task} */
    this.process = this;
    /** The tid; one that is used again also has the number of its use. */
    this.id = String(tid);
    /** @type {Interval[]} */
    this.intervals = [];
    /** By state, the time in it before each interval, and after the last. */
    this.before = STATE_NAMES.map(() => [0]);
    /** @type {Mark[]} */
    this.regions = [];
  }

  get title() {
    return `${this.name} (${this.pid === this.tid ? "pid" : "tid"} ${this.id})`;
  }

  /**
   * The first interval that ends after the time.
   * @param {number} time
   */
  indexAt(time) {
    return firstPassing(0, this.intervals.length, i => this.intervals[i].to > time);
  }

  /** @param {number} time */
  intervalAt(time) {
    const interval = this.intervals.at(this.indexAt(time));

    return interval !== undefined && interval.from <= time ? interval : null;
  }

  /**
   * The time in each state up to a moment. A mixed interval is divided evenly.
   * @param {number} time
   */
  statesUntil(time) {
    const at = this.indexAt(time), interval = this.intervals.at(at);
    const part = interval === undefined ? 0 : clamp((time - interval.from) / (lengthOf(interval) || 1), 0, 1);

    return this.before.map(sums => part > 0 ? sums[at] + part * (sums[at + 1] - sums[at]) : sums[at]);
  }

  /** @param {Stretch} stretch */
  statesIn({ from, to }) {
    const earlier = this.statesUntil(from);

    return this.statesUntil(to).map((sum, state) => Math.round(sum - earlier[state]));
  }

  /** @param {Stretch} stretch */
  waitsIn({ from, to }) {
    return this.intervals.slice(this.indexAt(from), this.indexAt(to) + 1)
      .filter(interval => isWait(interval) && interval.from < to && interval.to > interval.from);
  }

  /**
   * Reads what flame_tracks.c packs of one task.
   * @param {Numbers} numbers
   */
  readIntervals(numbers) {
    let from = numbers.next() * MICROSECOND;

    for (let left = numbers.next(); left > 0; left--) {
      const head = numbers.next(), state = head & ((1 << STATE_BITS) - 1);
      const interval = { task: this, from, to: from, state, flags: head >> STATE_BITS,
        stack: -1, waker: -1, wakerStack: -1, lock: "" };

      for (let each = 0; each < this.before.length; each++) {
        const sums = this.before[each];
        const length = state === each || state === TaskState.MIXED ? numbers.next() * MICROSECOND : 0;

        sums.push(sums[sums.length - 1] + length);
        interval.to += length;
      }
      if (isWait(interval))
        interval.stack = numbers.index();
      if (state === TaskState.BLOCKED) {
        interval.waker = numbers.index();
        interval.wakerStack = numbers.index();
        const high = numbers.next(), low = numbers.next();

        if (high + low > 0)
          interval.lock = `0x${(BigInt(high) << 32n | BigInt(low)).toString(16)}`;
      }
      this.intervals.push(interval);
      from = interval.to;
    }
  }
}

export class Timeline {
  /**
   * @param {TimelineJson} json
   * @param {Numbers} states
   * @param {Numbers} marks
   * @param {string[]} regionNames
   */
  constructor(json, states, marks, regionNames) {
    this.from = Math.floor(json.start / MICROSECOND) * MICROSECOND;
    /* A stretch excludes its end, and the last sample may be at the very end. */
    this.to = (Math.floor(json.end / MICROSECOND) + 1) * MICROSECOND;
    this.hasSwitches = json.hasSwitches;
    this.hasWakeups = json.hasWakeups;
    this.tasks = json.tasks.map(fields => new Task(fields));
    /** @type {Map<string, Task>} */
    this.byId = new Map();
    this.tasks.forEach((task, index) => {
      task.process = this.tasks[json.tasks[index][2]] ?? task;
      for (let use = 2; this.byId.has(task.id); use++)
        task.id = `${task.tid}.${use}`;
      this.byId.set(task.id, task);
    });
    while (!states.done)
      this.tasks[states.next()].readIntervals(states);
    /** @type {Mark[]} where records were lost, or none were taken */
    this.gaps = [];
    for (let from = 0; !marks.done;) {
      const kind = marks.next();

      from += marks.next() * MICROSECOND;
      const to = from + marks.next() * MICROSECOND, count = marks.next(), depth = marks.next();
      const task = this.tasks[marks.index()], name = regionNames[marks.index()] ?? "";

      (kind === MarkKind.REGION ? task?.regions : this.gaps)?.push({ kind, from, to, count, depth, name });
    }
  }

  /**
   * A loss that may lie in the stretch counts in full.
   * @param {Stretch} stretch
   */
  gapsIn({ from, to }) {
    return this.gaps.filter(gap => gap.to >= from && gap.from < to);
  }

  /** @param {Interval} wait */
  wakerOf(wait) {
    return wait.waker >= 0 ? this.tasks[wait.waker] : null;
  }
}
