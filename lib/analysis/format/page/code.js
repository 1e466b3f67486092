/* A function's lines and instructions, as flame_code.c writes them. */
import { button, byId, element } from "./dom.js";
import { baseName, formatShare, sentence, withoutArguments } from "./format.js";
/** @import { Label } from "./profile.js" */

/**
 * For each event; empty if the row has no samples. The margin is in percentage points.
 * @typedef {[self: number, margin: number, total: number][]} Costs
 */

/** @typedef {[file: number, line: number, inlined: string, source: string | null]} Place  line 0 is none */
/** @typedef {[costs: Costs, place: Place]} CodeLine */

/**
 * @typedef {[costs: Costs, place: Place, address: string, text: string, callee: string,
 *   isTarget: boolean, followsGap: boolean]} CodeInstruction
 */

/**
 * @typedef {object} FunctionCode
 * @property {string} name
 * @property {string} object
 * @property {string} problem  why it has no rows, or ""
 * @property {string[]} warnings
 * @property {string[]} notes
 * @property {number[]} wholes  by event
 * @property {string[]} files
 * @property {CodeLine[]} lines
 * @property {CodeInstruction[]} instructions
 */

/**
 * @typedef {object} Code
 * @property {boolean} hasSource
 * @property {[title: string, skid: string][]} events
 * @property {FunctionCode[]} functions
 */

const HOT_LINES_SHOWN = 3;

/**
 * @param {FunctionCode} code
 * @param {Place} place
 */
const placeName = (code, [file, line]) => `${baseName(code.files[file])}:${line}`;

/**
 * @param {number} amount
 * @param {number} whole
 * @param {number} margin
 */
function shareCell(amount, whole, margin) {
  const cell = element("td", "share", amount > 0 ? formatShare(amount, whole) : "",
    amount > 0 && margin > 0 ? element("small", "", ` ±${margin.toFixed(1)}`) : "");

  cell.style.setProperty("--share", `${100 * amount / whole}%`);
  return cell;
}

/** One table of a function, whose rows begin with the shares of each event that it has. */
class CodeTable {
  /**
   * @param {Code} all
   * @param {FunctionCode} code
   * @param {string} title
   * @param {boolean} totals
   */
  constructor(all, code, title, totals) {
    this.code = code;
    this.totals = totals;
    this.events = code.wholes.flatMap((whole, event) => whole > 0 ? [event] : []);
    this.body = element("tbody", "");
    this.table = element("table", "", element("thead", "", element("tr", "",
      ...this.events.flatMap(event => [all.events[event][0], ...totals ? ["with inlined"] : []]).map(name => element("th", "share", name)),
      Object.assign(element("th", "", title), { colSpan: 2 }))), this.body);
  }

  /**
   * @param {Costs} costs
   * @param {string} position
   * @param {string} text
   */
  add(costs, position, text) {
    this.body.append(element("tr", "", ...this.events.flatMap(event => {
      const [self, margin, total] = costs[event] ?? [0, 0, 0], whole = this.code.wholes[event];

      return [shareCell(self, whole, margin), ...this.totals ? [shareCell(total, whole, 0)] : []];
    }), element("td", "position", position), element("td", "text", text)));
  }

  /**
   * @param {string} className
   * @param {string} text
   * @param {Costs} costs
   */
  addRemark(className, text, costs = []) {
    this.add(costs, "", text);
    this.body.lastElementChild?.classList.add(className);
  }

  /**
   * Ends it with the samples that none of the rows has.
   * @param {(CodeLine | CodeInstruction)[]} rows
   */
  finish(rows) {
    /** @type {Costs} */
    const rest = this.code.wholes.map((whole, event) =>
      [rows.reduce((left, [costs]) => left - (costs[event]?.[0] ?? 0), whole), 0, 0]);

    if (rest.some(([self], event) => self > 1e-9 * this.code.wholes[event]))
      this.addRemark("remark", "(the rest of the function)", rest);
    return element("div", "", this.table);
  }
}

/**
 * @param {Code} all
 * @param {FunctionCode} code
 */
function lineTable(all, code) {
  const table = new CodeTable(all, code, "Source", code.lines.some(([costs]) => costs.some(([self, , total]) => total > self)));

  code.lines.forEach(([costs, [file, line, inlined, source]], index) => {
    const [lastFile, lastLine] = code.lines[index - 1]?.[1] ?? [-1, 0];

    if (file !== lastFile)
      table.addRemark("file", code.files[file]);
    else if (line !== lastLine + 1 && source !== null)
      table.addRemark("remark", "…");
    table.add(costs, String(line), source ?? (inlined && `(in ${withoutArguments(inlined)})`));
  });
  return table.finish(code.lines);
}

/**
 * @param {Code} all
 * @param {FunctionCode} code
 */
function instructionTable(all, code) {
  const table = new CodeTable(all, code, "Instructions", false);

  code.instructions.forEach(([costs, place, address, text, callee, isTarget, followsGap], index) => {
    const [file, line, inlined, source] = place, last = code.instructions[index - 1]?.[1];

    if (followsGap && index > 0)
      table.addRemark("remark", "…");
    if (line !== 0 && (followsGap || last?.[0] !== file || last[1] !== line))
      table.addRemark("remark", `${placeName(code, place)}${inlined && ` in ${withoutArguments(inlined)}`}${source ? `: ${source.trim()}` : ""}`);
    table.add(costs, `${isTarget ? "→ " : ""}${address}`, callee ? `${text} <${callee}>` : text);
  });
  return table.finish(code.instructions);
}

/**
 * @param {Code} all
 * @param {FunctionCode} code
 */
function showCode(all, code) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("code"));
  const notes = ["Shares are of the function's own samples in the whole recording, whatever is selected",
    ...all.events.flatMap(([title, skid], event) => code.wholes[event] > 0 ? [`${title} ${skid}`] : []), ...code.notes,
    ...all.hasSource || code.lines.length === 0 ? [] : ["For the text of the lines, make the page with --source"]];

  dialog.replaceChildren(
    element("header", "", element("h2", "", code.name, " ", element("small", "", code.object)),
      button("close code", "", () => dialog.close(), "Close")),
    ...code.warnings.map(text => element("p", "flawed", sentence(text))),
    element("div", "tables", code.lines.length > 0 ? lineTable(all, code) : "", code.instructions.length > 0 ? instructionTable(all, code) : ""),
    element("p", "", notes.map(sentence).join(" ")));
  dialog.showModal();
}

/**
 * Its hottest lines, and the way to all of it.
 * @param {Code} all
 * @param {FunctionCode} code
 * @param {string} title  of the event in view
 * @param {number} index  among its namesakes
 */
function codeSummary(all, code, title, index) {
  const event = all.events.findIndex(([name]) => name === title), show = () => showCode(all, code);
  const amountOf = (/** @type {CodeLine} */ [costs]) => costs[event]?.[0] ?? 0;
  const hottest = code.lines.filter(line => amountOf(line) > 0).sort((a, b) => amountOf(b) - amountOf(a)).slice(0, HOT_LINES_SHOWN);

  if (code.lines.length + code.instructions.length === 0)
    return element("p", "", `Its code is not shown: ${code.problem || code.notes.join("; ")}.`);
  return element("section", "", element("p", "", button(`code ${index}`, "link", show, "Lines and instructions"),
    hottest.length > 0 ? " in the whole recording:" : ""),
  ...hottest.map((line, rank) => button(`code ${index} ${rank}`, "line", show,
    element("span", "", formatShare(amountOf(line), code.wholes[event])), `${placeName(code, line[1])} ${line[1][3]?.trim() ?? ""}`)));
}

/**
 * With --lines, a label is a function's name and then "(FILE:LINE)".
 * @param {Code | null} all
 * @param {Label} label
 * @param {string} title  of the event in view
 */
export function codeSummaries(all, { text, object }, title) {
  const names = [text, text.replace(/ \([^()]*:\d+\)$/, "")];

  return all?.functions.filter(code => code.object === object && names.includes(code.name))
    .map((code, index) => codeSummary(all, code, title, index)) ?? [];
}
