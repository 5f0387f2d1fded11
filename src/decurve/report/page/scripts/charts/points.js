// A scatter plot, with a colour for each group. One without labels for its axes has none.

import { brief, extent } from "core/numbers";
import { clipped } from "core/text";
import { plain } from "figure/plot";

const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];
const symbolOf = (place) => SYMBOLS[place % SYMBOLS.length];

/** `diagonal` is the name of the line on which x = y, if that is to be drawn. */
export function points({ groups, xLabel, yLabel, diagonal }) {
  const trace = ({ label, colour, x, y, names }, place, theme) => ({
    x,
    y,
    name: plain(clipped(String(label), 30)),
    showlegend: true,
    mode: "markers",
    marker: { color: theme.tint(colour), symbol: symbolOf(place), size: 6, opacity: 0.65 },
    text: x.map((_, i) =>
      names ? `${plain(clipped(names[i], 48))}<br>${brief(x[i])}, ${brief(y[i])}` : plain(label),
    ),
    hoverinfo: "text",
  });

  function draw(_width, theme) {
    const data = groups.map((group, place) => trace(group, place, theme));
    const [xaxis, yaxis] = [xLabel, yLabel].map((text) => ({
      title: { text: plain(clipped(text ?? "", 40, true)) },
      visible: Boolean(text),
    }));
    if (diagonal) {
      const ends = extent(groups.flatMap(({ x, y }) => [...x, ...y]));
      data.unshift({
        x: ends,
        y: ends,
        name: diagonal,
        showlegend: true,
        mode: "lines",
        line: { color: theme.muted, width: 1, dash: "dash" },
        hoverinfo: "skip",
      });
    }
    return { data, layout: { xaxis, yaxis, height: 290, hovermode: "closest" } };
  }

  return {
    draw,
    table: () =>
      groups.flatMap(({ label, x, y, names }) =>
        x.map((_, i) => ({
          ...(names && { name: names[i] }),
          label,
          [xLabel ?? "x"]: x[i],
          [yLabel ?? "y"]: y[i],
        })),
      ),
  };
}
