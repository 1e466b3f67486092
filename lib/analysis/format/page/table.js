/* The table of functions, or of waits. Only its first rows are ever in the page. */
import { button, byId, element } from "./dom.js";
import { formatCount, formatMoment, formatTime, withoutArguments } from "./format.js";
import { ownerOfTask } from "./profile.js";
import { IntervalFlag, STATE_NAMES, lengthOf, overlap } from "./tasks.js";
import { remembered } from "./util.js";
import { isChosen, waitText } from "./view.js";
import { placeText, wakerText } from "./waits.js";
/** @import { Actions } from "./actions.js" */
/** @import { FunctionRow } from "./selection.js" */
/** @import { Interval } from "./tasks.js" */
/** @import { View } from "./view.js" */

/**
 * Rows come in the order of their keys, the least first.
 * @template Row
 * @typedef {{ title: string, style: string, key: (row: Row) => number | string,
 *   fill: (cell: HTMLElement, row: Row) => void }} Column
 */

/**
 * @template Row
 * @typedef {object} Listing
 * @property {string} noun
 * @property {Row[]} rows  in the order that settles ties
 * @property {Column<Row>[]} columns
 * @property {string} usualOrder  a column's title
 * @property {(row: Row) => string} keyOf  what the state holds when the row is chosen
 * @property {(row: Row, chosen: boolean) => void} choose
 */

const FIRST_ROWS = 100;

/**
 * @template Row
 * @param {string} title
 * @param {string} style
 * @param {(row: Row) => string} textOf
 * @param {Column<Row>["key"]} key
 * @returns {Column<Row>}
 */
function textColumn(title, style, textOf, key = textOf) {
  return { title, style, key, fill: (cell, row) => cell.append(withoutArguments(cell.title = textOf(row))) };
}

/**
 * @param {View} view
 * @param {string} title
 * @param {"self" | "total"} part
 * @returns {Column<FunctionRow>}
 */
function costColumn({ measure }, title, part) {
  const { side, all } = measure;

  return { title, style: "number cost", key: row => -row[part][side].sum, fill: (cell, row) => {
    cell.append(measure.number(row[part][side].sum), element("span", "", measure.share(row[part])));
    cell.style.setProperty("--share", `${100 * row[part][side].sum / all[side].sum || 0}%`);
  } };
}

/**
 * The largest changes come first, either way, and noise last.
 * @param {View} view
 * @param {string} title
 * @param {"self" | "total"} part
 * @returns {Column<FunctionRow>}
 */
function changeColumn({ measure }, title, part) {
  return { title, style: "number", key: row => {
    const { verdict, difference } = measure.change(row[part], part);

    return verdict === "noise" ? 1 / (1 + Math.abs(difference)) : -Math.abs(difference);
  }, fill: (cell, row) => {
    const change = measure.change(row[part], part);

    cell.append(measure.difference(change), element("span", "", measure.brief(row[part], change)));
    cell.title = measure.verdict(row[part], part);
    cell.classList.add(change.verdict.replace(" ", "-"));
  } };
}

/**
 * @param {View} view
 * @param {Actions} actions
 * @returns {Listing<FunctionRow>}
 */
function listFunctions(view, actions) {
  const { profile, selection, searched, series, measure: { side } } = view;

  return {
    noun: "functions",
    rows: selection.functions.filter(row => !(searched instanceof Uint8Array) || searched[row.label])
      .sort((a, b) => b.total[side].sum - a.total[side].sum),
    columns: [
      costColumn(view, "Self", "self"), costColumn(view, "Total", "total"),
      ...series.compared ? [changeColumn(view, "Self change", "self"), changeColumn(view, "Total change", "total")] : [],
      textColumn("Function", "name", (/** @type {FunctionRow} */ row) => profile.labels[row.label].text, row => row.label),
      textColumn("Object", "object", (/** @type {FunctionRow} */ row) => profile.objectName(row.label)),
    ],
    usualOrder: series.compared ? "Self change" : "Self",
    keyOf: row => profile.keyOf(row.label),
    choose: (row, chosen) => chosen ? actions.dropFunction() : actions.chooseFunction(row.label),
  };
}

/**
 * The waits of idle threads come last.
 * @param {View} view
 * @param {Actions} actions
 * @returns {Listing<Interval>}
 */
function listWaits({ profile, state, range }, actions) {
  const stretch = range ?? { from: 0, to: Infinity }, cut = IntervalFlag.CUT_AT_START | IntervalFlag.CUT_AT_END;
  /** @type {(...given: Parameters<typeof textColumn<Interval>>) => Column<Interval>} */
  const column = textColumn;

  return {
    noun: "waits",
    rows: profile.timeline?.tasks.filter(task => isChosen(state, ownerOfTask(task))).flatMap(task => task.waitsIn(stretch)) ?? [],
    columns: [
      column("Length", "number brief", wait => (wait.flags & cut ? "≥ " : "") + formatTime(lengthOf(wait)),
        wait => wait.task.idle ? 1 / (1 + overlap(wait, stretch)) : -overlap(wait, stretch)),
      column("Start", "number brief", wait => formatMoment(wait.from, 1e6), wait => wait.from),
      column("State", "brief", wait => STATE_NAMES[wait.state]),
      column("Thread", "thread", wait => wait.task.title),
      column("Where", "name", wait => placeText(profile, wait.stack), wait => wait.stack),
      column("Woken by", "object", wait => wakerText(profile, wait)),
    ],
    usualOrder: "Length",
    keyOf: waitText,
    choose: (wait, chosen) => chosen ? actions.go({ wait: "" }) : actions.chooseWait(wait),
  };
}

/** @template Row */
class SortedListing {
  /**
   * @param {Listing<Row>} listing
   * @param {string} sort  as in the state
   * @param {Actions} actions
   */
  constructor(listing, sort, actions) {
    const { columns, usualOrder } = listing, named = columns.find(({ title }) => title === sort.replace(/^-/, ""));
    const column = named ?? columns.filter(({ title }) => title === usualOrder)[0];
    const sign = named !== undefined && sort.startsWith("-") ? -1 : 1;

    this.listing = listing;
    this.rows = listing.rows.map(row => ({ row, key: column.key(row) }))
      .sort((a, b) => a.key === b.key ? 0 : a.key < b.key ? -sign : sign).map(({ row }) => row);
    byId("columns").replaceChildren(...columns.map(each => {
      const heading = element("th", each.style, button(`column ${each.title}`, "", () =>
        actions.go({ sort: (each === column && sign > 0 ? "-" : "") + each.title, more: 0 }), each.title));

      if (each === column)
        heading.ariaSort = (sign > 0) === (each.style.includes("number") && each.title !== "Start") ? "descending" : "ascending";
      return heading;
    }));
  }

  /** @param {number} limit */
  fill(limit) {
    const { rows, listing } = this, lines = document.createDocumentFragment();

    for (const row of rows.slice(0, limit)) {
      const line = lines.appendChild(element("tr", ""));

      for (const column of listing.columns) {
        const cell = line.appendChild(element("td", column.style));

        cell.dataset.title = column.title.replace(" change", " Δ");
        column.fill(cell, row);
      }
      line.dataset.key = listing.keyOf(row);
      line.onclick = () => listing.choose(row, line.classList.contains("chosen"));
    }
    byId("rows").replaceChildren(lines);
    byId("no-rows").hidden = rows.length > 0;
    byId("no-rows").textContent = `There are no ${listing.noun} to list.`;
    byId("more").hidden = rows.length <= limit;
    byId("more").textContent = `Show more of the ${formatCount(rows.length)} ${listing.noun}`;
  }
}

export class Table {
  /** @param {Actions} actions */
  constructor(actions) {
    this.view = actions.view;
    this.list = remembered((/** @type {unknown[]} */ ..._subject) => {
      const { view } = this;

      byId("listing").scrollTop = 0;
      return this.showsWaits ? new SortedListing(listWaits(view, actions), view.state.sort, actions) :
        new SortedListing(listFunctions(view, actions), view.state.sort, actions);
    });
    this.fill = remembered(/** @type {(listing: { fill: (limit: number) => void }, more: number) => void} */
      (listing, more) => listing.fill(FIRST_ROWS * 4 ** more));
    byId("show-functions").onclick = () => actions.go({ waits: false, sort: "", more: 0 });
    byId("show-waits").onclick = () => actions.go({ waits: true, sort: "", more: 0 });
    byId("more").onclick = () => {
      const shown = this.lines.length;

      actions.go({ more: this.view.state.more + 1 });
      this.lines[shown].focus();
    };
  }

  get showsWaits() {
    return this.view.state.waits && this.view.profile.timeline?.hasSwitches === true;
  }

  get lines() {
    return [...byId("rows").querySelectorAll("tr")];
  }

  /** @param {View} view */
  draw(view) {
    const { state, wait } = this.view = view, { showsWaits } = this;

    if (state.noTable)
      return;
    byId("tabs").hidden = !view.profile.timeline?.hasSwitches;
    byId("show-functions").ariaPressed = String(!showsWaits);
    byId("show-waits").ariaPressed = String(showsWaits);
    byId("listing").classList.toggle("wide", showsWaits || view.series.compared);
    this.fill(this.list(view.measure, view.searched, state.sort, showsWaits), state.more);
    const key = showsWaits ? wait && waitText(wait) : state.function, { lines } = this;
    const chosen = lines.find(line => line.dataset.key === key);

    for (const line of lines) {
      line.classList.toggle("chosen", line === chosen);
      line.tabIndex = line === (chosen ?? lines[0]) ? 0 : -1;
    }
  }

  /**
   * Returns whether the key meant anything.
   * @param {string} key
   * @param {HTMLElement} line
   */
  takeKey(key, line) {
    const { lines } = this, at = lines.findIndex(each => each === line);
    const next = new Map([["ArrowUp", at - 1], ["ArrowDown", at + 1], ["Home", 0], ["End", lines.length - 1]]).get(key);

    if (next !== undefined)
      (lines[next] ?? (next > at ? byId("more") : line)).focus();
    else if (key === "Enter" || key === " ")
      line.click();
    else
      return false;
    return true;
  }
}
