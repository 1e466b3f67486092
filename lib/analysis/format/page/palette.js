/* The colours of what is drawn on a canvas. Those of the page are in style.css. */
import { baseName } from "./format.js";
import { Kind } from "./profile.js";
import { hashText } from "./util.js";
/** @import { Label } from "./profile.js" */
/** @import { Change } from "./sampling_error.js" */

/** @type {Record<string, number[]>} hue, saturation, and lightness on a light and on a dark page */
const TONES = {
  [Kind.USER]: [28, 88, 72, 60], [Kind.KERNEL]: [172, 48, 68, 54],
  [Kind.UNNAMED]: [40, 6, 80, 58], [Kind.PROCESS]: [222, 42, 82, 68],
  [Kind.MARK]: [335, 70, 80, 68], [Kind.ROOT]: [222, 12, 86, 62],
  match: [266, 85, 78, 76], noise: [220, 6, 87, 60], region: [205, 70, 80, 68], gap: [355, 90, 52, 64],
  running: [140, 55, 38, 48], runnable: [350, 85, 62, 66], blocked: [222, 26, 82, 32], unknown: [48, 95, 55, 50],
};

/** For text on a frame. */
export const INK = "#15171c";

export class Palette {
  /** @param {boolean} dark */
  constructor(dark) {
    this.dark = dark;
    /** @type {Map<Label, string>} */
    this.known = new Map();
  }

  /**
   * One of the page's own colours.
   * @param {"page" | "panel" | "line" | "text" | "faint" | "accent" | "chosen"} name
   */
  page(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  }

  /** @param {string | number} name */
  tone(name, turn = 0, lift = 0) {
    const [hue, saturation, light, dark] = TONES[name];

    return `hsl(${hue + turn} ${saturation * (this.dark ? 0.72 : 1)}% ${(this.dark ? dark : light) + lift}%)`;
  }

  /**
   * The object picks the hue and the name the shade, the same in every profile.
   * @param {Label} label
   */
  ofLabel(label) {
    /** @param {string} text */
    const hash = text => hashText(text) % 1009 / 1009 - 0.5;
    const colour = this.known.get(label) ?? this.tone(label.kind,
      label.kind === Kind.USER ? 30 * hash(baseName(label.object)) + 12 * hash(label.text) : 0, 7 * hash(label.text));

    this.known.set(label, colour);
    return colour;
  }

  /**
   * @param {Pick<Change, "verdict" | "difference">} change
   * @param {number} now  the amount that it led to
   */
  ofChange({ verdict, difference }, now) {
    const hue = difference > 0 ? 4 : 214, size = Math.abs(difference) / Math.max(now, now - difference);

    if (verdict === "noise")
      return this.tone("noise");
    if (verdict === "with whole")
      return `hsl(${hue} ${this.dark ? "14% 64%" : "42% 89%"})`;
    return `hsl(${hue} ${this.dark ? 45 + 35 * size : 85}% ${this.dark ? 66 - 4 * size : 83 - 17 * size}%)`;
  }
}
