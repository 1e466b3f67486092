/*
 * The page. A step of the user's changes the state (actions.js, state.js), the
 * state gives a view (view.js), and every part is drawn from the view.
 */
import { Actions } from "./actions.js";
import { Controls } from "./controls.js";
import { Details } from "./details.js";
import { byId, element, keepFocus, makeDivider } from "./dom.js";
import { Graph } from "./graph.js";
import { drawHeader } from "./header.js";
import { listenToKeys } from "./keys.js";
import { Profile } from "./profile.js";
import { Store } from "./state.js";
import { Table } from "./table.js";
import { TimelinePane } from "./timeline.js";
import { viewsOf } from "./view.js";

/** @param {Profile} profile */
function startPage(profile) {
  const actions = new Actions(new Store(draw), viewsOf(profile));
  const graph = new Graph(actions), table = new Table(actions);
  const timeline = profile.timeline && new TimelinePane(actions, profile.timeline);
  /* The graph comes last, since it takes the room that the others leave. */
  const parts = [new Controls(actions), table, new Details(actions), timeline, graph];

  function draw() {
    const { view } = actions;

    keepFocus(() => parts.forEach(part => part?.draw(view)));
  }

  drawHeader(profile);
  draw();
  listenToKeys(actions, graph, table, timeline);
  makeDivider(byId("upper-divider"), byId("timeline"), 1);
  makeDivider(byId("lower-divider"), byId("lower"), -1);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

try {
  startPage(await Profile.load(JSON.parse(byId("profile").textContent), JSON.parse(byId("data").textContent)));
} catch (error) {
  byId("warnings").append(element("p", "", `The profile cannot be shown: the file is damaged, or the browser is from before 2023 (${error}).`));
  throw error;
} finally {
  document.body.removeAttribute("aria-busy");
}
