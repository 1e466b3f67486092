/* Small tools that know nothing of profiles. */

/**
 * The first index from `low' that passes a test, which all later ones pass too.
 * @param {number} low
 * @param {number} high  is returned if none does
 * @param {(index: number) => boolean} passes
 */
export function firstPassing(low, high, passes) {
  while (low < high) {
    const middle = (low + high) >>> 1;

    if (passes(middle))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/**
 * The function, which runs again only when its arguments differ from the last.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function remembered(compute) {
  /** @type {{ given: Arguments, result: Result } | undefined} */
  let last;

  return (...given) => {
    if (last === undefined || last.given.some((value, i) => value !== given[i]))
      last = { given, result: compute(...given) };
    return last.result;
  };
}

/**
 * FNV-1a, of 32 bits.
 * @param {string} text
 */
export function hashText(text) {
  let hash = 0x811c9dc5;

  for (let i = 0; i < text.length; i++)
    hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/** The numbers that flame_pack.c packs, one after another. */
export class Numbers {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** @param {string} base64 */
  static async unpack(base64) {
    const text = atob(base64), packed = new Uint8Array(text.length);

    if (text === "")
      return new Numbers(packed);
    for (let i = 0; i < text.length; i++)
      packed[i] = text.charCodeAt(i);
    const gunzip = new DecompressionStream("gzip"), input = gunzip.writable.getWriter();
    const [bytes] = await Promise.all([new Response(gunzip.readable).arrayBuffer(), input.write(packed), input.close()]);

    return new Numbers(new Uint8Array(bytes));
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  next() {
    let byte = this.bytes[this.at++], value = byte & 127;

    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** -1 stands for none. */
  index() {
    return this.next() - 1;
  }
}
