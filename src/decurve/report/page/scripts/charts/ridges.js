// The distribution of curvature, with one row for each step.

import { translucent } from "core/colour";
import { clamp, extent, fixed } from "core/numbers";
import { lineOf } from "figure/plot";

/** Each row's `shares` are those of the model and then of its controls, which `series` describes. */
export function ridges({ edges, rows, series, unit, rise }) {
  const x = [edges[0], ...edges.slice(1).map((edge, bin) => (edge + edges[bin]) / 2), edges.at(-1)];

  function traces({ step, shares, median }, place, theme) {
    const peak = extent(shares.flat())[1] || 1;
    // A control's line is left out where it would only lie on the floor.
    const height = (share, which) =>
      which && share < peak / 200 ? null : (rise * share) / peak - place;
    const named = (name) => ({ name, legendgroup: name, showlegend: place === 0 });
    const shapes = series.map(({ label, colour, line }, which) => ({
      ...named(label),
      x,
      y: [0, ...shares[which], 0].map((share) => height(share, which)),
      hoverinfo: "skip",
      ...(which
        ? { mode: "lines", line: lineOf({ colour, line }, theme, 1.2) }
        : { mode: "none", fill: "toself", fillcolor: translucent(theme.tint(colour), 0.55) }),
    }));
    const marker = { color: theme.ink, size: 8, symbol: "triangle-up" };
    return [
      ...shapes,
      {
        ...named("median"),
        x: [median],
        y: [-place],
        mode: "markers",
        marker,
        hovertemplate: `${unit} ${step}: median ${fixed(median, 3)}<extra></extra>`,
      },
    ];
  }

  const remarks = ({ remarks }, place, theme) =>
    remarks.map((text, side) => ({
      text,
      xref: "paper",
      x: side,
      y: 0.5 - place,
      showarrow: false,
      font: { size: 11 },
      bgcolor: translucent(theme.paper, 0.8),
    }));

  return {
    draw: (_width, theme) => ({
      data: rows.flatMap((row, place) => traces(row, place, theme)),
      layout: {
        xaxis: { title: { text: "curvature κ" }, range: [edges[0], edges.at(-1)], zeroline: true },
        yaxis: {
          title: { text: unit },
          visible: rows.length > 1,
          tickvals: rows.map((_, place) => -place),
          ticktext: rows.map(({ step }) => step),
        },
        annotations: rows
          .flatMap((row, place) => remarks(row, place, theme))
          .filter(({ text }) => text),
        height: clamp(140 + 60 * rows.length, 260, 660),
      },
    }),
    table: () =>
      rows.flatMap(({ step, shares }) =>
        shares[0].map((_, bin) => ({
          [unit]: step,
          from: edges[bin],
          to: edges[bin + 1],
          ...Object.fromEntries(
            series.map(({ label }, which) => [`share of ${label}`, shares[which][bin]]),
          ),
        })),
      ),
  };
}
