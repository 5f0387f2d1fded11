// Curves on shared axes, with their 95% bands.

import { translucent } from "core/colour";
import { brief, extent, range } from "core/numbers";
import { clipped } from "core/text";
import { lineOf, plain } from "figure/plot";

const LONE_POINTS = {
  solid: "circle",
  dash: "circle-open",
  dashdot: "square-open",
  dot: "diamond-open",
};

/**
 * `ticks` name the positions of an axis of layers, and `now` marks one position.
 * With `isCurve`, x is no count of steps: the points only trace a shape, as in a ROC curve.
 */
export function lines({
  curves,
  legend,
  xLabel,
  yLabel,
  height,
  ticks = null,
  asinhTicks = [],
  isCurve = false,
  now = null,
  click = null,
}) {
  const bent = (value) => (asinhTicks.length && Number.isFinite(value) ? Math.asinh(value) : value);

  function draw(width, theme) {
    const xaxis = { title: { text: plain(xLabel) } };
    const yaxis = { title: { text: plain(yLabel) } };
    const [first, last] = extent(curves.flatMap((curve) => curve.x));
    if (ticks)
      Object.assign(xaxis, namedTicks(ticks, width), { range: [-0.5, ticks.length - 0.5] });
    else if (!isCurve && last - first < 6) xaxis.dtick = 1;
    if (asinhTicks.length) {
      Object.assign(yaxis, {
        tickvals: asinhTicks.map(bent),
        ticktext: asinhTicks.map((tick) => brief(tick)),
      });
      yaxis.title.text += " (asinh scale)";
    }
    const cursor = {
      type: "line",
      x0: now,
      x1: now,
      yref: "paper",
      y0: 0,
      y1: 1,
      layer: "below",
      line: { color: theme.line, width: 2 },
    };
    const data = [
      ...curves
        .filter((curve) => curve.shaded && curve.x.length > 1)
        .map((curve) => band(curve, bent, theme)),
      ...curves.map((curve) => trace(curve, bent, theme, !isCurve)),
      ...legend.map((entry) => key(entry, theme)),
    ];
    return {
      data,
      events: { click: click && (({ points }) => click(points[0].x)) },
      layout: {
        xaxis,
        yaxis,
        height,
        hovermode: isCurve ? "closest" : "x unified",
        shapes: now === null ? [] : [cursor],
      },
    };
  }

  const rowsOf = ({ run, role, x, y, band }) =>
    x.map((place, i) => ({
      ...(run && { run }),
      series: role,
      [xLabel]: ticks?.[place] ?? place,
      value: y[i],
      ...(band && { low: band[0][i], high: band[1][i] }),
    }));
  return { draw, table: () => curves.flatMap(rowsOf) };
}

function namedTicks(names, width) {
  const tickvals = range(names.length).filter(
    (place) => place % Math.ceil((names.length * 22) / (width - 60)) === 0,
  );
  return { tickvals, ticktext: tickvals.map((place) => plain(clipped(names[place], 20, true))) };
}

/** An entry of the legend. Among several runs it stands for a colour or a line style, not a curve. */
const key = (entry, theme) => ({
  x: [null],
  y: [null],
  mode: "lines",
  line: lineOf(entry, theme, 2),
  name: plain(clipped(entry.label, 40, true)),
  legendgroup: entry.label,
  showlegend: true,
});

function trace(curve, bent, theme, mayMark) {
  const { x, y, run, role, label, colour, line, marked, shaded, band } = curve;
  const lone = x.length === 1;
  const reach = (end) => [Math.abs(bent(band[end][0]) - bent(y[0]))];
  return {
    x,
    y: y.map(bent),
    name: plain(label),
    mode: marked && mayMark ? "lines+markers" : "lines",
    legendgroup: run || role,
    line: lineOf(curve, theme, line === "solid" ? 2.25 : 1.5),
    marker: lone ? { size: 9, symbol: LONE_POINTS[line] } : { size: line === "solid" ? 5.5 : 3.5 },
    text: y.map((value, i) => {
      const interval = Number.isFinite(band?.[0][i])
        ? ` (${brief(band[0][i])} to ${brief(band[1][i])})`
        : "";
      return Number.isFinite(value) ? brief(value) + interval : "";
    }),
    hovertemplate: "%{text}",
    ...(lone &&
      shaded &&
      Number.isFinite(band[0][0]) && {
        error_y: { arrayminus: reach(0), array: reach(1), color: theme.tint(colour) },
      }),
  };
}

function band({ x, run, role, colour, line, band: [low, high] }, bent, theme) {
  const known = range(x.length).filter((i) => Number.isFinite(low[i]));
  const back = known.toReversed();
  return {
    x: [...known, ...back].map((i) => x[i]),
    y: [...known.map((i) => low[i]), ...back.map((i) => high[i])].map(bent),
    legendgroup: run || role,
    mode: "none",
    fill: "toself",
    fillcolor: translucent(theme.tint(colour), line === "solid" ? 0.18 : 0.1),
    hoverinfo: "skip",
  };
}
