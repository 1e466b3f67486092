/*
 * usage: node perfetto_query.js ENGINE_DIRECTORY <JOBS
 * Runs Perfetto's trace processor, as built for its web page. JOBS is a JSON
 * list of [trace, queries], and each query selects one string of JSON. Prints
 * a list of each job's answers.
 */
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";

const APPEND = 1, FINISH = 2, QUERY = 3, RESET = 11;

/** @param {number} value @returns {number[]} */
const varint = value => value < 128 ? [value] : [value % 128 + 128, ...varint(Math.floor(value / 128))];

/** @param {number} number @param {Buffer} bytes */
const field = (number, bytes) => Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(bytes.length)]), bytes]);

/** Starts the engine, and gives the function that calls it. @param {string} directory */
async function start(directory) {
  const wasm = fs.readFileSync(path.join(directory, "trace_processor.wasm"));
  const context = vm.createContext({
    console: { log() {}, warn: console.error, error: console.error, assert() {} },
    performance, crypto, TextDecoder, TextEncoder, setTimeout, clearTimeout,
    location: { href: "file:///" },
    importScripts() {},
    XMLHttpRequest: class { response = wasm; open() {} send() {} },
  });
  /** @type {Buffer[]} */
  let replies = [];
  let sequence = 0;
  const port = {
    /** @type {((message: {data: unknown}) => void) | null} */
    onmessage: null,
    /** @param {Uint8Array} data */
    postMessage(data) { replies.push(Buffer.from(data)); },
  };

  vm.runInContext("globalThis.self = globalThis", context);
  vm.runInContext(fs.readFileSync(path.join(directory, "engine_bundle.js"), "utf8"), context);
  context.onmessage({ data: port });
  const Bytes = vm.runInContext("Uint8Array", context);
  await new Promise(resolve => setTimeout(resolve, 0));
  return (/** @type {number} */ method, argument = Buffer.alloc(0)) => {
    const request = Buffer.concat([Buffer.from([8, ...varint(sequence++), 16, method]), argument]);

    replies = [];
    port.onmessage?.({ data: new Bytes(field(1, request)) });
    return Buffer.concat(replies).toString();
  };
}

const call = await start(process.argv[2]);
/** @type {[string, string[]][]} */
const jobs = JSON.parse(fs.readFileSync(0, "utf8"));

console.log(JSON.stringify(jobs.map(([trace, queries]) => {
  call(RESET);
  call(APPEND, field(101, fs.readFileSync(trace)));
  call(FINISH);
  return queries.map(query => {
    const reply = call(QUERY, field(103, field(1, Buffer.from(`select '[begin' || ']' || (${query}) || '[end' || ']'`))));
    const answer = /\[begin\](.*)\[end\]/s.exec(reply);

    if (!answer)
      throw new Error(`${trace}: ${reply}`);
    return JSON.parse(answer[1]);
  });
})));
