// One head over the recorded steps: its median beside both controls, and a strip of its maps.

import { lines } from "charts/lines";
import { report } from "core/data";
import { html, svg } from "core/dom";
import { clamp, range, significant } from "core/numbers";
import { row, unpack } from "core/packed";
import { go, link } from "core/state";
import { drawing, label } from "core/text";
import { closeupOf } from "explorer/closeup";
import { heading } from "explorer/view";

const [MOST_STILLS, GAP, TITLE] = [8, 8, 24];

/** The runs of positions that have one rule of recording. No line may join two of them. */
export function stretches(rules) {
  const starts = range(rules.length).filter((place) => rules[place] !== rules[place - 1]);
  return starts.map((start, which) =>
    range((starts[which + 1] ?? rules.length) - start).map((place) => start + place),
  );
}

export async function courseFigure(view) {
  const { run, frame } = view;
  const { trends, heads } = run.layers[view.layer];
  if (!trends) return null;
  const { values, all } = await unpack(trends);
  const own = row((view.withSinks && all) || values, heads.indexOf(view.head), heads.length);
  // A layer whose weights the graph fixes has no controls.
  const shown = report.series.filter((_, which) => row(own, 3 * which, 9).some(Number.isFinite));
  const curves = shown.flatMap((series, which) =>
    stretches(run.rules).map((places) => {
      const [y, ...band] = range(3).map((part) =>
        places.map((place) => significant(row(own, 3 * which + part, 9)[place], 7)),
      );
      return {
        ...series,
        role: series.label,
        x: places.map((place) => run.steps[place]),
        y,
        band,
        shaded: true,
        marked: run.steps.length <= 30,
      };
    }),
  );
  const axes = { xLabel: run.unit, yLabel: "median curvature κ", height: 240 };
  return {
    ...heading(view, { withStep: false, withGraph: false }),
    ...lines({
      curves,
      legend: shown,
      ...axes,
      now: frame.step,
      click: (step) => go({ step }, { replace: true }),
    }),
    title: "This head over training",
    caption: run.graphs.length > 1 ? `The mean over all ${run.noun}s, with its 95% interval.` : "",
  };
}

export async function filmFigure(view) {
  const { frames, run } = view;
  const count = Math.min(frames.length, MOST_STILLS);
  if (count < 2) return null;
  const shown = range(count).map(
    (still) => frames[Math.round((still * (frames.length - 1)) / (count - 1))],
  );
  const closeups = await Promise.all(shown.map((frame) => closeupOf(view, frame)));
  const { weightScale, kappaScale } = closeups.at(-1);

  function draw(width, theme) {
    const columns = Math.min(count, width < 560 ? 4 : MOST_STILLS);
    const side = clamp((width - 2 - GAP * (columns - 1)) / columns, 40, 150);
    const tall = TITLE + 2 * side + 4 + GAP;
    const still = (frame, place) => {
      const isNow = frame === view.frame;
      const picture = (values, scale, y) => [
        svg("image", {
          href: bitmap(values, scale),
          y,
          width: side,
          height: side,
          style: "image-rendering: pixelated",
        }),
        svg("rect", {
          y,
          width: side,
          height: side,
          fill: "none",
          stroke: isNow ? theme.ink : theme.rule,
        }),
      ];
      const parts = [
        label(`${run.unit} ${frame.step}`, side / 2, TITLE / 2, isNow ? theme.ink : theme.muted, {
          "font-weight": isNow ? 600 : null,
        }),
        picture(closeups[place].weights, weightScale(theme), TITLE),
        picture(closeups[place].kappa, kappaScale(theme), TITLE + side + 4),
      ];
      const transform = `translate(${1 + (side + GAP) * (place % columns)} ${tall * Math.floor(place / columns)})`;
      return svg(
        "a",
        { href: link({ step: frame.step }), "data-key": `step ${frame.step}` },
        svg("g", { transform }, parts),
      );
    };
    return drawing(
      2 + (side + GAP) * columns - GAP,
      tall * Math.ceil(count / columns),
      {},
      shown.map(still),
    );
  }

  const rowsOf = ({ scene: { mapped }, weights, kappa }, place) =>
    weights.map((weight, cell) => ({
      [run.unit]: shown[place].step,
      receiver: mapped[Math.floor(cell / mapped.length)],
      sender: mapped[cell % mapped.length],
      weight,
      curvature: kappa[cell],
    }));
  return {
    ...heading(view, { withStep: false }),
    title: `Weights and curvature, ${run.unit} by ${run.unit}`,
    caption: "Rows are receivers, and columns are senders.",
    draw,
    bars: (theme) => [
      {
        label: "weight",
        scale: weightScale(theme),
        values: closeups.flatMap(({ weights }) => weights),
      },
      { label: "κ", scale: kappaScale(theme), values: closeups.flatMap(({ kappa }) => kappa) },
    ],
    table: () => closeups.flatMap(rowsOf),
  };
}

/** The address of a square picture with one pixel for each value. */
function bitmap(values, scale) {
  const n = Math.sqrt(values.length);
  const pixels = new ImageData(n, n);
  for (const [cell, value] of values.entries())
    if (!Number.isNaN(value)) pixels.data.set([...scale(value), 255], 4 * cell);
  const canvas = html("canvas", { width: n, height: n });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(pixels, 0, 0);
  return canvas.toDataURL();
}
