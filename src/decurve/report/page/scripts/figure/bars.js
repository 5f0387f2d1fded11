// A figure's colour bars, as a chart for Plotly that holds nothing else.
//
// A bar is {label, scale, values}. An end is marked where some of the values lie past it.

import { brief, extent, range, significant } from "core/numbers";
import { widthOf } from "core/text";
import { colorscaleOf } from "figure/plot";

const [LONGEST, HEIGHT] = [300, 46];

export function colourBars(bars, width, theme) {
  const room = width / bars.length;
  const length = Math.min(
    LONGEST,
    room - 2 * Math.max(...bars.map(({ label }) => widthOf(label) + 14), 40),
  );
  const middleOf = (place) => (place + 0.5) / bars.length;
  const title = ({ label }, place) => ({
    text: label,
    font: { color: theme.ink },
    showarrow: false,
    xref: "paper",
    x: middleOf(place),
    xanchor: "right",
    xshift: -length / 2 - 6,
    yref: "paper",
    y: 1,
    yshift: -1,
  });
  const trace = ({ scale, values }, place) => {
    const ticks = ticksOf(scale, values, length);
    const colorbar = {
      orientation: "h",
      lenmode: "pixels",
      len: length + 20,
      thickness: 10,
      outlinewidth: 0,
      xref: "container",
      x: middleOf(place),
      yref: "container",
      y: 1,
      yanchor: "top",
      ypad: 6,
      ticks: "outside",
      ticklen: 3,
      tickcolor: theme.muted,
      tickangle: 0,
      ticklabeloverflow: "allow",
      tickvals: ticks.map((tick) => tick.place),
      ticktext: ticks.map((tick) => tick.text),
    };
    const colorscale = colorscaleOf(scale);
    return { x: [null], y: [null], marker: { color: [0], cmin: 0, cmax: 1, colorscale, colorbar } };
  };
  const [hidden, margin] = [{ visible: false }, { l: 0, r: 0, t: 0, b: 0, autoexpand: false }];
  const layout = { height: HEIGHT, xaxis: hidden, yaxis: hidden, margin, dragmode: false };
  return {
    data: bars.map(trace),
    layout: { ...layout, annotations: bars.filter(({ label }) => label).map(title) },
  };
}

/** The two ends, zero, the powers of ten and the middle, as far as they have room on a bar of this length. */
function ticksOf({ ends: [low, high], placeOf, valueAt }, values, length) {
  const [least, most] = extent(values);
  const slack = (end) => Math.abs(end) / 500 + 1e-9;
  const powers = range(40).flatMap((power) => [-(10 ** power), 10 ** power]);
  const middle = significant(valueAt(0.5), 2);
  const inner = [0, ...powers, middle].filter((tick) => low < tick && tick < high);
  const candidates = [
    { place: 0, text: `${least < low - slack(low) ? "≤ " : ""}${brief(low, 2)}` },
    { place: 1, text: `${most > high + slack(high) ? "≥ " : ""}${brief(high, 2)}` },
    ...inner.map((tick) => ({ place: placeOf(tick), text: brief(tick) })),
  ];
  const areApart = (a, b) =>
    Math.abs(a.place - b.place) * length > (widthOf(a.text) + widthOf(b.text)) / 2 + 8;
  const ticks = [];
  for (const tick of candidates)
    if (ticks.every((other) => areApart(tick, other))) ticks.push(tick);
  return ticks;
}
