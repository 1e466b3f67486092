/* Joins the controls to the graph and the table. */
const profile = new Profile(JSON.parse(byId("profile").textContent));
const graph = new Graph(byId("graph"), byId("extent"), byId("canvas"));
const table = new FunctionTable(profile, showChosen);
const choices = new Choices(profile, selectStacks);
const NO_SERIES = { unit: "samples", sampled: false, compared: false };
let members, searched = null;

const isOn = id => byId(id).ariaPressed === "true";

function showNotes(list, run, whose) {
  list.hidden = false;
  if (whose)
    list.append(element("li", "whose", whose));
  run.notes.forEach((note, index) =>
    list.append(element("li", index === 0 && run.flawed ? "flawed" : "", note)));
}

function showLegend() {
  const { palette } = graph, kinds = new Set(profile.labels.map(label => label.kind));
  const entries = graph.measure.series.compared ?
    [["grew", palette.ofChange(0.7)], ["shrank", palette.ofChange(-0.7)], ["no clear change", palette.ofChange(0)]] :
    [["user", Kind.USER], ["kernel", Kind.KERNEL], ["unnamed", Kind.UNNAMED], ["not code", Kind.MARK]]
      .filter(([, kind]) => kinds.has(kind)).map(([name, kind]) => [name, palette.tone(kind)]);

  byId("legend").replaceChildren(...entries.flatMap(([name, colour]) => {
    const swatch = element("i", "");

    swatch.style.background = colour;
    return [swatch, name];
  }));
}

/* The frame's name, and lines about it. */
function describe(frame) {
  const { measure, tree } = graph, label = profile.labels[frame.label];
  const lines = [measure.cost(frame, measure.series.compared ? "now" : measure.side)];

  if (measure.series.compared)
    lines.push(measure.verdict(frame), `baseline ${measure.cost(frame, "old")}`);
  else if (!tree.inverted && frame.depth > 1)
    lines.push(`self ${measure.amount(tree.self(frame))}`);
  if (label.object)
    lines.push(label.object);
  return [element("b", "", label.text), lines];
}

function showDetails() {
  const [name, lines] = describe(graph.hovered ?? graph.cursor ?? graph.zoomed);

  byId("details").replaceChildren(name, lines.join(" \u00b7 "));
}

function hover(event) {
  const frame = event === null ? null : graph.frameAt(event), tip = byId("tip");

  if (frame !== graph.hovered) {
    graph.hovered = frame;
    graph.canvas.style.cursor = frame === null ? "" : "pointer";
    tip.hidden = frame === null;
    if (frame !== null) {
      const [name, lines] = describe(frame);

      tip.replaceChildren(name, ...lines.map(line => element("div", "", line)));
    }
    showDetails();
    graph.paint();
  }
  if (frame !== null) {
    const x = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8);
    const below = event.clientY + 18, above = event.clientY - tip.offsetHeight - 10;

    tip.style.translate = `${Math.max(x, 0)}px ${below + tip.offsetHeight < innerHeight ? below : above}px`;
  }
}

function zoom(frame) {
  graph.zoomed = frame;
  graph.hovered = null;
  byId("tip").hidden = true;
  byId("reset").disabled = frame.parent === null;
  graph.layOut();
  if (graph.cursor !== null && !graph.shows(graph.cursor))
    moveCursor(null);
  graph.reveal(frame, 10);
  showDetails();
}

function moveCursor(frame) {
  graph.cursor = frame;
  hover(null);
  if (frame !== null)
    graph.reveal(frame, 1);
  graph.paint();
  showDetails();
}

function stepThroughMatches(step) {
  const frames = graph.matches(), at = frames.indexOf(graph.cursor);

  if (frames.length > 0)
    moveCursor(frames.at(at < 0 ? Math.min(step, 0) : (at + step) % frames.length));
}

/* Marks the function chosen in the table, or else those searched for. */
function highlight() {
  let labels = searched;

  if (table.chosen !== null) {
    labels = new Uint8Array(profile.labels.length);
    labels[table.chosen] = 1;
  }
  graph.match = labels === null ? null : profile.match(members, labels);
  byId("matched").value = labels === null ? "" : `${graph.measure.share(graph.match.tally)} matched`;
  graph.paint();
}

/* In the inverted tree, a function has one frame, with all its callers. */
function showChosen() {
  const { tree } = graph;

  highlight();
  if (tree.inverted)
    zoom(tree.children(tree.root).find(frame => frame.label === table.chosen) ?? tree.root);
}

/* Throws if a /regex/ is malformed. */
function searchTest(query) {
  const [, source, flags] = query.match(/^\/(.+)\/(i?)$/) ?? [];
  const pattern = source === undefined ? null : new RegExp(source, flags), lower = query.toLowerCase();

  return text => pattern === null ? text.toLowerCase().includes(lower) : pattern.test(text);
}

function search() {
  const box = byId("search");

  searched = box.ariaInvalid = null;
  try {
    const test = searchTest(box.value);

    if (box.value !== "")
      searched = new Uint8Array(profile.labels.map(label => label.kind !== Kind.ROOT && test(label.text)));
  } catch {
    box.ariaInvalid = "true";
  }
  table.choose(null);
  table.narrow(searched);
  highlight();
  if (box.ariaInvalid)
    byId("matched").value = "bad regex";
}

/* The zoom is kept as far as the new tree has the same frames. */
function growTree() {
  const series = profile.series[choices.series] ?? NO_SERIES, before = graph.tree;
  const side = series.compared ? byId("widths").value : "now";
  const tree = graph.tree = new Tree(profile, members, isOn("invert"), side);

  graph.measure = new Measure(series, tree.root, side, byId("compare").value === "shares");
  graph.cursor = null;
  document.body.classList.toggle("compared", series.compared);
  byId("empty").hidden = tree.root[side] > 0;
  zoom(before?.inverted === tree.inverted ? tree.find(graph.zoomed) : tree.root);
}

function selectStacks() {
  members = profile.select(choices.series, thread => choices.keeps(thread));
  graph.match = null;
  growTree();
  table.show(profile.functions(members), graph.measure);
  showLegend();
  highlight();
}

function setTheme(dark) {
  byId("dark").ariaPressed = dark;
  document.documentElement.classList.toggle("dark", dark);
  graph.palette = new Palette(dark);
  if (graph.tree !== null) {
    showLegend();
    graph.paint();
  }
}

function escape() {
  if (graph.zoomed.parent !== null) {
    zoom(graph.tree.root);
  } else {
    byId("search").value = "";
    search();
    moveCursor(null);
  }
}

/* Returns whether the key meant anything. */
function takeGraphKey(key) {
  if (key.startsWith("Arrow"))
    moveCursor(graph.cursor === null ? graph.zoomed : graph.neighbour(graph.cursor, key));
  else if (key === "Enter")
    zoom(graph.cursor ?? graph.zoomed);
  else
    return false;
  return true;
}

const shortcuts = new Map([
  ["/", () => byId("search").select()],
  ["n", () => stepThroughMatches(1)],
  ["N", () => stepThroughMatches(-1)],
  ["i", () => byId("invert").click()],
  ["f", () => byId("show-table").click()],
  ["d", () => byId("dark").click()],
  ["?", () => byId("show-help").click()],
  ["Backspace", () => zoom(graph.zoomed.parent ?? graph.zoomed)],
  ["Escape", escape],
]);

function takeKey(event) {
  const { key, target } = event;

  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").open || target.tagName === "SELECT")
    return;
  if (target === byId("search")) {
    if (key !== "Enter" && key !== "Escape")
      return;
    graph.port.focus();
    if (key === "Enter")
      stepThroughMatches(1);
  } else if (shortcuts.has(key)) {
    shortcuts.get(key)();
  } else if ((target !== graph.port && target !== document.body) || !takeGraphKey(key)) {
    return;
  }
  event.preventDefault();
}

function onToggle(id, changed) {
  byId(id).onclick = () => {
    byId(id).ariaPressed = !isOn(id);
    changed(isOn(id));
  };
}

function listen() {
  onToggle("invert", growTree);
  onToggle("show-table", on => byId("functions").hidden = !on);
  onToggle("dark", setTheme);
  byId("reset").onclick = () => {
    zoom(graph.tree.root);
    graph.port.focus();
  };
  byId("show-help").onclick = () => byId("help").showModal();
  byId("widths").onchange = byId("compare").onchange = selectStacks;
  byId("search").oninput = search;
  graph.canvas.onmousemove = hover;
  graph.canvas.onmouseleave = () => hover(null);
  graph.canvas.onclick = event => {
    const frame = graph.frameAt(event);

    if (frame !== null)
      zoom(graph.cursor = frame);
  };
  graph.port.onscroll = () => graph.hovered === null ? graph.paint() : hover(null);
  graph.port.onfocus = () => {
    if (graph.cursor === null && graph.port.matches(":focus-visible"))
      moveCursor(graph.zoomed);
  };
  document.onkeydown = takeKey;
  new ResizeObserver(() => graph.layOut()).observe(graph.port);
}

function start() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");

  if (profile.run.command) {
    byId("title").textContent = byId("title").title = profile.run.command;
    document.title = `${profile.run.command} \u2013 flame graph`;
  }
  showNotes(byId("notes"), profile.run, profile.baseline && "This run");
  if (profile.baseline !== null)
    showNotes(byId("baseline-notes"), profile.baseline, `Baseline ${profile.baseline.command}`);
  prefersDark.onchange = () => setTheme(prefersDark.matches);
  setTheme(prefersDark.matches);
  selectStacks();
  graph.reveal(graph.trunkEnd(), 10);
  listen();
}

start();
