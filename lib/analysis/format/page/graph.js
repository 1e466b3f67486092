/* The flame graph. Its own state is only where the pointer and the cursor are. */
import { Surface, byId, hideTip, showLegend, showStatus, showTip } from "./dom.js";
import { formatCount, shorten } from "./format.js";
import { INK } from "./palette.js";
import { Kind } from "./profile.js";
import { remembered } from "./util.js";
/** @import { Actions } from "./actions.js" */
/** @import { Description } from "./dom.js" */
/** @import { Match } from "./selection.js" */
/** @import { Frame, Tree } from "./tree.js" */
/** @import { View } from "./view.js" */

/** @typedef {{ frame: Frame, x: number, width: number }} Box */
/** @typedef {{ frames: Frame[], x: number, width: number }} Crumbs  frames too narrow to tell apart */

const ROW = 18, NARROWEST = 1.5;

/**
 * By depth, from left to right.
 * @param {Tree} tree
 * @param {Frame} zoomed
 * @param {number} width
 */
function layOutFrames(tree, zoomed, width) {
  const scale = width / tree.width(zoomed);
  const rows = tree.width(zoomed) > 0 ? zoomed.lineage().map(frame => [{ frame, x: 0, width }]) : [];
  /** @type {Crumbs[][]} */
  const crumbs = [];

  for (let depth = zoomed.depth; depth < rows.length; depth++) {
    /** @type {Box[]} */
    const row = [];

    crumbs[depth + 1] = [];
    for (const box of rows[depth]) {
      let { x } = box, run = null;

      for (const frame of tree.children(box.frame)) {
        const wide = tree.width(frame) * scale;

        if (wide >= NARROWEST) {
          row.push({ frame, x, width: wide });
          run = null;
        } else {
          if (run === null)
            crumbs[depth + 1].push(run = { frames: /** @type {Frame[]} */ ([]), x, width: 0 });
          run.frames.push(frame);
          run.width += wide;
        }
        x += wide;
      }
    }
    if (row.length > 0)
      rows.push(row);
  }
  return { rows, crumbs };
}

/**
 * @param {View} view
 * @param {Frame} frame
 * @returns {Description}
 */
function describeFrame({ profile, measure, tree }, frame) {
  const { text, object } = profile.labels[frame.label], lines = measure.describe(frame, "frame");

  if (!measure.series.compared && !tree.inverted && frame.depth > 1)
    lines.push(`self ${measure.amount(tree.self(frame))}`);
  return { name: text, lines: object ? [...lines, object] : lines };
}

/** @param {View} view */
function graphLegend({ series, palette, profile }) {
  if (series.compared)
    return [["grew", palette.ofChange({ verdict: "grew", difference: 2 }, 3)],
      ["shrank", palette.ofChange({ verdict: "shrank", difference: -2 }, 1)],
      ["same share", `linear-gradient(90deg, ${[1, -1].map(difference =>
        `${palette.ofChange({ verdict: "with whole", difference }, 1)} 50%`).join()})`],
      ["noise", palette.tone("noise")]];
  return Object.entries({ "user": Kind.USER, "kernel": Kind.KERNEL, "unnamed": Kind.UNNAMED, "not code": Kind.MARK })
    .filter(([, kind]) => profile.kinds.has(kind)).map(([name, kind]) => [name, palette.tone(kind)]);
}

export class Graph {
  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.view = actions.view;
    this.surface = new Surface("graph");
    /** @type {Frame | null} */
    this.cursor = null;
    /** @type {Frame | null} */
    this.hovered = null;
    this.layOut = remembered(layOutFrames);
    /** Whether each run of crumbs holds a match. */
    this.matchedCrumbs = remembered((/** @type {Match | null} */ _match) =>
      /** @type {WeakMap<Crumbs, boolean>} */ (new WeakMap()));
    /** The matches that n and N have been through, and the rest to come. */
    this.tour = remembered(/** @type {(tree: Tree, match: Match) => { seen: Frame[], rest: Iterator<Frame, void> }} */
      (tree, match) => ({ seen: [], rest: tree.matches(tree.top, match) }));
    this.scrollOnChange = remembered((/** @type {unknown[]} */ ..._subject) => this.scrollToSubject());
    this.listen();
  }

  get layout() {
    return this.layOut(this.view.tree, this.view.zoomed, this.surface.width);
  }

  /** @param {View} view */
  draw(view) {
    const before = this.view, { state, tree } = view;

    this.view = view;
    if (tree !== before.tree)
      this.cursor = this.cursor && tree.inverted === before.tree.inverted ?
        tree.find(before.tree.pathOf(this.cursor)) : null;
    if (view.zoomed !== before.zoomed) {
      this.hovered = null;
      hideTip();
    }
    const { rows } = this.layout;

    if (!rows[this.cursor?.depth ?? 0]?.some(box => box.frame === this.cursor))
      this.cursor = null;
    this.surface.setHeight(rows.length > 0 ? (rows.length + 1) * ROW : 0);
    this.scrollOnChange(state.zoom, state.inverted, view.match, view.seriesIndex, state.process, state.thread);
    showLegend(byId("legend"), graphLegend(view));
    this.point();
  }

  /** To the widest match, the zoomed frame, or the end of the start-up code. */
  scrollToSubject() {
    const { match, zoomed, tree } = this.view, boxes = this.layout.rows.flat();
    const widest = boxes.filter(box => match?.labels[box.frame.label]).sort((a, b) => b.width - a.width).at(0);
    const trunk = boxes.findLast(box => box.width > 0.75 * this.surface.width);

    if (widest !== undefined && widest.frame.depth >= zoomed.depth)
      this.reveal(widest.frame, 3);
    else
      this.reveal(zoomed === tree.root && !tree.inverted ? trunk?.frame ?? zoomed : zoomed, 10);
  }

  /**
   * Scrolls until the frame is in view, with some rows below it if they fit.
   * @param {Frame} frame
   * @param {number} below
   */
  reveal(frame, below) {
    const { port } = this.surface, y = frame.depth * ROW;

    port.scrollTop = Math.min(Math.max(port.scrollTop, y + (below + 1 - Math.floor(port.clientHeight / ROW)) * ROW),
      Math.max(y - ROW, 0));
  }

  /** Shows where the pointer or the cursor is. */
  point() {
    showStatus(describeFrame(this.view, this.hovered ?? this.cursor ?? this.view.zoomed));
    this.paint();
  }

  paint() {
    const { pen, top, height, letter } = this.surface.begin(), { rows, crumbs } = this.layout;
    const ink = this.view.palette.page("text");

    for (let depth = Math.floor(top / ROW); depth * ROW < top + height; depth++) {
      const y = Math.round(depth * ROW - top);

      for (const run of crumbs[depth] ?? [])
        this.paintCrumbs(pen, run, y, letter, ink);
      for (const box of rows[depth] ?? [])
        this.paintBox(pen, box, y, letter, ink);
    }
  }

  /**
   * A match inside shows even where its frame is too narrow to draw.
   * @param {CanvasRenderingContext2D} pen
   * @param {Crumbs} run
   * @param {number} y
   * @param {number} letter
   * @param {string} ink
   */
  paintCrumbs(pen, run, y, letter, ink) {
    const { palette, match, tree } = this.view, known = this.matchedCrumbs(match);
    const found = known.get(run) ?? (match !== null && run.frames.some(frame => tree.leadsTo(frame, match)));

    known.set(run, found);
    pen.globalAlpha = found ? 0.6 : palette.dark ? 0.25 : 0.5;
    pen.fillStyle = palette.tone(found ? "match" : Kind.UNNAMED);
    pen.fillRect(run.x, y, found ? Math.max(run.width, 1) : run.width, ROW - 1);
    if (run.width > 24 * letter) {
      pen.globalAlpha = 0.75;
      pen.fillStyle = ink;
      pen.fillText(`${formatCount(run.frames.length)} narrow frames`, run.x + 4, y + ROW / 2);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {number} y
   * @param {number} letter
   * @param {string} ink  for what stands on the page itself, or on a faded frame
   */
  paintBox(pen, { frame, x, width }, y, letter, ink) {
    const { palette, match, measure, profile, zoomed, tree } = this.view, label = profile.labels[frame.label];
    const found = match?.labels[frame.label], left = Math.round(x);
    const inner = Math.max(Math.round(x + width) - left - Number(width > 3), 1), fits = Math.floor((inner - 6) / letter);
    /* Among one function's callers, everything belongs to the match. */
    const faded = !found && ((match !== null && tree.top === tree.root) || frame.depth < zoomed.depth);

    pen.globalAlpha = !faded ? 1 : palette.dark ? 0.3 : 0.45;
    pen.fillStyle = found ? palette.tone("match") : !measure.series.compared ? palette.ofLabel(label) :
      palette.ofChange(measure.change(frame, "frame"), frame.now.sum);
    pen.fillRect(left, y, inner, ROW - 1);
    pen.globalAlpha = faded ? 0.75 : 1;
    pen.fillStyle = faded ? ink : INK;
    if (fits >= 3)
      pen.fillText(shorten(label.text, fits), left + 4, y + ROW / 2, inner - 6);
    if (frame === this.cursor || frame === this.hovered) {
      const line = pen.lineWidth = frame === this.cursor ? 2 : 1;

      pen.globalAlpha = 1;
      pen.strokeStyle = ink;
      pen.strokeRect(left + line / 2, y + line / 2, Math.max(inner - line, 1), ROW - 1 - line);
    }
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const { x, y } = this.surface.pointOf(event), { tree, zoomed } = this.view;
    const depth = Math.floor((y + this.surface.port.scrollTop) / ROW);
    /** @param {Box | Crumbs} box */
    const isHit = box => x >= box.x && x < box.x + box.width;
    const run = this.layout.crumbs[depth]?.find(isHit);

    if (run === undefined)
      return this.layout.rows[depth]?.find(isHit)?.frame ?? null;
    let rest = (x - run.x) / this.surface.width * tree.width(zoomed);

    return run.frames.find(frame => (rest -= tree.width(frame)) < 0) ?? null;
  }

  /** @param {PointerEvent | null} event */
  hover(event) {
    const frame = event === null || event.pointerType === "touch" ? null : this.frameAt(event);

    if (frame !== null && event !== null)
      showTip(describeFrame(this.view, frame), event);
    else
      hideTip();
    if (frame !== this.hovered) {
      this.hovered = frame;
      this.surface.canvas.style.cursor = frame === null ? "" : "pointer";
      this.point();
    }
  }

  /** @param {Frame} frame */
  moveCursor(frame) {
    this.cursor = frame;
    this.hovered = null;
    hideTip();
    this.reveal(frame, 1);
    this.point();
  }

  /**
   * The frame that an arrow key leads to: for ArrowDown, the widest child.
   * @param {Frame} frame
   * @param {string} key
   */
  neighbour(frame, key) {
    const { rows } = this.layout, row = rows[frame.depth] ?? [];

    if (key === "ArrowUp")
      return frame.parent ?? frame;
    if (key !== "ArrowDown")
      return row[row.findIndex(box => box.frame === frame) + (key === "ArrowLeft" ? -1 : 1)]?.frame ?? frame;
    return (rows[frame.depth + 1] ?? []).filter(box => box.frame.parent === frame)
      .reduce((a, b) => b.width > a.width ? b : a, { frame, x: 0, width: 0 }).frame;
  }

  /**
   * Goes to the next match or the one before, however narrow it is.
   * @param {1 | -1} step
   */
  stepThroughMatches(step) {
    const { tree, match } = this.view;

    if (match === null)
      return;
    const { seen, rest } = this.tour(tree, match), next = seen.findIndex(frame => frame === this.cursor) + step;
    const more = next >= seen.length || seen.length === 0 ? rest.next().value : undefined;

    if (more !== undefined)
      seen.push(more);
    const frame = seen.at(Math.max(next, -1) % seen.length);

    if (frame !== undefined) {
      this.actions.bringIntoView(frame);
      this.moveCursor(frame);
    }
  }

  /**
   * Returns whether the key meant anything.
   * @param {string} key
   */
  takeKey(key) {
    const { zoomed, chosen } = this.view, frame = this.cursor ?? zoomed;

    if (key.startsWith("Arrow"))
      this.moveCursor(this.cursor === null ? zoomed : this.neighbour(frame, key));
    else if (key === "Enter")
      this.actions.zoom(frame);
    else if (key === " " && frame.label === chosen)
      this.actions.dropFunction();
    else if (key === " " && frame.depth > 0)
      this.actions.chooseFunction(frame.label, { noTable: false });
    else
      return false;
    return true;
  }

  listen() {
    const { canvas, port } = this.surface;
    let byTouch = false;

    canvas.onpointermove = event => this.hover(event);
    canvas.onpointerleave = () => this.hover(null);
    canvas.onpointerdown = event => byTouch = event.pointerType === "touch";
    canvas.onclick = event => {
      const frame = this.frameAt(event);

      /* A finger cannot hover, so its first tap only tells about the frame. */
      if (frame !== null && byTouch && frame !== this.cursor)
        this.moveCursor(frame);
      else if (frame !== null)
        this.actions.zoom(this.cursor = frame);
    };
    port.onscroll = () => this.hovered === null ? this.paint() : this.hover(null);
    new ResizeObserver(() => this.draw(this.view)).observe(port);
  }
}
