/* Tallies in words: in a series' unit, and against all that is selected. */
import { counted, formatCount, formatShare, formatTime } from "./format.js";
import { COMPARABLE_SAMPLES, noiseCritical, noiseJudge, shareMargin } from "./sampling_error.js";
/** @import { Series, Side } from "./profile.js" */
/** @import { Change } from "./sampling_error.js" */
/** @import { Selection, Tally } from "./selection.js" */

/** @typedef {"self" | "total" | "frame"} Family  the tallies that are compared together */

export class Measure {
  /**
   * @param {Series} series
   * @param {Selection} selection
   * @param {Side} side
   * @param {boolean} byShares
   */
  constructor(series, selection, side, byShares) {
    /** @param {"self" | "total"} part */
    const comparable = part => !series.compared ? 0 :
      selection.functions.filter(row => row[part].now.count + row[part].old.count >= COMPARABLE_SAMPLES).length;

    this.series = series;
    this.all = selection.all;
    this.side = side;
    this.byShares = byShares && this.all.old.sum > 0 && this.all.now.sum > 0;
    this.critical = { self: noiseCritical(comparable("self")), total: noiseCritical(comparable("total")),
      frame: noiseCritical(series.compared ? selection.comparableFrames() : 0), whole: noiseCritical(1) };
  }

  /** @param {number} amount */
  number(amount) {
    return this.series.unit === "ns" ? formatTime(amount) : formatCount(amount);
  }

  /** @param {number} amount */
  amount(amount) {
    return this.number(amount) + (this.series.unit === "ns" ? "" : ` ${this.series.unit}`);
  }

  /** @param {Tally} tally */
  share(tally, side = this.side) {
    return formatShare(tally[side].sum, this.all[side].sum);
  }

  /**
   * @param {Tally} tally
   * @param {Side} side
   */
  margin(tally, side) {
    if (!this.series.sampled || tally[side] === this.all[side] || this.all[side].sum === 0)
      return "";
    const percent = 100 * shareMargin(tally[side], this.all[side]);

    return ` ±${percent.toFixed(percent < 0.1 ? 2 : 1)}`;
  }

  /** @param {Tally} tally */
  cost(tally, side = this.side) {
    const { model, unit } = this.series;
    const samples = model === "none" || unit === "samples" ? "" :
      `, ${counted(tally[side].count, model === "waits" ? "wait" : "sample")}`;

    return `${this.share(tally, side)}${this.margin(tally, side)}, ${this.amount(tally[side].sum)}${samples}`;
  }

  /**
   * @param {Tally} tally
   * @param {Family} family
   */
  change(tally, family) {
    const { all, byShares } = this, isWhole = !byShares && tally.now === all.now;
    const change = noiseJudge({ model: this.series.model, before: all.old, after: all.now, byShares,
      critical: this.critical[isWhole ? "whole" : family] }, tally.old, tally.now);

    /* The whole has no share to change, so its amount alone decides. */
    if (isWhole && change.verdict === "with whole")
      change.verdict = change.difference > 0 ? "grew" : "shrank";
    return change;
  }

  /** @param {Change} change */
  difference({ difference }) {
    const size = Math.abs(difference);

    return (difference > 0 ? "+" : difference < 0 ? "−" : "") +
      (this.byShares ? `${(100 * size / this.all.now.sum).toFixed(1)} pt` : this.number(size));
  }

  /**
   * In a word: "gone", "new", "noise" or a percentage.
   * @param {Tally} tally
   * @param {Change} change
   */
  brief(tally, { verdict, difference }) {
    if (verdict === "noise")
      return difference === 0 ? "" : "noise";
    if (tally.old.sum === 0 || tally.now.sum === 0)
      return tally.old.sum === 0 ? "new" : "gone";
    return `${difference > 0 ? "+" : "−"}${formatCount(100 * Math.abs(difference) / (tally.now.sum - difference))}%`;
  }

  /**
   * @param {Tally} tally
   * @param {Family} family
   */
  verdict(tally, family) {
    const change = this.change(tally, family), brief = this.brief(tally, change);

    if (change.difference === 0)
      return "no change";
    return `${this.difference(change)}, ${change.verdict === "noise" ? "within noise" : brief}` +
      (change.verdict === "with whole" ? ", with no clear change in its share" : "");
  }

  /**
   * Lines that tell all about a tally.
   * @param {Tally} tally
   * @param {Family} family
   */
  describe(tally, family) {
    return this.series.compared ?
      [this.cost(tally, "now"), this.verdict(tally, family), `baseline ${this.cost(tally, "old")}`] :
      [this.cost(tally)];
  }
}
