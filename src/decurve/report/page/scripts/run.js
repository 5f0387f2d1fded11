// The page of one run or of several.

import { heads } from "charts/heads";
import { lines } from "charts/lines";
import { points } from "charts/points";
import { ridges } from "charts/ridges";
import { report } from "core/data";
import { start } from "core/state";
import { sentences } from "core/text";
import { drawTheme } from "core/theme";
import { connectControls } from "explorer/controls";
import { drawExplorer } from "explorer/section";
import { viewsOf } from "explorer/view";
import { show } from "figure/frame";

const CHARTS = { heads, lines, points, ridges };
const hasTrace = report.runs.length > 0;

function drawFigures(state) {
  const [view] = hasTrace ? viewsOf(state) : [];
  for (const [id, own] of Object.entries(report.figures)) {
    const figure = (view?.withSinks && own.withSinks) || own;
    const chart = CHARTS[figure.kind](figure.data, view);
    const source = figure.about || report.name;
    show(id, {
      ...chart,
      title: figure.title,
      caption: sentences(figure.caption, chart.remark),
      // On the page of one run, only a saved figure needs to say whose it is.
      about: report.isComparison ? figure.about : "",
      view: figure.view,
      source,
      name: source,
    });
  }
}

if (hasTrace) connectControls();
start(drawTheme, drawFigures, ...(hasTrace ? [drawExplorer] : []));
