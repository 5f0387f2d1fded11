// The lowest pairs of a head as arcs over a drawing, from the sender to the receiver.
//
// A route is an arc's path `d`, the `middle` where its rank stands, its `end`, and the point
// `before` that end, which gives its arrow a direction.

import { svg } from "core/dom";
import { least } from "core/numbers";
import { label } from "core/text";

const BOWS = [0.25, -0.25, 0.5, -0.5, 0.8, -0.8];
const BADGE = 7.5;

/** The lines, and the badges with their ranks. `routeOf(pair)` gives nothing if an end is not drawn. */
export function arcs({ pairs, chosen, isMutual, taken }, routeOf, theme) {
  // A drawing of what one node takes is not about curvature.
  if (taken) return { lines: [], badges: [] };
  const routed = pairs.map((pair) => ({ pair, route: routeOf(pair) })).filter(({ route }) => route);
  // The chosen one comes last, and so lies on top.
  routed.sort((a, b) => Number(a.pair === chosen) - Number(b.pair === chosen));
  const colourOf = (pair) => (pair === chosen ? theme.ink : theme.muted);

  const line = ({ pair, route: { d, before, end } }) => {
    const width = pair === chosen ? 2 : 1;
    const turn = (Math.atan2(end[1] - before[1], end[0] - before[0]) * 180) / Math.PI;
    return svg(
      "g",
      { class: "arc", fill: "none", "pointer-events": "none" },
      svg("path", { d, stroke: theme.paper, "stroke-width": width + 2, opacity: 0.6 }),
      svg("path", { d, stroke: colourOf(pair), "stroke-width": width }),
      !isMutual &&
        svg("path", {
          d: "M0 0l-7 3.2v-6.4z",
          fill: colourOf(pair),
          transform: `translate(${end}) rotate(${turn})`,
        }),
    );
  };
  const badge = ({ pair, route: { middle } }) => {
    const [fill, ink] = pair === chosen ? [theme.ink, theme.paper] : [theme.paper, theme.muted];
    return svg(
      "g",
      { transform: `translate(${middle})`, "pointer-events": "none" },
      svg("circle", { r: BADGE, fill, stroke: colourOf(pair) }),
      label(pair.rank, 0, 0, ink, { "font-size": 10, "font-weight": 600 }),
    );
  };
  return { lines: routed.map(line), badges: routed.map(badge) };
}

/**
 * A function that gives a route between the rims of two discs. It bows each route so that its rank
 * stays within the drawing, and covers neither the points `taken` nor an earlier rank.
 */
export function discRouter(radius, [width, height], taken = []) {
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const crowding = (point) => {
    const [x, y] = point;
    const outside = 2 * BADGE - Math.min(x, y, width - x, height - y);
    return Math.max(0, outside, ...taken.map((other) => radius + 2 * BADGE - apart(other, point)));
  };
  return (from, to) => {
    const [[x1, y1], [x2, y2]] = [from, to];
    const aside = (share) => [(x1 + x2) / 2 + share * (y1 - y2), (y1 + y2) / 2 + share * (x2 - x1)];
    const bend = aside(least(BOWS, (bow) => crowding(aside(bow / 2))));
    const rim = (centre) =>
      centre.map(
        (value, axis) => value + (radius * (bend[axis] - value)) / (apart(bend, centre) || 1),
      );
    const [start, end] = [rim(from), rim(to)];
    const middle = [0, 1].map((axis) => (start[axis] + 2 * bend[axis] + end[axis]) / 4);
    taken.push(middle);
    return { d: `M${start}Q${bend} ${end}`, middle, before: bend, end };
  };
}
