// A histogram of curvatures, with each bar in the colour of its value.

import { css } from "core/colour";
import { brief, fixed, significant } from "core/numbers";
import { lineOf } from "figure/plot";

/**
 * `counts` has one more bin at each end, for what lies beyond `edges`.
 * `medians` are lines, each with a label, a colour, a line style and a value.
 */
export function histogram({ edges, counts, medians, scaleOf, noun, height = 240 }) {
  const inside = counts.slice(1, -1);
  const x = inside.map((_, bin) => (edges[bin] + edges[bin + 1]) / 2);
  const shown = medians.filter(({ value }) => Number.isFinite(value));
  const [below, above] = [counts[0], counts.at(-1)].map((count) =>
    count > 0 ? count.toLocaleString("en") : "",
  );

  function draw(_width, theme) {
    const scale = scaleOf(theme);
    const bars = {
      type: "bar",
      x,
      y: inside,
      width: edges[1] - edges[0],
      marker: {
        color: x.map((value) => css(scale(value))),
        line: { color: theme.line, width: 0.5 },
      },
      hovertext: inside.map(
        (count, bin) =>
          `${count.toLocaleString("en")} from ${brief(edges[bin])} to ${brief(edges[bin + 1])}`,
      ),
      hoverinfo: "text",
    };
    const line = ({ label, value, colour, line }) => ({
      type: "line",
      name: `${label} ${fixed(value)}`,
      showlegend: true,
      x0: value,
      x1: value,
      yref: "paper",
      y0: 0,
      y1: 1,
      line: lineOf({ colour, line }, theme),
    });
    const remark = (text, side) => ({
      text,
      xref: "paper",
      yref: "paper",
      x: side,
      y: 1,
      showarrow: false,
      font: { size: 11 },
    });
    const layout = {
      xaxis: { title: { text: "curvature κ" }, range: [edges[0], edges.at(-1)] },
      yaxis: { title: { text: `${noun}s` } },
      shapes: shown.map(line),
      annotations: [below && `← ${below} more`, above && `${above} more →`]
        .map(remark)
        .filter(({ text }) => text),
      height,
    };
    return { data: [bars], layout };
  }

  const bounds = [-Infinity, ...edges.map((edge) => significant(edge, 7)), Infinity];
  return {
    draw,
    table: () =>
      counts.map((count, bin) => ({ from: bounds[bin], to: bounds[bin + 1], [`${noun}s`]: count })),
  };
}
