// The sections that follow the chosen head: everything in them is drawn from the state.

import { byId } from "core/dom";
import { closeupOf, nodesAtWork } from "explorer/closeup";
import { drawControls, measureToolbar } from "explorer/controls";
import { courseFigure, filmFigure } from "explorer/course";
import {
  curvatureFigure,
  histogramFigure,
  pairsFigure,
  sceneFigure,
  weightsFigure,
  workFigure,
} from "explorer/figures";
import { lowestFigure } from "explorer/lowest";
import { viewsOf } from "explorer/view";
import { show } from "figure/frame";

const PANELS = {
  scene: sceneFigure,
  pairs: pairsFigure,
  work: workFigure,
  weights: weightsFigure,
  curvature: curvatureFigure,
};
const KINDS = { curc: "CURC", ollivier: "Ollivier’s curvature" };

let latest;

export async function drawExplorer(state) {
  const [view, beside] = viewsOf(state);
  latest = view;
  drawControls(view, beside);
  byId("explorer").ariaBusy = "true";
  const [closeup, second, course, film] = await Promise.all([
    closeupOf(view),
    beside && closeupOf(beside),
    courseFigure(view),
    filmFigure(view),
  ]);
  // Unpacking takes a moment, in which the state may have changed again.
  if (view !== latest) return;

  byId("second").hidden = !beside;
  for (const [id, figureOf] of Object.entries(PANELS)) {
    show(id, figureOf(view, closeup));
    if (beside) show(`second-${id}`, figureOf(beside, second));
  }
  show("course", course);
  show("histogram", histogramFigure(view, closeup));
  show("film", film);
  show("lowest-pairs", lowestFigure(view, state.sort));
  byId("traits").textContent = traits(view, closeup);
  measureToolbar();
  byId("explorer").ariaBusy = "false";
}

/** How this head was measured, and how many nodes use it. */
function traits({ frame, run }, closeup) {
  const [node, nodes] = run.nodeNouns;
  const count = nodesAtWork(closeup).length;
  const use = closeup.isIdle
    ? `idle: no ${node} uses it`
    : `at work at ${count} ${count === 1 ? node : nodes}`;
  const words = [
    KINDS[frame.kind] ?? frame.kind,
    closeup.sinks.size && use,
    frame.isSampled && "sampled",
  ];
  return words.filter(Boolean).join(" · ");
}
