// A square matrix as a heat map, with numbered frames around chosen cells.

import { clamp, extent, range } from "core/numbers";
import { clipped, widthOf } from "core/text";
import { colorscaleOf, plain } from "figure/plot";

const [PIXELS_A_TICK, SMALLEST_NUMBERED, LEADER] = [14, 18, 22];

/**
 * `values` is flat, row after row, with NaN for no value. `names` and `ticks` are the long and the
 * short names of the rows, and so of the columns. `marks` are {row, column, isChosen},
 * and may have a `rank` to write on them.
 */
export function matrix({
  values,
  names,
  ticks,
  rowTitle,
  columnTitle,
  joiner,
  quantity,
  scaleOf,
  marks,
  click,
  largest = 420,
}) {
  const n = names.length;
  const places = range(n);

  function draw(width, theme) {
    const short = ticks.map((tick) => clipped(tick, width < 420 ? 9 : 14));
    const margin = 32 + extent(short.map((tick) => widthOf(tick, 11)))[1];
    const side = Math.min(width - margin - 4, largest);
    const tickvals = places.filter((place) => place % Math.ceil((n * PIXELS_A_TICK) / side) === 0);
    const axis = (title) => ({
      title: { text: title, standoff: 4 },
      tickvals,
      ticktext: tickvals.map((place) => plain(short[place])),
      tickfont: { size: 11 },
      automargin: false,
      showgrid: false,
      showline: true,
      mirror: true,
      linecolor: theme.rule,
      ticklabelstandoff: 3,
    });
    const [escaped, scale] = [names.map(plain), scaleOf(theme)];
    const rows = places.map((row) => values.slice(row * n, (row + 1) * n));
    const heatmap = {
      type: "heatmap",
      z: rows.map((row) => row.map((value) => clamp(scale.placeOf(value), 0, 1))),
      customdata: rows,
      text: places.map((row) => escaped.map((name) => `${escaped[row]} ${joiner} ${name}`)),
      hovertemplate: "%{text}: %{customdata:.4~g}<extra></extra>",
      colorscale: colorscaleOf(scale),
      zmin: 0,
      zmax: 1,
      showscale: false,
      hoverongaps: false,
    };
    const frames = (color, grown) => ({
      x: marks.map(({ column }) => column),
      y: marks.map(({ row }) => row),
      mode: "markers",
      hoverinfo: "skip",
      cliponaxis: false,
      marker: {
        symbol: "square-open",
        color,
        size: Math.max(side / n + grown, 9 + grown),
        line: { width: marks.map(({ isChosen }) => (isChosen ? 2.5 : 1.25)) },
      },
    });
    // A small cell has no room for its rank. Each rank then has a side of its own, so none is hidden.
    const isOutside = side / n < SMALLEST_NUMBERED;
    const rankOf = ({ row, column, rank, isChosen }) => ({
      x: column,
      y: row,
      text: String(rank),
      font: { size: 10, weight: 600, color: isChosen ? theme.paper : theme.ink },
      bgcolor: isChosen ? theme.ink : theme.paper,
      borderpad: 1,
      showarrow: isOutside,
      arrowhead: 0,
      arrowwidth: 1,
      arrowcolor: theme.ink,
      standoff: 5,
      ax: LEADER * Math.abs(Math.cos(0.6 * (rank - 3))) * (column < n / 2 ? 1 : -1),
      ay: LEADER * Math.sin(0.6 * (rank - 3)),
    });
    const spare = (width - side - margin) / 2;
    const layout = {
      xaxis: { ...axis(columnTitle), range: [-0.5, n - 0.5], tickangle: -90 },
      yaxis: { ...axis(rowTitle), range: [n - 0.5, -0.5] },
      margin: { l: margin + spare, r: spare, t: 6, b: margin },
      annotations: marks.filter(({ rank }) => rank).map(rankOf),
      height: side + margin + 6,
    };
    return {
      data: [heatmap, frames(theme.paper, -2), frames(theme.ink, 2)],
      layout,
      events: { click: ({ points: [{ x, y }] }) => click(y, x) },
    };
  }

  return { draw, bars: (theme) => [{ label: quantity, scale: scaleOf(theme), values }] };
}
