/*
 * The profile, as flame_html.c writes it:
 *
 *   run, baseline  { flawed, notes, command }; the baseline may be null
 *   series         { title, unit, samples, sampled, compared } for each event
 *   threads        [pid, tid, is of the baseline, process name, thread name]
 *   labels         [text, kind, object], in alphabetical order; the object is a
 *                  path, or the index of an earlier label that has the same
 *   stacks         for each: series, thread, samples, amount, how many outer
 *                  frames it shares with the one before, how many more it has,
 *                  and their labels
 */
const Kind = { USER: 0, KERNEL: 1, UNNAMED: 2, PROCESS: 3, MARK: 4, ROOT: 5 };

class Profile {
  constructor(data) {
    this.run = data.run;
    this.baseline = data.baseline;
    this.series = data.series;
    this.threads = data.threads.map(([pid, tid, old, process, name]) =>
      ({ pid, tid, old, process, name }));
    this.labels = [];
    for (const [text, kind, object] of data.labels)
      this.labels.push({ text, kind,
        object: typeof object === "number" ? this.labels[object].object : object });
    this.root = this.labels.push({ text: "all", kind: Kind.ROOT, object: "" }) - 1;
    this.readStacks(data);
  }

  /* Stack i is frames[start[i]] to frames[start[i + 1] - 1], its process first. */
  readStacks({ stacks, stackCount, frameCount }) {
    const start = this.start = new Uint32Array(stackCount + 1);
    const frames = this.frames = new Uint32Array(frameCount);

    this.count = stackCount;
    this.seriesOf = new Uint32Array(stackCount);
    this.threadOf = new Uint32Array(stackCount);
    this.isOld = new Uint8Array(stackCount);
    this.samples = new Float64Array(stackCount);
    this.amount = new Float64Array(stackCount);
    for (let i = 0, at = 0, end = 0; i < stackCount; i++) {
      this.seriesOf[i] = stacks[at++];
      this.threadOf[i] = stacks[at++];
      this.isOld[i] = this.threads[this.threadOf[i]].old;
      this.samples[i] = stacks[at++];
      this.amount[i] = stacks[at++];
      for (let n = 0, shared = stacks[at++]; n < shared; n++)
        frames[end++] = frames[start[i - 1] + n];
      for (let more = stacks[at++]; more > 0; more--)
        frames[end++] = stacks[at++];
      start[i + 1] = end;
    }
  }

  /* The stacks of one series in the threads that pass a test. */
  select(series, keepsThread) {
    const kept = this.threads.map(keepsThread);
    const members = new Uint32Array(this.count);
    let count = 0;

    for (let i = 0; i < this.count; i++)
      if (this.seriesOf[i] === series && kept[this.threadOf[i]])
        members[count++] = i;
    return members.subarray(0, count);
  }

  /* Each thread's amount in a series. */
  threadAmounts(series) {
    const amounts = new Float64Array(this.threads.length);

    for (let i = 0; i < this.count; i++)
      if (this.seriesOf[i] === series)
        amounts[this.threadOf[i]] += this.amount[i];
    return amounts;
  }

  /* Flags the stacks that hold a flagged label, and adds them up once each. */
  match(members, labels) {
    const { start, frames } = this;
    const stacks = new Uint8Array(this.count), tally = new Tally();

    for (const stack of members)
      for (let at = start[stack], end = start[stack + 1]; at < end; at++)
        if (labels[frames[at]]) {
          stacks[stack] = 1;
          tally.add(this, stack);
          break;
        }
    return { labels, stacks, tally };
  }

  /* Each function's own and total cost. Recursion counts once. */
  functions(members) {
    const { start, frames } = this;
    const seenIn = new Int32Array(this.labels.length).fill(-1);
    const rows = new Array(this.labels.length).fill(null);

    for (const stack of members) {
      let row = null;

      for (let at = start[stack] + 1, end = start[stack + 1]; at < end; at++) {
        const label = frames[at];

        row = rows[label] ??= { label, self: new Tally(), total: new Tally() };
        if (seenIn[label] !== stack)
          row.total.add(this, stack);
        seenIn[label] = stack;
      }
      row?.self.add(this, stack);
    }
    return rows.filter(row => row !== null);
  }
}

/* A cost, in this run and in the baseline. */
class Tally {
  constructor() {
    this.now = this.old = this.nowSamples = this.oldSamples = 0;
  }

  add(profile, stack) {
    if (profile.isOld[stack]) {
      this.old += profile.amount[stack];
      this.oldSamples += profile.samples[stack];
    } else {
      this.now += profile.amount[stack];
      this.nowSamples += profile.samples[stack];
    }
  }
}

/* Its stacks are tree.members[first] and the count - 1 after it. */
class Frame extends Tally {
  constructor(label, parent) {
    super();
    this.label = label;
    this.parent = parent;
    this.depth = parent === null ? 0 : parent.depth + 1;
    this.first = this.count = 0;
    this.children = null;
  }
}

/*
 * Stacks as a tree that grows only where it is looked at, so the work of a view
 * follows its pixels and not the profile's size. `side' is "now" or "old".
 */
class Tree {
  constructor(profile, members, inverted, side) {
    this.profile = profile;
    this.members = members.slice();
    this.inverted = inverted;
    this.side = side;
    this.spare = new Uint32Array(members.length);
    this.slots = new Int32Array(members.length);
    this.slotOf = new Int32Array(profile.labels.length).fill(-1);
    this.root = new Frame(profile.root, null);
    this.root.count = members.length;
    for (const stack of members)
      this.root.add(profile, stack);
  }

  children(parent) {
    return parent.children ??= this.split(parent);
  }

  /* Sorts the parent's stacks by child, with those that end at it last. */
  split(parent) {
    const { profile, members, spare, slots, slotOf, inverted, side } = this;
    const { start, frames } = profile;
    const { first, count, depth } = parent;
    const children = [];
    let end = first;

    for (let i = 0; i < count; i++) {
      const stack = spare[i] = members[first + i];

      slots[i] = -1;
      if (depth >= start[stack + 1] - start[stack])
        continue;
      const label = frames[inverted ? start[stack + 1] - 1 - depth : start[stack] + depth];

      if (slotOf[label] < 0)
        slotOf[label] = children.push(new Frame(label, parent)) - 1;
      const child = children[slots[i] = slotOf[label]];

      child.count++;
      child.add(profile, stack);
    }
    for (const child of children) {
      slotOf[child.label] = -1;
      child.first = end += child.count;
    }
    for (let i = 0; i < count; i++)
      members[slots[i] < 0 ? end++ : --children[slots[i]].first] = spare[i];
    return children.filter(child => child[side] > 0)
      .sort((a, b) => (inverted ? b[side] - a[side] : 0) || a.label - b.label);
  }

  /* What the frame's stacks cost in it, and in none of its children. */
  self(frame) {
    return this.children(frame).reduce((rest, child) => rest - child[this.side], frame[this.side]);
  }

  /* Whether a flagged label is in one of the frame's stacks, from it on. */
  leadsTo(frame, match) {
    const { start, frames } = this.profile;

    for (let i = frame.first; i < frame.first + frame.count; i++) {
      const stack = this.members[i], skip = frame.depth - 1;

      if (!match.stacks[stack])
        continue;
      const end = start[stack + 1] - (this.inverted ? skip : 0);

      for (let at = start[stack] + (this.inverted ? 0 : skip); at < end; at++)
        if (match.labels[frames[at]])
          return true;
    }
    return false;
  }

  /* The nearest that this tree has to a frame of another. */
  find(other) {
    let found = this.root;

    for (const step of lineage(other).slice(1)) {
      const next = this.children(found).find(child => child.label === step.label);

      if (next === undefined)
        break;
      found = next;
    }
    return found;
  }
}

/* From the root to the frame. */
function lineage(frame) {
  const path = [];

  for (; frame !== null; frame = frame.parent)
    path.push(frame);
  return path.reverse();
}

