/*
 * A selection's stacks as frames. A tree grows only where it is looked at, so the
 * work of a view follows its pixels and not the profile's size.
 */
import { Tally } from "./selection.js";
import { firstPassing } from "./util.js";
/** @import { Side } from "./profile.js" */
/** @import { Match, Selection } from "./selection.js" */

export class Frame extends Tally {
  /**
   * @param {number} label
   * @param {Frame | null} parent
   * @param {number} first
   * @param {number} end  with `first', its part of the tree's nodes or members
   */
  constructor(label, parent, first, end) {
    super();
    this.label = label;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent === null ? 0 : parent.depth + 1;
    this.first = first;
    this.end = end;
    /** @type {Frame[] | null} */
    this.children = null;
  }

  /** From the root to this frame. */
  lineage() {
    /** @type {Frame[]} */
    const path = [this];

    for (let frame = this.parent; frame !== null; frame = frame.parent)
      path.push(frame);
    return path.reverse();
  }
}

/** Callers above their callees. A frame is a node and those under it. */
export class Tree {
  /**
   * @param {Selection} selection
   * @param {Side} side  whose amounts are the widths
   */
  constructor(selection, side) {
    this.selection = selection;
    this.profile = selection.profile;
    this.side = side;
    this.inverted = false;
    this.root = Object.assign(new Frame(this.profile.root, null, -1, this.profile.nodes.count), selection.all);
    /** The frame that an empty path leads to. */
    this.top = this.root;
  }

  /** @param {Frame} frame */
  width(frame) {
    return frame[this.side].sum;
  }

  /** @param {Frame} parent */
  children(parent) {
    return parent.children ??= this.split(parent);
  }

  /** @param {Frame} parent */
  split(parent) {
    const { label, end } = this.profile.nodes, children = [];

    for (let node = parent.first + 1; node < parent.end; node = end[node])
      if (this.selection.amountOf(node, this.side) > 0)
        children.push(this.selection.addNode(new Frame(label[node], parent, node, end[node]), node));
    return children;
  }

  /**
   * What the frame's stacks cost in it, and in none of its children.
   * @param {Frame} frame
   */
  self(frame) {
    return this.children(frame).reduce((rest, child) => rest - this.width(child), this.width(frame));
  }

  /**
   * Whether the frame or one below it is matched.
   * @param {Frame} frame
   * @param {Match} match
   */
  leadsTo(frame, { nodes }) {
    for (let i = firstPassing(0, nodes.length, at => nodes[at] >= frame.first); nodes[i] < frame.end; i++)
      if (this.selection.amountOf(nodes[i], this.side) > 0)
        return true;
    return false;
  }

  /**
   * The matched frames from one frame down, the widest first.
   * @param {Frame} from
   * @param {Match} match
   */
  *matches(from, match) {
    const narrowestFirst = [from];

    for (let frame; (frame = narrowestFirst.pop()) !== undefined;) {
      if (match.labels[frame.label])
        yield frame;
      for (const child of this.children(frame))
        if (this.leadsTo(child, match))
          narrowestFirst.splice(firstPassing(0, narrowestFirst.length,
            at => this.width(narrowestFirst[at]) > this.width(child)), 0, child);
    }
  }

  /**
   * What stands for a frame in the address.
   * @param {Frame} frame
   */
  pathOf(frame) {
    return frame.lineage().slice(this.top.depth + 1).map(step => this.profile.keyOf(step.label)).join(".");
  }

  /**
   * The frame as far along a path as this tree goes.
   * @param {string} path
   */
  find(path) {
    let found = this.top;

    for (const key of path === "" ? [] : path.split(".")) {
      const next = this.children(found).find(child => this.profile.keyOf(child.label) === key);

      if (next === undefined)
        break;
      found = next;
    }
    return found;
  }
}

/**
 * Functions above their callers. A member is a run of stacks that is followed
 * outwards from a node; a frame is those members that have come the same way.
 */
export class InvertedTree extends Tree {
  /**
   * @param {Selection} selection
   * @param {Side} side
   * @param {Match | null} only  one function, to start from all of its time; with
   *   null, each function starts from the time in its own code
   */
  constructor(selection, side, only) {
    super(selection, side);
    const { leaf, first, end } = this.profile.nodes;

    this.inverted = true;
    /** By member: its node in the deepest frame that it has yet been put in. */
    this.node = Int32Array.from(only?.outermost ?? leaf);
    this.firstStack = this.node.map(node => first[node]);
    this.endStack = this.node.map(node => only === null ? first[node] + 1 : first[end[node]]);
    this.members = this.node.map((_, member) => member)
      .filter(member => selection.samplesIn(this.firstStack[member], this.endStack[member]) > 0);
    this.slotOf = new Int32Array(this.profile.labels.length).fill(-1);
    this.root.first = 0;
    this.root.end = this.members.length;
    if (only !== null)
      this.top = this.children(this.root)[0] ?? this.root;
  }

  /**
   * Sorts the parent's members by child, with those that end at it last.
   * @override
   * @param {Frame} parent
   */
  split(parent) {
    const { members, node, slotOf } = this, { nodes } = this.profile;
    const unsorted = members.slice(parent.first, parent.end), slots = new Int32Array(unsorted.length).fill(-1);
    /** @type {Frame[]} */
    const children = [];
    let end = parent.first;

    for (let i = 0; i < unsorted.length; i++) {
      const member = unsorted[i], next = parent.depth === 0 ? node[member] : nodes.parent[node[member]];

      if (next < 0)
        continue;
      const label = nodes.label[node[member] = next];

      if (slotOf[label] < 0)
        slotOf[label] = children.push(new Frame(label, parent, 0, 0)) - 1;
      const child = children[slots[i] = slotOf[label]];

      child.end++;
      this.selection.addStacks(child, this.firstStack[member], this.endStack[member]);
    }
    for (const child of children) {
      slotOf[child.label] = -1;
      child.first = child.end = end += child.end;
    }
    for (let i = 0; i < unsorted.length; i++)
      members[slots[i] < 0 ? end++ : --children[slots[i]].first] = unsorted[i];
    return children.filter(child => this.width(child) > 0)
      .sort((a, b) => this.width(b) - this.width(a) || a.label - b.label);
  }

  /**
   * @override
   * @param {Frame} frame
   * @param {Match} match
   * @returns {boolean}
   */
  leadsTo(frame, match) {
    if (match.labels[frame.label])
      return true;
    if (frame.children !== null)
      return frame.children.some(child => this.leadsTo(child, match));
    for (let i = frame.first; i < frame.end; i++)
      if (match.within[this.node[this.members[i]]])
        return true;
    return false;
  }
}
