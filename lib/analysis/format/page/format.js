/* Numbers and names for people. */

const BRIEF_NAME = 40;
const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} count */
export const formatCount = count => wholeNumbers.format(count);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} path */
export const baseName = path => path.slice(path.lastIndexOf("/") + 1);

/**
 * A qualified name that does not fit loses its scopes first, as in flame_svg.c.
 * @param {string} name
 * @param {number} room  in characters
 */
export function shorten(name, room) {
  let tail = 0;

  if (name.length <= room)
    return name;
  for (let at = 0, nesting = 0; at < name.length; at++) {
    nesting += Number("<({".includes(name[at])) - Number(">)}".includes(name[at]));
    if (nesting === 0 && name.startsWith("::", at) && /\w/.test(name.charAt(at + 2)))
      tail = at + 2;
  }
  if (name.length - tail < room)
    return `…${name.slice(name.length + 1 - room)}`;
  return `${name.slice(tail, tail + room - 1)}…`;
}

/**
 * A long name without its template arguments, for a list: "std::map<…>::insert".
 * @param {string} name
 */
export function withoutArguments(name) {
  let brief = "", nesting = 0;

  if (name.length <= BRIEF_NAME || !name.includes("::"))
    return name;
  for (const letter of name) {
    if (letter === ">" && nesting > 0)
      brief += --nesting === 0 ? "…>" : "";
    else if (nesting === 0)
      brief += letter;
    /* In Rust's <T as Trait>::f and C++'s operator<, the bracket opens no arguments. */
    if (letter === "<" && (nesting > 0 || /(?<!operator)(?<=\w)<$/.test(brief)))
      nesting++;
  }
  return nesting === 0 ? brief : name;
}

/**
 * @param {string} text
 * @param {number} room  in characters
 */
export const cutShort = (text, room) => text.length <= room ? text : `${text.slice(0, Math.max(room - 1, 0))}…`;

/**
 * A length of time, to three figures.
 * @param {number} ns
 */
export function formatTime(ns) {
  const size = ns >= 1e9 ? 1e9 : ns >= 1e6 ? 1e6 : 1e3, value = ns / size;

  return ns === 0 ? "0" :
    `${value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${size === 1e9 ? "s" : size === 1e6 ? "ms" : "µs"}`;
}

/**
 * A moment, with the decimals that tell apart two which are `step' apart.
 * @param {number} ns
 * @param {number} step
 */
export function formatMoment(ns, step) {
  return `${(ns / 1e9).toFixed(Math.min(Math.max(Math.ceil(9 - Math.log10(step) - 1e-9), 0), 6))} s`;
}

/**
 * Only nothing reads as 0%, and only the whole as 100%.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole > 0 ? 100 * part / whole : 0;

  if (percent > 0 && percent < 0.05)
    return "<0.1%";
  return part < whole && percent >= 99.95 ? ">99.9%" : `${percent.toFixed(1)}%`;
}

/** @param {string} text */
export const sentence = text => `${text.replace(/^(the|only) /, word => word[0].toUpperCase() + word.slice(1))}.`;
