/* Numbers and names for people. A name only ever becomes a text node. */
const byId = id => document.getElementById(id);

function element(tag, className, ...content) {
  const made = document.createElement(tag);

  if (className)
    made.className = className;
  made.append(...content);
  return made;
}

const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const formatCount = count => wholeNumbers.format(count);
const baseName = path => path.slice(path.lastIndexOf("/") + 1);

/* A qualified name that does not fit loses its scopes first. */
function shorten(name, room) {
  let tail = 0;

  if (name.length <= room)
    return name;
  for (let at = 0, nesting = 0; at < name.length; at++) {
    nesting += "<({".includes(name[at]) - ">)}".includes(name[at]);
    if (nesting === 0 && name.startsWith("::", at) && /\w/.test(name[at + 2]))
      tail = at + 2;
  }
  if (name.length - tail < room)
    return `\u2026${name.slice(1 - room)}`;
  return `${name.slice(tail, tail + room - 1)}\u2026`;
}

function formatTime(ns) {
  const [size, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : [1e3, "\u00b5s"];

  return ns === 0 ? "0" : `${(ns / size).toFixed(ns / size >= 100 ? 0 : ns / size >= 10 ? 1 : 2)} ${unit}`;
}

/* Only nothing reads as 0%, and only the whole as 100%. */
function formatShare(part, whole) {
  const percent = whole > 0 ? 100 * part / whole : 0;

  if (percent > 0 && percent < 0.05)
    return "<0.1%";
  return percent < 100 && percent >= 99.95 ? ">99.9%" : `${percent.toFixed(1)}%`;
}

/* Reads tallies in a series' unit, against the tally of all that is shown. */
class Measure {
  constructor(series, all, side, byShares) {
    this.series = series;
    this.all = all;
    this.side = side;
    this.byShares = byShares && all.old > 0 && all.now > 0;
  }

  number(amount) {
    return this.series.unit === "ns" ? formatTime(amount) : formatCount(amount);
  }

  amount(amount) {
    return this.number(amount) + (this.series.unit === "ns" ? "" : ` ${this.series.unit}`);
  }

  share(tally, side = this.side) {
    return formatShare(tally[side], this.all[side]);
  }

  /* Half the width of Wilson's 95% interval, which holds for few samples too. */
  margin(tally, side) {
    const n = this.all[`${side}Samples`], p = tally[side] / this.all[side];

    if (!this.series.sampled || tally === this.all || !(n > 0))
      return "";
    const percent = 196 * Math.sqrt(p * (1 - p) / n + 0.96 / (n * n)) / (1 + 3.84 / n);

    return ` \u00b1${percent.toFixed(percent < 0.1 ? 2 : 1)}`;
  }

  cost(tally, side = this.side) {
    const samples = tally[`${side}Samples`];
    const counted = this.series.sampled && this.series.unit !== "samples" ?
      `, ${formatCount(samples)} sample${samples === 1 ? "" : "s"}` : "";

    return `${this.share(tally, side)}${this.margin(tally, side)}, ${this.amount(tally[side])}${counted}`;
  }

  /* `ratio' runs from -1, gone, to 1, new. It is 0 within sampling error. */
  change(tally) {
    const old = tally.old * (this.byShares ? this.all.now / this.all.old : 1);
    const difference = tally.now - old;
    const variance = tally.now ** 2 / (tally.nowSamples || 1) + old ** 2 / (tally.oldSamples || 1);
    const real = Math.abs(difference) > (this.series.sampled ? 1.96 * Math.sqrt(variance) : 1e-6);

    return { difference, old, ratio: real ? difference / Math.max(tally.now, old) : 0 };
  }

  difference({ difference }) {
    const size = Math.abs(difference);

    return (difference > 0 ? "+" : difference < 0 ? "\u2212" : "") +
      (this.byShares ? `${(100 * size / this.all.now).toFixed(1)} pt` : this.number(size));
  }

  verdict(tally) {
    const change = this.change(tally);

    if (change.difference === 0)
      return "no change";
    if (change.ratio === 0)
      return `${this.difference(change)}, within sampling error`;
    if (change.old === 0 || tally.now === 0)
      return `${this.difference(change)}, ${change.old === 0 ? "new" : "gone"}`;
    return `${this.difference(change)}, ${change.ratio > 0 ? "grew" : "shrank"} by ` +
      `${(100 * Math.abs(change.difference) / change.old).toFixed(0)}%`;
  }
}

