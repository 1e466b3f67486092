/* Draws a tree on a canvas no larger than the window, and finds frames in it. */
const ROW = 19, NARROWEST = 1.5;

/* Hue, saturation, and lightness on a light and on a dark page. */
const TONES = {
  [Kind.USER]: [28, 88, 72, 60], [Kind.KERNEL]: [172, 48, 68, 54],
  [Kind.UNNAMED]: [40, 6, 80, 58], [Kind.PROCESS]: [222, 42, 82, 68],
  [Kind.MARK]: [335, 70, 80, 68], [Kind.ROOT]: [222, 12, 86, 62],
  match: [266, 85, 78, 76], same: [220, 6, 87, 60],
};
const INK = "#15171c";

class Palette {
  constructor(dark) {
    this.dark = dark;
    /* For what stands on the page itself, or on a faded frame. */
    this.ink = dark ? "#f4f4f6" : INK;
    this.known = new Map();
  }

  tone(name, turn = 0, lift = 0) {
    const [hue, saturation, light, dark] = TONES[name];

    return `hsl(${hue + turn} ${saturation * (this.dark ? 0.72 : 1)}% ${(this.dark ? dark : light) + lift}%)`;
  }

  /* The object picks the hue and the name the shade, the same in every profile. */
  ofLabel(label) {
    const hash = text => [...text.slice(0, 80)].reduce((h, c) => (h * 31 + c.codePointAt(0)) % 1009, 7) / 1009 - 0.5;

    if (!this.known.has(label))
      this.known.set(label, this.tone(label.kind,
        label.kind === Kind.USER ? 30 * hash(baseName(label.object)) + 12 * hash(label.text) : 0,
        7 * hash(label.text)));
    return this.known.get(label);
  }

  ofChange(ratio) {
    const size = Math.abs(ratio);

    if (ratio === 0)
      return this.tone("same");
    return `hsl(${ratio > 0 ? 4 : 214} ${this.dark ? 35 + 45 * size : 85}% ${this.dark ? 66 - 4 * size : 87 - 21 * size}%)`;
  }
}

class Graph {
  constructor(port, extent, canvas) {
    this.port = port;
    this.extent = extent;
    this.canvas = canvas;
    this.tree = this.measure = this.palette = this.zoomed = null;
    this.match = this.cursor = this.hovered = null;
    /* By depth, the boxes from left to right: { frame, x, width }. */
    this.rows = [];
    /* By depth, runs of frames too narrow to tell apart: { frames, x, width }. */
    this.crumbs = [];
  }

  layOut() {
    const { tree, zoomed } = this;
    const width = this.width = this.extent.clientWidth;
    const scale = width / zoomed[tree.side];

    this.rows = zoomed[tree.side] > 0 ? lineage(zoomed).map(frame => [{ frame, x: 0, width }]) : [];
    this.crumbs = [];
    for (let depth = zoomed.depth; depth < this.rows.length; depth++) {
      const row = [], crumbs = this.crumbs[depth + 1] = [];

      for (const box of this.rows[depth])
        this.placeChildren(box, scale, row, crumbs);
      if (row.length > 0)
        this.rows.push(row);
    }
    this.extent.style.height = `${this.rows.length > 0 ? (this.rows.length + 1) * ROW : 0}px`;
    this.paint();
  }

  placeChildren(box, scale, row, crumbs) {
    let x = box.x, run = null;

    for (const frame of this.tree.children(box.frame)) {
      const width = frame[this.tree.side] * scale;

      if (width >= NARROWEST) {
        row.push({ frame, x, width });
        run = null;
      } else {
        if (run === null)
          crumbs.push(run = { frames: [], x, width: 0 });
        run.frames.push(frame);
        run.width += width;
      }
      x += width;
    }
  }

  paint() {
    const { canvas, port, width } = this;
    const height = Math.min(port.clientHeight, this.extent.clientHeight);
    const density = devicePixelRatio, top = port.scrollTop;
    const pen = canvas.getContext("2d");

    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    pen.scale(density, density);
    pen.font = `12px ${getComputedStyle(canvas).getPropertyValue("--mono")}`;
    pen.textBaseline = "middle";
    this.letter = pen.measureText("m").width;
    for (let depth = Math.floor(top / ROW); depth * ROW < top + height; depth++) {
      const y = Math.round(depth * ROW - top);

      for (const run of this.crumbs[depth] ?? [])
        this.paintCrumbs(pen, run, y);
      for (const box of this.rows[depth] ?? [])
        this.paintBox(pen, box, y);
    }
  }

  /* A match inside shows even where its frame is too narrow to draw. */
  paintCrumbs(pen, run, y) {
    if (run.match !== this.match) {
      run.match = this.match;
      run.found = this.match !== null && run.frames.some(frame => this.tree.leadsTo(frame, this.match));
    }
    pen.globalAlpha = run.found ? 0.6 : this.palette.dark ? 0.25 : 0.5;
    pen.fillStyle = this.palette.tone(run.found ? "match" : Kind.UNNAMED);
    pen.fillRect(run.x, y, run.found ? Math.max(run.width, 1) : run.width, ROW - 1);
    if (run.width > 24 * this.letter) {
      pen.globalAlpha = 0.75;
      pen.fillStyle = this.palette.ink;
      pen.fillText(`${formatCount(run.frames.length)} narrow frames`, run.x + 4, y + ROW / 2);
    }
  }

  paintBox(pen, { frame, x, width }, y) {
    const { palette, match, measure } = this;
    const label = this.tree.profile.labels[frame.label];
    const found = match !== null && match.labels[frame.label];
    const left = Math.round(x), inner = Math.max(Math.round(x + width) - left - (width > 3), 1);
    const fits = Math.floor((inner - 6) / this.letter);
    const faded = !found && (match !== null || frame.depth < this.zoomed.depth);

    pen.globalAlpha = !faded ? 1 : palette.dark ? 0.3 : 0.45;
    pen.fillStyle = found ? palette.tone("match") :
      measure.series.compared ? palette.ofChange(measure.change(frame).ratio) : palette.ofLabel(label);
    pen.fillRect(left, y, inner, ROW - 1);
    pen.globalAlpha = faded ? 0.75 : 1;
    pen.fillStyle = faded ? palette.ink : INK;
    if (fits >= 3)
      pen.fillText(shorten(label.text, fits), left + 4, y + ROW / 2, inner - 6);
    if (frame === this.cursor || frame === this.hovered) {
      pen.globalAlpha = 1;
      pen.strokeStyle = palette.ink;
      pen.lineWidth = frame === this.cursor ? 2 : 1;
      pen.strokeRect(left + pen.lineWidth / 2, y + pen.lineWidth / 2,
        Math.max(inner - pen.lineWidth, 1), ROW - 1 - pen.lineWidth);
    }
  }

  frameAt({ clientX, clientY }) {
    const corner = this.extent.getBoundingClientRect();
    const x = clientX - corner.left, depth = Math.floor((clientY - corner.top) / ROW);
    const isHit = box => x >= box.x && x < box.x + box.width;
    const box = this.rows[depth]?.find(isHit), run = this.crumbs[depth]?.find(isHit);

    if (run === undefined)
      return box?.frame ?? null;
    let rest = (x - run.x) / this.width * this.zoomed[this.tree.side];

    return run.frames.find(frame => (rest -= frame[this.tree.side]) < 0) ?? null;
  }

  shows(frame) {
    return this.rows[frame.depth]?.some(box => box.frame === frame) ?? false;
  }

  /* The frame that an arrow key leads to: for ArrowDown, the widest child. */
  neighbour(frame, key) {
    const row = this.rows[frame.depth] ?? [];
    const at = row.findIndex(box => box.frame === frame);

    if (key === "ArrowUp")
      return frame.parent ?? frame;
    if (key !== "ArrowDown")
      return row[at + (key === "ArrowLeft" ? -1 : 1)]?.frame ?? frame;
    return (this.rows[frame.depth + 1] ?? []).filter(box => box.frame.parent === frame)
      .reduce((a, b) => b.width > a.width ? b : a, { frame, width: 0 }).frame;
  }

  /* The matches that are drawn, widest first. */
  matches() {
    return this.rows.flat().filter(box => this.match?.labels[box.frame.label])
      .sort((a, b) => b.width - a.width).map(box => box.frame);
  }

  /* The deepest frame that holds most of the width: start-up code ends there. */
  trunkEnd() {
    return this.rows.flat().findLast(box => box.width > 0.75 * this.width)?.frame ?? this.zoomed;
  }

  /* Scrolls until the frame is in view, with some rows below it if they fit. */
  reveal(frame, below) {
    const { port } = this, y = frame.depth * ROW;

    port.scrollTop = Math.min(Math.max(port.scrollTop, y + (below + 1) * ROW - port.clientHeight),
      Math.max(y - ROW, 0));
  }
}

