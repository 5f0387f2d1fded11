// The page of one network.

import { report } from "core/data";
import { all, byId } from "core/dom";
import { returnTo, shareInView } from "core/place";
import { connectSearch } from "core/search";
import { go, start, state } from "core/state";
import { drawTheme, theme } from "core/theme";
import { show } from "figure/frame";
import { cameraOf, moveTo, viewOf } from "network/camera";
import {
  histogramFigure,
  lowestFigure,
  mapFigure,
  matrixFigure,
  neighboursFigure,
  nodesFigure,
  planFigure,
} from "network/figures";
import { choiceOf, degrees, fullName, graph, nodes } from "network/graph";

const KEY_STRIDE = 0.1;
// How far each key moves the map to the right and up, and by what factor it zooms.
const KEYS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
  "+": [0, 0, 2],
  "=": [0, 0, 2],
  "-": [0, 0, 0.5],
};

function drawNetwork(state) {
  const choice = choiceOf(state);
  const { kind, node } = choice;
  for (const part of all("[data-kind]")) part.hidden = part.dataset.kind !== kind.name;
  for (const button of all("[name=kind]")) button.checked = button.value === kind.name;
  show("map", report.isMatrix ? matrixFigure(choice) : mapFigure(choice, cameraOf(state)));
  show("nodes", node < 0 ? nodesFigure(kind) : neighboursFigure(choice));
  show("lowest-edges", lowestFigure(choice));
  show("plan", planFigure(choice));
  show("histogram", histogramFigure(kind, theme()));
}

/** Among equal matches, the best connected come first. */
const searched = nodes
  .toSorted((a, b) => degrees[b] - degrees[a])
  .map((node) => ({
    node,
    names: [report.names[node], report.labels?.[node] ?? "", fullName(node)],
    text: fullName(node),
  }));

/** Choose a node, and bring it to the middle of a map that is zoomed in. */
async function chooseNode({ node }) {
  const camera = cameraOf(state());
  const isZoomed = !report.isMatrix && camera.zoom > 1;
  const view = isZoomed ? viewOf({ ...camera, x: graph.x[node], y: graph.y[node] }) : "";
  await go({ node: report.names[node], view });
  if (shareInView(byId("map")) < 0.6) returnTo({ at: "network" });
}

/** Zoom toward the chosen node, if there is one. */
function zoomBy(factor) {
  const [camera, { node }] = [cameraOf(state()), choiceOf(state())];
  moveTo({
    ...camera,
    ...(node >= 0 && camera.zoom === 1 && { x: graph.x[node], y: graph.y[node] }),
    zoom: factor * camera.zoom,
  });
}

function moveByKey(event) {
  const [right, up, factor = 1] = KEYS[event.key] ?? [];
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (right === undefined || !isPlain || event.target !== event.currentTarget) return;
  event.preventDefault();
  const { x, y, zoom } = cameraOf(state());
  moveTo({
    x: x + (right * KEY_STRIDE) / zoom,
    y: y + (up * KEY_STRIDE) / zoom,
    zoom: factor * zoom,
  });
}

/** Plotly would zoom at every turn of the wheel, and the page could not be scrolled past the map. */
const keepWheel = (event) => event.ctrlKey || event.metaKey || event.stopPropagation();

if (!report.isMatrix) {
  byId("map").onkeydown = moveByKey;
  byId("map").addEventListener("wheel", keepWheel, { capture: true, passive: true });
}
connectSearch(() => searched, chooseNode);
for (const button of all("[name=kind]")) button.onchange = () => go({ kind: button.value });
byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(0.5);
byId("zoom-reset").onclick = () => go({ view: "", node: "" });
start(drawTheme, drawNetwork);
