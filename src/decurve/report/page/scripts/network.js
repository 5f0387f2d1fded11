// The page of one network.

import { report } from "core/data";
import { byId, setOptions } from "core/dom";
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
import { choiceOf, fullName, graph, search } from "network/graph";

const MOST_SUGGESTED = 20;

function drawNetwork(state) {
  const choice = choiceOf(state);
  const { kind, node } = choice;
  for (const part of document.querySelectorAll("[data-kind]"))
    part.hidden = part.dataset.kind !== kind.name;
  for (const button of document.getElementsByName("kind"))
    button.checked = button.value === kind.name;
  show("map", report.isMatrix ? matrixFigure(choice) : mapFigure(choice, cameraOf(state)));
  show("nodes", node < 0 ? nodesFigure(kind) : neighboursFigure(choice));
  show("lowest-edges", lowestFigure(choice));
  show("plan", planFigure(choice));
  show("histogram", histogramFigure(kind, theme()));
  byId("find").value = node < 0 ? "" : fullName(node);
}

function suggest({ target }) {
  target.setCustomValidity("");
  const found = target.value.trim() ? search(target.value.trim()).slice(0, MOST_SUGGESTED) : [];
  setOptions(
    byId("names"),
    found.map((node) => [fullName(node), ""]),
    "",
  );
}

/** Choose the node that was typed, and bring it to the middle of a map that is zoomed in. */
function find({ target }) {
  const words = target.value.trim();
  if (!words) return go({ node: "" });
  const [node] = search(words);
  target.setCustomValidity(node === undefined ? "No node that is shown has such a name." : "");
  if (!target.reportValidity()) return;
  go({
    node: report.names[node],
    view: report.isMatrix
      ? ""
      : viewOf({ ...cameraOf(state()), x: graph.x[node], y: graph.y[node] }),
  });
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

Object.assign(byId("find"), {
  oninput: suggest,
  onchange: find,
  onsearch: (event) => event.target.value || find(event),
});
for (const button of document.getElementsByName("kind"))
  button.onchange = () => go({ kind: button.value });
byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(0.5);
byId("zoom-reset").onclick = () => go({ view: "", node: "" });
start(drawTheme, drawNetwork);
