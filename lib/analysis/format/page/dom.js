/* Making and finding elements. Users' text only ever becomes a text node. */

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} content
 */
export function element(tag, className, ...content) {
  const made = document.createElement(tag);

  if (className)
    made.className = className;
  made.append(...content);
  return made;
}

/**
 * @param {string} key  tells the button from all others, for keepFocus()
 * @param {string} className
 * @param {() => void} onClick
 * @param {...(Node | string)} content
 */
export function button(key, className, onClick, ...content) {
  const made = element("button", className, ...content);

  made.dataset.key = key;
  made.onclick = onClick;
  return made;
}

/**
 * If drawing removes or disables the focused element, the focus goes to the one
 * that has its key now, or else to the graph.
 * @param {() => void} draw
 */
export function keepFocus(draw) {
  const before = document.activeElement;

  draw();
  if (!(before instanceof HTMLElement) || (before.getClientRects().length > 0 && !before.matches(":disabled")))
    return;
  const same = document.querySelector(`[data-key="${CSS.escape(before.dataset.key ?? "")}"]`);

  (same instanceof HTMLElement && same.getClientRects().length > 0 ? same : byId("graph"))
    .focus({ preventScroll: true });
}

/**
 * What the pointer or the cursor is on: a name, and lines about it.
 * @typedef {{ name: string, lines: string[] }} Description
 */

/** @param {Description} description */
export function showStatus({ name, lines }) {
  byId("pointed").replaceChildren(element("b", "", name), lines.join(" · "));
}

export function hideTip() {
  byId("tip").hidden = true;
}

/**
 * @param {Description} description
 * @param {MouseEvent} event
 */
export function showTip({ name, lines }, { clientX, clientY }) {
  const tip = byId("tip");

  tip.replaceChildren(element("b", "", name), ...lines.map(line => element("div", "", line)));
  tip.hidden = false;
  const x = Math.min(clientX + 14, innerWidth - tip.offsetWidth - 8);
  const below = clientY + 18, above = clientY - tip.offsetHeight - 10;

  tip.style.translate = `${Math.max(x, 0)}px ${below + tip.offsetHeight < innerHeight ? below : above}px`;
}

/**
 * @param {HTMLElement} legend
 * @param {string[][]} entries  a name and a colour for each
 */
export function showLegend(legend, entries) {
  legend.replaceChildren(...entries.map(([name, colour]) => {
    const swatch = element("i", "");

    swatch.style.background = colour;
    return element("span", "", swatch, name);
  }));
}

/** A picture that scrolls, on a canvas no larger than the part in view. */
export class Surface {
  /** @param {string} id */
  constructor(id) {
    this.port = byId(id);
    this.canvas = element("canvas", "");
    this.extent = element("div", "", this.canvas);
    this.port.prepend(this.extent);
  }

  get width() {
    return this.extent.clientWidth;
  }

  /** @param {number} height */
  setHeight(height) {
    this.extent.style.height = `${height}px`;
  }

  /** Empties the canvas. The pen's origin is the corner of the part in view. */
  begin() {
    const { canvas, port, width } = this;
    const height = Math.min(port.clientHeight, this.extent.clientHeight);
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(canvas).getPropertyValue("--mono")}`;
    pen.textBaseline = "middle";
    return { pen, top: port.scrollTop, height, letter: pen.measureText("m").width };
  }

  /** @param {MouseEvent} event */
  pointOf({ clientX, clientY }) {
    const corner = this.canvas.getBoundingClientRect();

    return { x: clientX - corner.left, y: clientY - corner.top };
  }
}

/**
 * Lets a divider be dragged, to set the height of the pane on one side of it.
 * @param {HTMLElement} divider
 * @param {HTMLElement} pane
 * @param {1 | -1} growth  1 if the pane is above
 */
export function makeDivider(divider, pane, growth) {
  divider.onpointerdown = down => {
    const height = pane.offsetHeight;

    down.preventDefault();
    divider.setPointerCapture(down.pointerId);
    divider.onpointermove = ({ clientY }) => pane.style.setProperty("--height",
      `${Math.min(Math.max(height + growth * (clientY - down.clientY), 60), 0.7 * innerHeight)}px`);
  };
  divider.onlostpointercapture = () => divider.onpointermove = null;
}
