/* The timeline, and the ways to select in it: mouse, touch and keys. */
import { Surface, byId, hideTip, showLegend, showStatus, showTip } from "./dom.js";
import { formatMoment, formatTime } from "./format.js";
import { MarkKind, STATE_NAMES, TaskState, isWait, lengthOf } from "./tasks.js";
import { AXIS_HEIGHT, FOLD_WIDTH, TimeScale, TimelinePainter } from "./timeline_paint.js";
import { REGION_ROW, chartOf, listTracks, placeTracks } from "./tracks.js";
import { clamp, remembered } from "./util.js";
import { stretchText } from "./view.js";
import { gapTexts, placeText, stateText, statesText, wakerText } from "./waits.js";
/** @import { Actions } from "./actions.js" */
/** @import { Description } from "./dom.js" */
/** @import { Stretch, Task, Timeline } from "./tasks.js" */
/** @import { PlacedTrack } from "./tracks.js" */
/** @import { View } from "./view.js" */

/** @typedef {{ track: PlacedTrack, time: number, depth: number }} Spot  `depth' is a row of regions, or -1 */

const FIRST_HEIGHT = 40, BIN_PIXELS = 2, DRAG_PIXELS = 4, KEY_PIXELS = 12, WHEEL_REST_MS = 200;

export class TimelinePane {
  /**
   * @param {Actions} actions
   * @param {Timeline} timeline
   */
  constructor(actions, timeline) {
    const { first, others } = listTracks(actions.view.profile, timeline);

    this.actions = actions;
    this.timeline = timeline;
    this.view = actions.view;
    this.surface = new Surface("timeline");
    /** @type {PlacedTrack | null} it stays under the axis while the others scroll */
    this.first = first && { ...first, y: -1, height: FIRST_HEIGHT + first.regionRows * REGION_ROW };
    this.headHeight = AXIS_HEIGHT + (this.first?.height ?? 0);
    this.place = remembered(/** @type {(window: Stretch, folded: string) => PlacedTrack[]} */
      (window, folded) => placeTracks(others, window, folded));
    this.charts = remembered((/** @type {unknown[]} */ ..._what) =>
      /** @type {Map<string, ReturnType<typeof chartOf>>} */ (new Map()));
    this.scrollOnChange = remembered((/** @type {unknown[]} */ ..._subject) => this.scrollToSubject());
    /** Where the keys are: a track's value, a time, and where a selection by keys began. */
    this.cursor = { value: first?.value ?? "", time: timeline.from, anchor: timeline.from, shown: false };
    /** @type {{ x: number, anchor: number, before: string, moved: boolean } | null} */
    this.drag = null;
    this.wheelTimer = 0;
    this.listen();
  }

  get window() {
    return this.view.window ?? this.timeline;
  }

  get scale() {
    return new TimeScale(this.window, this.surface.width);
  }

  get tracks() {
    return this.place(this.window, this.view.state.folded);
  }

  /** @param {View} view */
  draw(view) {
    const { palette, state } = view, { timeline } = this;

    this.view = view;
    if (state.noTimeline)
      return;
    const end = this.tracks.at(-1);

    this.surface.setHeight(this.headHeight + (end === undefined ? 0 : end.y + end.height));
    this.scrollOnChange(view.wait, state.process, state.thread);
    showLegend(byId("timeline-legend"), [
      ...STATE_NAMES.filter((_, each) => timeline.tasks.some(task => task.before[each].at(-1)))
        .map(name => [name, palette.tone(name)]),
      ...timeline.gaps.some(gap => gap.kind !== MarkKind.PAUSE) ? [["lost", `${palette.tone("gap").slice(0, -1)} / 35%)`]] : [],
    ]);
    this.paint();
  }

  /** @param {Task | null | undefined} task */
  trackOfTask(task) {
    const all = this.first === null ? this.tracks : [this.first, ...this.tracks];

    return task && (all.find(track => track.task === task) ?? all.findLast(track => track.tasks.includes(task)));
  }

  /**
   * Where the track is on the canvas, from top to bottom.
   * @param {PlacedTrack} track
   */
  rowsOf(track) {
    const from = track === this.first ? AXIS_HEIGHT : this.headHeight + track.y - this.surface.port.scrollTop;

    return { from, to: from + track.height };
  }

  /** @param {PlacedTrack | null | undefined} track */
  reveal(track) {
    const { port } = this.surface;

    if (track && track !== this.first)
      port.scrollTop = Math.min(Math.max(port.scrollTop, this.headHeight + track.y + track.height - port.clientHeight), track.y);
  }

  /** To the chosen wait, with its waker if both fit; or to the chosen track. */
  scrollToSubject() {
    const { wait, state } = this.view, waker = wait && this.timeline.wakerOf(wait);
    const chosen = this.tracks.findLast(track => state[track.menu] === track.value) ??
      this.trackOfTask(this.timeline.byId.get(state.thread.replace(/^tid:/, "")));

    this.reveal(this.trackOfTask(waker) ?? chosen);
    this.reveal(this.trackOfTask(wait?.task));
    if (state.thread === `tid:${waker?.id}`)
      this.reveal(chosen);
  }

  /** @param {PlacedTrack} track */
  chart(track) {
    const { profile, seriesIndex, match } = this.view, { window } = this, series = profile.cpuSeries(seriesIndex);
    const bins = Math.ceil(this.scale.width / BIN_PIXELS), known = this.charts(series, window, bins, match);
    const chart = known.get(track.value) ?? chartOf(profile, track, { series, window, bins, match });

    known.set(track.value, chart);
    return chart;
  }

  paint() {
    const surface = this.surface.begin(), painter = new TimelinePainter(surface, this.scale, this.view);
    const { range, wait } = this.view, { first, cursor } = this;

    for (const track of this.tracks) {
      const { from, to } = this.rowsOf(track);

      if (to > this.headHeight && from < surface.height)
        painter.track(track, from, this.chart(track));
    }
    painter.head(this.headHeight);
    if (first !== null)
      painter.track(first, AXIS_HEIGHT, this.chart(first));
    painter.gaps();
    if (range !== null)
      painter.range(range);
    const waiting = this.trackOfTask(wait?.task), waking = wait && this.trackOfTask(this.timeline.wakerOf(wait));

    if (wait && waiting && (waiting === first || this.rowsOf(waiting).to > this.headHeight))
      painter.wait(wait, this.rowsOf(waiting), !waking || waking === waiting ? null :
        Math.max(this.rowsOf(waking).from + 10, waking === first ? 0 : this.headHeight));
    if (cursor.shown)
      painter.cursor(cursor.time, this.cursorTrack && this.rowsOf(this.cursorTrack));
  }

  get cursorTrack() {
    return this.tracks.find(track => track.value === this.cursor.value) ?? this.first;
  }

  /**
   * @param {{ x: number, y: number }} point
   * @returns {Spot | null}
   */
  spotAt({ x, y }) {
    const track = y < AXIS_HEIGHT ? null : y < this.headHeight ? this.first :
      this.tracks.find(each => y < this.rowsOf(each).to);

    return track ? { track, time: this.scale.time(x),
      depth: Math.max(track.regionRows + Math.floor((y - this.rowsOf(track).to + 1) / REGION_ROW), -1) } : null;
  }

  /** @param {Spot} spot */
  regionsAt({ track, time }) {
    return track.task?.regions.filter(({ from, to }) => from <= time && time < Math.max(to, from + this.scale.perPixel)) ?? [];
  }

  /**
   * @param {Spot} spot
   * @returns {Description}
   */
  describe(spot) {
    const { track, time } = spot, { profile } = this.view, { perPixel } = this.scale;
    const interval = track.task?.intervalAt(time), { layers, inCpus } = this.chart(track);
    const bin = clamp(Math.floor((time - this.window.from) / lengthOf(this.window) * layers[0].length), 0, layers[0].length - 1);
    const use = layers.reduce((sum, layer) => sum + layer[bin], 0);
    const gaps = this.timeline.gapsIn({ from: time - perPixel, to: time + perPixel });
    const lines = [`at ${formatMoment(time, perPixel)}`];

    if (interval?.state === TaskState.MIXED)
      lines.push(`${stateText(interval)}: ${statesText(interval.task.statesIn(interval))}`);
    else if (interval)
      lines.push(stateText(interval), placeText(profile, interval.stack), wakerText(profile, interval).replace(/^./, "woken by $&"));
    else if (inCpus)
      lines.push(`about ${use.toFixed(1)} CPUs in use`);
    lines.push(...this.regionsAt(spot).map(region => `in ${region.name}, for ${formatTime(lengthOf(region))}`),
      ...gapTexts(gaps, this.timeline));
    return { name: `${track.name} ${track.id}`.trim(), lines: lines.filter(line => line !== "") };
  }

  /**
   * @param {PlacedTrack} track
   * @returns {Description}
   */
  describeLife({ name, id, command, life, task }) {
    const lines = [command, `${formatTime(lengthOf(life))}, from ${formatMoment(life.from, 1e6)}`,
      task === null ? "" : statesText(task.statesIn(life))];

    return { name: `${name} ${id}`.trim(), lines: lines.filter(line => line !== "") };
  }

  /**
   * A region selects its time, and a wait is chosen. Anywhere else lets both go.
   * @param {Spot | null} spot
   */
  activate(spot) {
    const region = spot && this.regionsAt(spot).find(({ depth }) => depth === spot.depth);
    const interval = spot?.track.task?.intervalAt(spot.time);

    if (region)
      this.actions.go({ time: stretchText(region) });
    else if (interval && isWait(interval) && interval !== this.view.wait)
      this.actions.chooseWait(interval);
    else
      this.actions.go(interval === this.view.wait ? { wait: "" } : { time: "", wait: "" });
  }

  /** @param {PlacedTrack} track */
  fold({ id }) {
    const ids = new Set(this.view.state.folded.split(",").filter(each => each !== ""));

    if (!ids.delete(id))
      ids.add(id);
    this.actions.go({ folded: [...ids].join() });
  }

  /** @param {{ x: number, y: number }} point */
  click(point) {
    const spot = this.spotAt(point);

    if (point.x >= this.scale.left)
      this.activate(spot);
    else if (spot && point.x < FOLD_WIDTH && spot.track.threads.length > 0 && spot.track !== this.first)
      this.fold(spot.track);
    else if (spot)
      this.actions.chooseOwner(spot.track.menu, spot.track.value);
  }

  /**
   * The other end of the selection, if the pointer is at one of them.
   * @param {PointerEvent} event
   */
  anchorAt(event) {
    const { range } = this.view, { x } = this.surface.pointOf(event), reach = event.pointerType === "touch" ? 14 : 5;
    const [from, to] = range === null ? [] : [range.from, range.to].map(time => Math.abs(this.scale.x(time) - x));

    return range === null || Math.min(from, to) > reach ? null : from < to ? range.to : range.from;
  }

  /**
   * Rounded outwards, to digits that a pixel can tell apart.
   * @param {number} one
   * @param {number} other
   */
  rangeText(one, other) {
    const step = Math.max(10 ** Math.floor(Math.log10(this.scale.perPixel)), this.view.profile.tick);

    return one === other ? "" : stretchText({ from: Math.floor(Math.min(one, other) / step) * step,
      to: Math.ceil(Math.max(one, other) / step) * step });
  }

  /** @param {PointerEvent} event */
  move(event) {
    const point = this.surface.pointOf(event), { drag, scale } = this, spot = this.spotAt(point);

    hideTip();
    if (drag !== null) {
      drag.moved ||= Math.abs(point.x - drag.x) >= DRAG_PIXELS && drag.x >= scale.left - DRAG_PIXELS;
      if (drag.moved)
        this.actions.store.preview({ time: this.rangeText(drag.anchor, scale.time(point.x)) });
      return;
    }
    this.surface.canvas.style.cursor = this.anchorAt(event) !== null ? "ew-resize" : point.x < scale.left ? "pointer" : "crosshair";
    if (spot !== null && event.pointerType !== "touch")
      showTip(point.x < scale.left ? this.describeLife(spot.track) : this.describe(spot), event);
  }

  /** @param {PointerEvent} event */
  release(event) {
    const { drag } = this, point = this.surface.pointOf(event), spot = this.spotAt(point);

    this.drag = null;
    if (drag?.moved)
      this.actions.go(event.type === "pointerup" ? {} : { time: drag.before });
    else if (drag !== null && event.type === "pointerup")
      this.click(point);
    if (spot !== null && event.pointerType === "touch" && drag?.moved === false)
      showStatus(point.x < this.scale.left ? this.describeLife(spot.track) : this.describe(spot));
  }

  /**
   * With Ctrl, or by pinching, it zooms; sideways, it pans.
   * @param {WheelEvent} event
   */
  wheel(event) {
    const { actions, scale } = this, { from, to } = actions.view.window ?? this.timeline;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : 0;

    if (!event.ctrlKey && sideways === 0)
      return;
    event.preventDefault();
    actions.store.preview({ window: event.ctrlKey ?
      actions.scaledWindow(Math.exp(clamp(event.deltaY, -40, 40) / 100), scale.time(this.surface.pointOf(event).x)) :
      actions.windowText({ from: from + sideways * scale.perPixel, to: to + sideways * scale.perPixel }) });
    clearTimeout(this.wheelTimer);
    this.wheelTimer = setTimeout(() => actions.go({}, "window"), WHEEL_REST_MS);
  }

  /**
   * Moves the cursor, and the window if that leaves it.
   * @param {number} time
   * @param {boolean} selecting
   */
  moveCursor(time, selecting) {
    const { cursor, window, actions } = this;

    cursor.time = clamp(time, this.timeline.from, this.timeline.to);
    const beyond = cursor.time - clamp(cursor.time, window.from, window.to);

    if (!selecting)
      cursor.anchor = cursor.time;
    actions.go({ ...selecting && { time: this.rangeText(cursor.anchor, cursor.time) },
      ...beyond !== 0 && { window: actions.windowText({ from: window.from + beyond, to: window.to + beyond }) } }, "keys");
  }

  /**
   * Returns whether the key meant anything.
   * @param {KeyboardEvent} event
   */
  takeKey({ key, shiftKey }) {
    const { cursor, window, cursorTrack: track } = this, step = this.scale.roundStep(KEY_PIXELS);

    if (cursor.time < window.from || cursor.time > window.to)
      cursor.time = cursor.anchor = window.from;
    const time = new Map([["ArrowLeft", cursor.time - step], ["ArrowRight", cursor.time + step],
      ["Home", this.timeline.from], ["End", this.timeline.to]]).get(key);

    if (time !== undefined) {
      this.moveCursor(time, shiftKey);
    } else if (track === null) {
      return false;
    } else if (key === "ArrowUp" || key === "ArrowDown") {
      const next = this.tracks.indexOf(track) + (key === "ArrowUp" ? -1 : 1);

      cursor.value = (next < 0 ? this.first ?? track : this.tracks[next] ?? track).value;
      this.reveal(this.cursorTrack);
    } else if (key === "Enter") {
      this.activate({ track, time: cursor.time, depth: shiftKey ? this.regionsAt({ track, time: cursor.time, depth: 0 }).length - 1 : -1 });
    } else if (key === " ") {
      this.actions.chooseOwner(track.menu, track.value);
    } else if (key === "c" && track.threads.length > 0 && track !== this.first) {
      this.fold(track);
    } else {
      return false;
    }
    cursor.shown = true;
    this.paint();
    if (this.cursorTrack !== null)
      showStatus(this.describe({ track: this.cursorTrack, time: cursor.time, depth: -1 }));
    return true;
  }

  listen() {
    const { canvas, port } = this.surface;

    canvas.onpointerdown = event => {
      const { x } = this.surface.pointOf(event);

      if (event.button !== 0 || !event.isPrimary)
        return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = { x, anchor: this.anchorAt(event) ?? this.scale.time(x), before: this.view.state.time, moved: false };
    };
    canvas.onpointermove = event => this.move(event);
    canvas.onpointerup = canvas.onpointercancel = event => this.release(event);
    canvas.onpointerleave = hideTip;
    canvas.addEventListener("wheel", event => this.wheel(event), { passive: false });
    port.onscroll = () => this.paint();
    port.onfocus = port.onblur = () => {
      this.cursor.shown = port.matches(":focus-visible");
      this.paint();
    };
    new ResizeObserver(() => this.draw(this.view)).observe(port);
  }
}
