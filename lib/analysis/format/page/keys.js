/* Gives each key to the part that has the focus, or else to the page or the graph. */
import { searchBox } from "./controls.js";
import { byId } from "./dom.js";
/** @import { Actions } from "./actions.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Table } from "./table.js" */
/** @import { TimelinePane } from "./timeline.js" */

/**
 * @param {Actions} actions
 * @param {Graph} graph
 * @param {Table} table
 * @param {TimelinePane | null} timeline
 */
export function listenToKeys(actions, graph, table, timeline) {
  /** @param {string} id */
  const press = id => () => byId(id).getClientRects().length > 0 && byId(id).click();
  /** @type {Map<string, () => unknown>} */
  const shortcuts = new Map(Object.entries({
    "/": () => {
      searchBox().focus();
      searchBox().select();
    },
    "n": () => graph.stepThroughMatches(1),
    "N": () => graph.stepThroughMatches(-1),
    "t": () => byId("timeline").focus(),
    "g": () => byId("graph").focus(),
    "w": () => actions.goToWaker(),
    "+": press("zoom-in"), "=": press("zoom-in"), "-": press("zoom-out"), "z": press("fit"),
    "i": press("invert"), "f": press("show-table"), "d": press("dark"), "?": press("show-help"),
    "Backspace": () => actions.zoom(actions.view.zoomed.parent ?? actions.view.zoomed),
    "Escape": () => actions.escape(),
  }));

  /**
   * Returns whether the key meant anything.
   * @param {KeyboardEvent} event
   * @param {HTMLElement} target
   */
  function takeKey(event, target) {
    const { key } = event, shortcut = shortcuts.get(key);

    if (target.matches("input, select")) {
      if (key !== "Escape" && (key !== "Enter" || target !== searchBox()))
        return false;
      byId("graph").focus();
      if (key === "Enter")
        graph.stepThroughMatches(1);
      return true;
    }
    if (target.id === "timeline" ? timeline?.takeKey(event) : target.matches("#rows tr") && table.takeKey(key, target))
      return true;
    if (shortcut !== undefined) {
      shortcut();
      return true;
    }
    /* Enter and space press a button, and the arrows scroll the details. */
    if (target.closest("#details") !== null || (target.matches("button, summary") && !key.startsWith("Arrow")) ||
        !graph.takeKey(key))
      return false;
    byId("graph").focus();
    return true;
  }

  document.onkeydown = event => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && document.querySelector("dialog[open]") === null &&
        event.target instanceof HTMLElement && takeKey(event, event.target))
      event.preventDefault();
  };
}
