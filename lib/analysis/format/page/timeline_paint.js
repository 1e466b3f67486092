/* Paints the timeline's axis, tracks and selection. */
import { counted, cutShort, formatMoment } from "./format.js";
import { INK } from "./palette.js";
import { Kind } from "./profile.js";
import { MarkKind, STATE_NAMES, TaskState, lengthOf } from "./tasks.js";
import { REGION_ROW } from "./tracks.js";
import { clamp } from "./util.js";
import { placeText } from "./waits.js";
/** @import { Interval, Stretch, Task } from "./tasks.js" */
/** @import { PlacedTrack, chartOf } from "./tracks.js" */
/** @import { View } from "./view.js" */

export const AXIS_HEIGHT = 20, FOLD_WIDTH = 24;
const STRIP = 5, NARROWEST_WAIT = 5;

/** Between times and positions on the canvas. The tracks' names are to the left. */
export class TimeScale {
  /**
   * @param {Stretch} window
   * @param {number} width  of the canvas
   */
  constructor(window, width) {
    this.window = window;
    this.left = Math.round(clamp(width * 0.17, 104, 230));
    this.width = Math.max(width - this.left - 4, 1);
    this.perPixel = lengthOf(window) / this.width;
  }

  /** @param {number} time */
  x(time) {
    return this.left + clamp((time - this.window.from) / this.perPixel, 0, this.width);
  }

  /** @param {number} x */
  time(x) {
    return this.window.from + clamp(x - this.left, 0, this.width) * this.perPixel;
  }

  /**
   * The shortest round time, of whole microseconds, that takes so many pixels.
   * @param {number} pixels
   */
  roundStep(pixels) {
    const least = pixels * this.perPixel, power = 10 ** Math.floor(Math.log10(least));

    return Math.max(power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10), 1000);
  }

  /** @param {Stretch} stretch */
  shows({ from, to }) {
    return to >= this.window.from && from <= this.window.to;
  }
}

export class TimelinePainter {
  /**
   * @param {{ pen: CanvasRenderingContext2D, height: number, letter: number }} surface
   * @param {TimeScale} scale
   * @param {View} view
   */
  constructor({ pen, height, letter }, scale, view) {
    const { palette } = view;

    this.pen = pen;
    this.height = height;
    this.letter = letter;
    this.scale = scale;
    this.view = view;
    this.right = scale.left + scale.width;
    this.colour = { page: palette.page("page"), panel: palette.page("panel"), line: palette.page("line"),
      text: palette.page("text"), faint: palette.page("faint"), accent: palette.page("accent"),
      chosen: palette.page("chosen") };
  }

  /**
   * @param {string} colour
   * @param {[x: number, y: number, width: number, height: number]} box
   */
  fill(colour, ...box) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(...box);
  }

  /**
   * At least a pixel wide.
   * @param {string} colour
   * @param {Stretch} stretch
   * @param {number} y
   * @param {number} height
   */
  fillStretch(colour, stretch, y, height) {
    const x = this.scale.x(stretch.from);

    if (this.scale.shows(stretch))
      this.fill(colour, x, y, Math.max(this.scale.x(stretch.to) - x, 1), height);
  }

  /**
   * @param {string} colour
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room  in pixels
   */
  write(colour, text, x, y, room) {
    this.pen.fillStyle = colour;
    if (room >= 3 * this.letter)
      this.pen.fillText(cutShort(text, Math.floor(room / this.letter)), x, y);
  }

  /**
   * Covers what has scrolled under the axis and the first track.
   * @param {number} height
   */
  head(height) {
    const { scale, colour } = this, step = scale.roundStep(90);

    this.fill(colour.page, 0, 0, this.right + 4, height);
    for (let time = Math.ceil(scale.window.from / step) * step; time < scale.window.to; time += step) {
      const x = Math.round(scale.x(time)), text = formatMoment(time, step);

      this.fill(colour.line, x, 4, 1, AXIS_HEIGHT - 4);
      if (x + 4 + text.length * this.letter < this.right)
        this.write(colour.faint, text, x + 4, AXIS_HEIGHT / 2 + 1, Infinity);
    }
    this.fill(colour.line, 0, AXIS_HEIGHT - 1, this.right, 1);
  }

  /**
   * @param {PlacedTrack} track
   * @param {number} y
   * @param {ReturnType<typeof chartOf>} chart
   */
  track(track, y, chart) {
    const { task } = track, { state } = this.view, strip = task?.intervals.length ? STRIP : 0;
    const bottom = y + track.height - track.regionRows * REGION_ROW - 2;
    const chosen = track.value !== "" && (state[track.menu] === track.value || state.thread === `tid:${task?.id}`);
    const hasScale = task === null && chart.inCpus && track.y < 0;

    if (chosen)
      this.fill(this.colour.chosen, 0, y, this.right, track.height - 1);
    this.fillStretch(this.colour.panel, track.life, y + 1, bottom - y - 1);
    this.name(track, hasScale ? y + 12 : (y + bottom) / 2 + 1, chosen);
    if (task !== null)
      this.waits(task, y + 1, bottom - y - 1);
    this.chart(chart, bottom - strip, bottom - strip - y - 2);
    if (task !== null && strip > 0)
      this.states(task, bottom - strip + 1);
    if (task !== null)
      this.regions(task, bottom + 1, track.regionRows);
    if (hasScale)
      this.write(this.colour.faint, `0–${counted(chart.full, "CPU")}`, 12, y + 28, this.scale.left - 16);
    this.command(track, (y + bottom) / 2 + 1);
    this.pen.globalAlpha = 0.5;
    this.fill(this.colour.line, 0, y + track.height - 1, this.right, 1);
    this.pen.globalAlpha = 1;
  }

  /**
   * @param {PlacedTrack} track
   * @param {number} y
   * @param {boolean} chosen
   */
  name(track, y, chosen) {
    const { colour, letter } = this, folds = track.threads.length > 0 && track.y >= 0;
    const x = track.indented || folds ? FOLD_WIDTH : 12, end = this.scale.left - 8;
    const text = `${track.name} ${track.input}`.trimEnd();
    const id = end - x >= (Math.min(text.length, 18) + track.id.length + 1) * letter ? track.id : "";

    if (folds)
      this.write(colour.faint, this.view.state.folded.split(",").includes(track.id) ? "▸" : "▾", 12, y, Infinity);
    this.write(chosen ? colour.accent : colour.text, text, x, y, end - x - (id === "" ? 0 : id.length + 1) * letter);
    this.write(colour.faint, id, end - id.length * letter, y, Infinity);
  }

  /**
   * Beside a short life, where there is room.
   * @param {PlacedTrack} track
   * @param {number} y
   */
  command({ command, life }, y) {
    const before = this.scale.x(life.from) - this.scale.left - 12, after = this.right - this.scale.x(life.to) - 6;
    const text = command.replace(/(^|\s)\/\S*\/(?=\S)/g, "$1"), wanted = text.length * this.letter;

    if (after >= Math.min(wanted, before))
      this.write(this.colour.faint, text, this.right - after, y, after);
    else
      this.write(this.colour.faint, text, this.scale.left + 6 + Math.max(before - wanted, 0), y, before);
  }

  /**
   * @param {ReturnType<typeof chartOf>} chart
   * @param {number} bottom
   * @param {number} height
   */
  chart({ layers, full }, bottom, height) {
    const { pen, scale } = this, { palette } = this.view, bins = layers[0].length, tops = new Float64Array(bins);

    ["match", Kind.USER, Kind.KERNEL].forEach((tone, layer) => {
      pen.fillStyle = palette.tone(tone, 0, palette.dark ? 0 : -8);
      pen.beginPath();
      layers[layer].forEach((value, bin) => {
        const part = Math.min(Math.max(height * value / full, 0.5), height - tops[bin]);
        const x = Math.round(scale.left + bin * scale.width / bins);

        if (value > 0)
          pen.rect(x, bottom - (tops[bin] += part), Math.round(scale.left + (bin + 1) * scale.width / bins) - x, part);
      });
      pen.fill();
    });
  }

  /**
   * A blocked stretch that is wide enough is a box, which says where it waits.
   * @param {Task} task
   * @param {number} y
   * @param {number} height
   */
  waits(task, y, height) {
    const { scale } = this, { palette, profile } = this.view;

    for (let x = scale.left; x < this.right; x += NARROWEST_WAIT) {
      const wait = task.intervalAt(scale.time(x));

      if (wait?.state !== TaskState.BLOCKED)
        continue;
      const from = scale.x(wait.from), width = scale.x(wait.to) - from;

      if (width >= NARROWEST_WAIT) {
        this.fill(palette.tone("blocked", 0, palette.dark ? -12 : 10), from + 0.5, y, width - 1, height);
        this.write(this.colour.faint, width < 60 ? "" : placeText(profile, wait.stack), from + 4, y + (height - STRIP) / 2 + 1.5, width - 8);
        x = from + width;
      }
    }
  }

  /**
   * Each column of the strip is divided as its time is among the states.
   * @param {Task} task
   * @param {number} y
   */
  states(task, y) {
    const { pen, scale } = this, paths = STATE_NAMES.map(() => new Path2D());
    const end = Math.ceil(scale.x(task.to));

    for (let x = Math.floor(scale.x(task.from)), next; x < end; x = next) {
      const interval = task.intervalAt(scale.time(x));

      next = Math.max(interval?.state === TaskState.MIXED ? 0 : Math.floor(scale.x(interval?.to ?? 0)), x + 1);
      const exact = task.statesIn({ from: scale.time(x), to: scale.time(next) });
      /* However brief a state was, it shows. */
      const times = exact.map(time => time > 0 ? Math.max(time, scale.perPixel / 3) : 0);
      const all = times.reduce((sum, time) => sum + time);

      times.reduce((top, time, state) => {
        if (time > 0)
          paths[state].rect(x, top, next - x, (STRIP - 1) * time / all);
        return top + (STRIP - 1) * time / all;
      }, y);
    }
    paths.forEach((path, state) => {
      pen.fillStyle = this.view.palette.tone(STATE_NAMES[state]);
      pen.fill(path);
    });
  }

  /**
   * @param {Task} task
   * @param {number} y
   * @param {number} rows
   */
  regions(task, y, rows) {
    const { scale } = this, painted = new Array(rows).fill(0);

    for (const region of task.regions) {
      const x = scale.x(region.from), end = scale.x(region.to), top = y + region.depth * REGION_ROW;

      if (region.depth >= rows || !scale.shows(region) || end <= painted[region.depth])
        continue;
      painted[region.depth] = Math.max(end, x + 1);
      this.fill(this.view.palette.tone("region"), x, top, Math.max(end - x - 1, 1), REGION_ROW - 1);
      this.write(INK, region.name, x + 3, top + REGION_ROW / 2, end - x - 6);
    }
  }

  /** Where records were lost, or none were taken: over all tracks, and on the axis. */
  gaps() {
    const { palette, profile } = this.view;

    for (const gap of profile.timeline?.gapsIn(this.scale.window) ?? []) {
      const colour = gap.kind === MarkKind.PAUSE ? this.colour.faint : palette.tone("gap");

      this.fillStretch(colour, gap, AXIS_HEIGHT - 4, 4);
      this.pen.globalAlpha = 0.18;
      this.fillStretch(colour, gap, AXIS_HEIGHT, this.height);
      this.pen.globalAlpha = 1;
    }
  }

  /** @param {Stretch} range */
  range(range) {
    const { scale, colour } = this, from = Math.round(scale.x(range.from)), to = Math.round(scale.x(range.to));

    this.pen.globalAlpha = 0.6;
    this.fill(colour.page, scale.left, AXIS_HEIGHT, from - scale.left, this.height);
    this.fill(colour.page, to, AXIS_HEIGHT, this.right - to, this.height);
    this.pen.globalAlpha = 0.2;
    this.fillStretch(colour.accent, range, 0, AXIS_HEIGHT);
    this.pen.globalAlpha = 1;
    for (const [time, x] of [[range.from, from], [range.to, to]])
      if (scale.shows({ from: time, to: time })) {
        this.fill(colour.accent, x - 1, 0, 1, this.height);
        this.fill(colour.accent, x - 3, 3, 5, AXIS_HEIGHT - 6);
      }
  }

  /**
   * Outlines a wait, with an arrow to its end from its waker's track.
   * @param {Interval} wait
   * @param {Stretch} rows  where its track is, from top to bottom
   * @param {number | null} wakerY
   */
  wait(wait, rows, wakerY) {
    const { pen, scale } = this, from = scale.x(wait.from), x = scale.x(wait.to);

    pen.strokeStyle = pen.fillStyle = this.colour.accent;
    pen.lineWidth = 2;
    if (scale.shows(wait))
      pen.strokeRect(from, rows.from + 1, Math.max(x - from, 1), lengthOf(rows) - 3);
    if (wakerY === null || wait.to > scale.window.to || wait.to < scale.window.from)
      return;
    const tip = wakerY < rows.from ? rows.from : rows.to, back = wakerY < rows.from ? -7 : 7;

    pen.fillRect(x - 1, wakerY, 2, tip + back - wakerY);
    pen.beginPath();
    pen.arc(x, wakerY, 4, 0, 2 * Math.PI);
    pen.moveTo(x, tip);
    pen.lineTo(x - 5, tip + back);
    pen.lineTo(x + 5, tip + back);
    pen.fill();
  }

  /**
   * @param {number} time
   * @param {Stretch | null} rows  the track that the keys are on
   */
  cursor(time, rows) {
    this.fillStretch(this.colour.text, { from: time, to: time }, AXIS_HEIGHT, this.height);
    this.pen.strokeStyle = this.colour.text;
    this.pen.lineWidth = 1;
    if (rows !== null)
      this.pen.strokeRect(2.5, rows.from + 0.5, this.scale.left - 6, lengthOf(rows) - 2);
  }
}
