/*
 * The rules of view/sampling_error.c, which gives the reasons for them. The
 * names are the same, and a test holds the two to the same answers.
 */

/** @typedef {{ count: number, sum: number, squares: number }} Moments */
/** @typedef {"samples" | "waits" | "none"} NoiseModel */
/** @typedef {{ model: NoiseModel, before: Moments, after: Moments, critical: number, byShares: boolean }} NoiseRule */
/** @typedef {{ verdict: "noise" | "with whole" | "grew" | "shrank", difference: number, margin: number }} Change */

const NORMAL_95 = 1.959963984540054, FALSE_ALARMS = 0.05, RUN_TO_RUN = 0.02;

/** The samples that a pair needs to count among the comparisons. */
export const COMPARABLE_SAMPLES = 4;

/**
 * @param {Moments} moments
 * @param {number} scale
 */
const scaled = ({ count, sum, squares }, scale) => ({ count, sum: sum * scale, squares: squares * scale ** 2 });

/**
 * @param {Moments} whole
 * @param {Moments} part
 */
function restOf(whole, part) {
  const count = whole.count - part.count, sum = Math.max(whole.sum - part.sum, 0);

  return { count, sum, squares: count > 0 ? Math.max(whole.squares - part.squares, sum * sum / count) : 0 };
}

/**
 * The farther end of the share's 95% interval, as a fraction of the whole.
 * @param {Moments} part
 * @param {Moments} whole
 */
export function shareMargin(part, whole) {
  const p = part.sum / whole.sum, kish = whole.sum ** 2 / whole.squares;
  const squares = (1 - p) ** 2 * part.squares + p * p * restOf(whole, part).squares;
  const k = NORMAL_95 ** 2 / (squares > 0 ? Math.min(kish, p * (1 - p) * whole.sum ** 2 / squares) : kish);
  const centre = (p + k / 2) / (1 + k), half = Math.sqrt(k * p * (1 - p) + k * k / 4) / (1 + k);

  return Math.max(Math.min(centre + half, 1) - p, p - Math.max(centre - half, 0));
}

/**
 * The chance of a normal variable beyond z on either side, by Laplace's
 * continued fraction. It is precise from z = 1.5 or so.
 * @param {number} z
 */
function normalTails(z) {
  let fraction = z;

  for (let n = 200; n > 0; n--)
    fraction = z + n / fraction;
  return Math.sqrt(2 / Math.PI) * Math.exp(-z * z / 2) / fraction;
}

/** @param {number} comparisons */
export function noiseCritical(comparisons) {
  let low = 1.5, high = 10;

  while (high - low > 1e-9) {
    const middle = (low + high) / 2;

    if (normalTails(middle) > FALSE_ALARMS / Math.max(comparisons, 1))
      low = middle;
    else
      high = middle;
  }
  return high;
}

/**
 * @param {Moments} part
 * @param {Moments} whole
 */
const typicalWeight = (part, whole) =>
  part.sum > 0 ? part.squares / part.sum : whole.sum > 0 ? whole.squares / whole.sum : 0;

/** @param {Moments} waits */
function spreadOfWaits({ count, sum, squares }) {
  const mean = count > 0 ? sum / count : 0;

  return Math.max(squares - mean * sum, 0) + mean * mean;
}

/**
 * @param {Moments} a
 * @param {Moments} b
 */
function varianceOfWaits(a, b) {
  const count = a.count + b.count, mean = count > 0 ? (a.sum + b.sum) / count : 0;

  return spreadOfWaits(a) + spreadOfWaits(b) + mean * mean * Math.min(count, (b.count - a.count) ** 2);
}

/**
 * @param {NoiseRule} rule
 * @param {Moments} a
 * @param {Moments} b
 * @param {number} scale
 */
function varianceOfDifference(rule, a, b, scale) {
  if (rule.model === "none")
    return 0;
  return RUN_TO_RUN ** 2 * (a.sum ** 2 + b.sum ** 2) + (rule.model === "waits" ? varianceOfWaits(a, b) :
    Math.max(a.squares + b.squares,
      a.sum * typicalWeight(b, rule.after) + b.sum * typicalWeight(a, scaled(rule.before, scale))));
}

/**
 * @param {NoiseRule} rule
 * @param {number} difference
 * @param {number} variance
 * @returns {Change}
 */
function changeOf(rule, difference, variance) {
  const margin = rule.critical * Math.sqrt(variance);

  return { difference, margin,
    verdict: Math.abs(difference) <= Math.max(margin, 0.5) ? "noise" : difference > 0 ? "grew" : "shrank" };
}

/**
 * @param {NoiseRule} rule
 * @param {Moments} before
 * @param {Moments} b
 */
function changeInShare(rule, before, b) {
  const scale = rule.after.sum / rule.before.sum, a = scaled(before, scale);
  const p = (a.sum + b.sum) / (2 * rule.after.sum);

  return changeOf(rule, b.sum - a.sum, (1 - p) ** 2 * varianceOfDifference(rule, a, b, scale) +
    p * p * varianceOfDifference(rule, restOf(scaled(rule.before, scale), a), restOf(rule.after, b), scale));
}

/**
 * @param {NoiseRule} rule
 * @param {Moments} before
 * @param {Moments} after
 */
export function noiseJudge(rule, before, after) {
  const hasShares = rule.before.sum > 0 && rule.after.sum > 0;

  if (rule.byShares && hasShares)
    return changeInShare(rule, before, after);
  const change = changeOf(rule, after.sum - before.sum, varianceOfDifference(rule, before, after, 1));

  if (change.verdict !== "noise" && rule.model !== "none" && hasShares &&
      changeInShare(rule, before, after).verdict !== change.verdict)
    change.verdict = "with whole";
  return change;
}
