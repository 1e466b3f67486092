/*
 * All that the user has chosen. It is kept in the address, after the "#", so a
 * reload or a link gives the same view and Back undoes a step.
 */

const DEFAULT_STATE = {
  /** A series' title. */
  event: "",
  /** "name:NAME" or "pid:ID". */
  process: "",
  /** "name:NAME" or "tid:ID". */
  thread: "",
  /** The selected range, as FROM:TO in seconds. */
  time: "",
  /** The part of the timeline that is in view, as FROM:TO in seconds. */
  window: "",
  /** The processes whose threads have no tracks, as ids between commas. */
  folded: "",
  /** A thread's id, "@", and a time within its wait, in seconds. */
  wait: "",
  /** The keys of the frames that lead to the zoomed one, between dots. */
  zoom: "",
  inverted: false,
  search: "",
  /** The key of the chosen function. */
  function: "",
  /** Widths are the baseline's. */
  baseline: false,
  /** A comparison is of shares, not of amounts. */
  shares: false,
  /** The table is of the longest waits, not of functions. */
  waits: false,
  /** A column's title, after "-" for the opposite of its usual order. */
  sort: "",
  /** How many times "Show more" was pressed. */
  more: 0,
  noTable: false,
  noTimeline: false,
  /** "light" or "dark"; at first, as the system prefers. */
  theme: "",
};

/** @typedef {typeof DEFAULT_STATE} State */

/** @param {State} state */
function addressOf(state) {
  const members = Object.entries(state)
    .filter(([name, value]) => value !== DEFAULT_STATE[/** @type {keyof State} */ (name)])
    .map(([name, value]) => [name, String(value === true ? 1 : value)]);

  return `#${new URLSearchParams(members).toString().replace(/%3A|%40|%2C/g, decodeURIComponent)}`;
}

/**
 * Any address gives a state: what is unknown in it is passed over.
 * @param {string} address
 */
function stateOf(address) {
  const given = new URLSearchParams(address.slice(1));

  return /** @type {State} */ (Object.fromEntries(Object.entries(DEFAULT_STATE).map(([name, usual]) => {
    const text = given.get(name) ?? "";

    return [name, typeof usual === "string" ? text : typeof usual === "boolean" ? text === "1" :
      Math.max(parseInt(text, 10) || 0, 0)];
  })));
}

export class Store {
  /** @param {() => void} draw  is called after each change */
  constructor(draw) {
    this.draw = draw;
    this.state = stateOf(location.hash);
    /** The gesture that made the latest entry in the history, while it lasts. */
    this.gesture = "";
    this.previewFrame = 0;
    addEventListener("popstate", () => {
      this.state = stateOf(location.hash);
      this.gesture = "";
      draw();
    });
  }

  /**
   * Takes a step that Back undoes.
   * @param {Partial<State>} changes
   * @param {string} gesture  changes in a row with the same one are a single step
   */
  go(changes, gesture = "") {
    this.state = { ...this.state, ...changes };
    const address = addressOf(this.state);

    if (address !== addressOf(stateOf(location.hash))) {
      history[gesture !== "" && gesture === this.gesture ? "replaceState" : "pushState"](null, "", address);
      this.gesture = gesture;
    }
    cancelAnimationFrame(this.previewFrame);
    this.draw();
  }

  endGesture() {
    this.gesture = "";
  }

  /**
   * Shows changes during a drag, which is too fast for the history. The next go()
   * records them.
   * @param {Partial<State>} changes
   */
  preview(changes) {
    this.state = { ...this.state, ...changes };
    cancelAnimationFrame(this.previewFrame);
    this.previewFrame = requestAnimationFrame(this.draw);
  }
}
