// A molecule, or any other graph with edges.

import { svg } from "core/dom";
import { clamp, extent, least, range } from "core/numbers";
import { clipped, drawing, label } from "core/text";
import { arcs, discRouter } from "explorer/arcs";
import { painter } from "explorer/paint";

const [MARGIN, LONGEST_BOND, SMALLEST_LABELLED] = [36, 66, 8];

export function drawMolecule(closeup, width, theme) {
  const { nodes, edges, places, lines: bondLines } = closeup.scene;
  const { toPixels, bond, height } = placed(places, width);
  const points = places.map(toPixels);
  const radius = clamp(0.29 * bond, 3, 17);
  const paint = painter(closeup, theme);

  const atom = (node, place) => {
    const { group, look, ink, tip } = paint(place);
    const name = closeup.labelOf(node) || String(node);
    const fitsInside = name.length <= 4;
    const angle = freeAngle(points, edges, place);
    const beside = [(radius + 9) * Math.cos(angle), (radius + 8) * Math.sin(angle)];
    const words = [
      fitsInside &&
        label(name.replace(/(?<=[A-Za-z\d])-$/, "−"), 0, 0, ink, {
          "font-size": Math.min(name.length < 3 ? 1.05 * radius : 0.72 * radius, 15),
        }),
      name !== String(node) &&
        label(fitsInside ? node : clipped(name, 16), ...beside, theme.muted, { "font-size": 10.5 }),
    ];
    const disc = svg("circle", { r: radius, stroke: theme.line, "stroke-width": 0.75, ...look });
    return svg(
      "g",
      { ...group, transform: `translate(${points[place]})` },
      tip,
      disc,
      radius >= SMALLEST_LABELLED && words,
    );
  };
  const between = discRouter(radius + 1, [width, height], [...points]);
  const route = ({ x, y }) =>
    nodes.includes(x) &&
    nodes.includes(y) &&
    between(points[nodes.indexOf(y)], points[nodes.indexOf(x)]);
  const { lines, badges } = arcs(closeup, route, theme);
  const bonds = [0, 1].map((isDashed) =>
    svg("path", {
      class: isDashed ? "aromatic" : "bonds",
      d: bondLines
        .filter((line) => line[4] === isDashed)
        .map(([x1, y1, x2, y2]) => `M${toPixels([x1, y1])}L${toPixels([x2, y2])}`)
        .join(""),
      stroke: theme.line,
      "stroke-width": radius > 6 ? 2 : 1,
      "stroke-dasharray": isDashed ? "4 3" : null,
    }),
  );
  return drawing(width, height, {}, bonds, nodes.map(atom), lines, badges);
}

/** How to turn the places into pixels. They come lying flat, and stand upright where that makes them larger. */
function placed(places, width) {
  const layouts = [false, true].map((isUpright) => {
    const turn = ([x, y]) => (isUpright ? [y, x] : [x, y]);
    const [turned, tallest] = [places.map(turn), isUpright ? (width < 500 ? 520 : 0) : 340];
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      extent(turned.map((place) => place[axis])),
    );
    const fitting = (room, span) => (room - 2 * MARGIN) / Math.max(span, 0.01);
    const bond = Math.min(
      fitting(width, right - left),
      fitting(places.length > 60 ? 1.6 * tallest : tallest, bottom - top),
      LONGEST_BOND,
    );
    const height = Math.max(bond * (bottom - top) + 2 * MARGIN, 260);
    const toPixels = (place) => [
      width / 2 + bond * (turn(place)[0] - (left + right) / 2),
      height / 2 + bond * (turn(place)[1] - (top + bottom) / 2),
    ];
    return { toPixels, bond, height };
  });
  return layouts[1].bond > 1.15 * layouts[0].bond ? layouts[1] : layouts[0];
}

/** The direction from a node that lies farthest from its edges, where its number can stand. */
function freeAngle(points, edges, place) {
  const others = edges
    .filter(([x, y]) => x === place || y === place)
    .map(([x, y]) => points[x + y - place]);
  const taken = others.map(([x, y]) => Math.atan2(y - points[place][1], x - points[place][0]));
  const crowding = (angle) => Math.max(...taken.map((other) => Math.cos(angle - other)));
  return least(
    range(16).map((turn) => (turn * Math.PI) / 8),
    crowding,
  );
}
