// Charts, which Plotly draws with their legends. One is drawn only when the reader comes near it.

import { css } from "core/colour";
import { range } from "core/numbers";
import { FONT, widthOf } from "core/text";

const CONFIG = { displayModeBar: false, doubleClick: "reset", showTips: false };
const [SLICES, LEGEND_ROW, LEGEND_KEY] = [48, 20, 50];
const DASHES = { solid: "solid", dash: "6px,4px", dashdot: "7px,3px,2px,3px", dot: "2px,3px" };
// A finger scrolls the page, and a mouse zooms into a chart.
export const hasMouse = matchMedia("(pointer: fine)").matches;
const waiting = new Map();
const near = new Set();

const approaching = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      near[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) flush(target);
    }
  },
  { rootMargin: "300px" },
);

addEventListener("beforeprint", () => [...waiting.keys()].forEach(flush));

/** Plotly reads tags in its labels, and users' names must stay as they are. */
export const plain = (text) =>
  String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The line of a series that has a `colour` and a `line` style. */
export const lineOf = ({ colour, line }, theme, width = 1.5) => ({
  color: theme.tint(colour),
  dash: DASHES[line],
  width,
});

/** A scale of `core/colour` for Plotly, which is given each value's place on it, from 0 to 1. */
export const colorscaleOf = (scale) =>
  range(SLICES + 1).map((slice) => [slice / SLICES, css(scale(scale.valueAt(slice / SLICES)))]);

/**
 * Draw a chart into `body`. Its height is taken at once, so that the page never jumps. Traces and
 * shapes with `showlegend` are named below it, and `events` listen to Plotly's, such as `click`.
 * Until it is drawn, `body` has the class `undrawn`, and may still hold the chart before it.
 */
export function plot(body, { data, layout, config = {}, events = {} }, width, theme, description) {
  const named = [...data, ...(layout.shapes ?? [])].filter(({ showlegend }) => showlegend);
  const widths = named.map(({ name }) => widthOf(name) + LEGEND_KEY);
  const isOneRow = widths.reduce((sum, each) => sum + each, 0) < 0.9 * width;
  const inARow = isOneRow ? Infinity : Math.max(Math.floor(width / Math.max(...widths)), 1);
  const rows = named.length && Math.max(Math.ceil(named.length / inARow), 1);
  const height = layout.height + LEGEND_ROW * rows;
  if (!body.data) body.replaceChildren();
  body.style.height = `${height}px`;
  Object.assign(body, { role: "img", ariaLabel: description });
  body.classList.add("undrawn");
  waiting.set(body, async () => {
    const whole = { ...layout, width, height, showlegend: rows > 0, template: template(theme) };
    const traces = data.map((trace) => ({ showlegend: false, ...trace }));
    await Plotly.react(body, traces, whole, { ...CONFIG, ...config });
    for (const name of ["click", "relayout"]) {
      body.removeAllListeners?.(`plotly_${name}`);
      if (events[name]) body.on(`plotly_${name}`, events[name]);
    }
    body.classList.toggle("undrawn", waiting.has(body));
  });
  approaching.observe(body);
  if (near.has(body)) flush(body);
}

/** Undo `plot`, before `body` takes something else. */
export function unplot(body) {
  waiting.delete(body);
  body.classList.remove("undrawn");
  if (body.data) Plotly.purge(body);
  Object.assign(body, { role: null, ariaLabel: null }).style.height = "";
}

/** Draw what is waiting to be drawn into `body`. */
export function flush(body) {
  const draw = waiting.get(body);
  waiting.delete(body);
  return draw?.();
}

/** The chart in `body` as an SVG element that stands alone. */
export async function plottedSvg(body) {
  await flush(body);
  const text = await Plotly.toImage(body, {
    format: "svg",
    imageDataOnly: true,
    width: null,
    height: null,
  });
  return new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
}

function template({ paper, rule, line, muted, ink }) {
  const axis = {
    automargin: true,
    fixedrange: !hasMouse,
    exponentformat: "power",
    minexponent: 4,
    ticklabeloverflow: "allow",
    gridcolor: rule,
    linecolor: line,
    zeroline: false,
    zerolinecolor: line,
    title: { standoff: 8, font: { size: 12 } },
  };
  return {
    layout: {
      font: { family: FONT, size: 12, color: muted },
      paper_bgcolor: paper,
      plot_bgcolor: paper,
      dragmode: hasMouse && "zoom",
      legend: {
        orientation: "h",
        x: 0.5,
        xanchor: "center",
        yref: "container",
        y: 0,
        tracegroupgap: 0,
      },
      margin: { l: 8, r: 10, t: 8, b: 8 },
      xaxis: {
        ...axis,
        showline: true,
        showgrid: false,
        spikecolor: line,
        spikethickness: -2,
        spikedash: "solid",
      },
      yaxis: { ...axis, ticklabelstandoff: 5 },
      hoverlabel: { bgcolor: paper, bordercolor: line, font: { color: ink }, namelength: -1 },
    },
  };
}
