// The network as a map: edges in the colour of their curvature, and as many names as fit.
// Plotly pans and zooms it, and finds the node under the pointer.

import { css } from "core/colour";
import { report } from "core/data";
import { html } from "core/dom";
import { clamp, counted, fixed, range } from "core/numbers";
import { go } from "core/state";
import { clipped, widthOf } from "core/text";
import { hasMouse, plain } from "figure/plot";
import { following, moveTo, project } from "network/camera";
import {
  degrees,
  edges,
  edgesOf,
  endsOf,
  fullName,
  graph,
  isShown,
  lineScale,
  nodes,
} from "network/graph";

const [SHADES, COATS, EDGES_OF_A_COAT] = [30, 16, 600];
const [MOST_ARROWS, MOST_VECTOR_EDGES, MOST_DOTS, FAINT] = [300, 5000, 3000, 0.16];
const byDegree = nodes.toSorted((a, b) => degrees[b] - degrees[a]);

const placesOf = (shown) => ({
  x: shown.map((node) => graph.x[node]),
  y: shown.map((node) => graph.y[node]),
});

export function drawMap({ kind, node, pair }, camera, width, theme) {
  const projection = project(camera, width);
  const { height, unit, ranges } = projection;
  const isVisible = (end) =>
    [graph.x[end], graph.y[end]].every(
      (at, axis) => ranges[axis][0] <= at && at <= ranges[axis][1],
    );
  const crowd = (edges.length * 800) / width / camera.zoom ** 1.3;
  const thickness = clamp(24 / crowd ** 0.42, 0.35, 2.5);
  const radius = clamp(Math.sqrt((camera.zoom * width * 2.2) / nodes.length), 1, 6.5);
  const shadeOf = shades(kind, theme);

  const own = node < 0 ? [] : edgesOf(node);
  const near = new Set(own.flatMap(endsOf));
  const marked = node >= 0 ? [node] : pair.ends.filter(isShown);
  const strokes = (shown, lineWidth, opacity) => {
    const hasArrows = report.directed && shown.length <= MOST_ARROWS;
    const pathOf = (edge) =>
      `M${endsOf(edge).map(pointOf).join("L")}${hasArrows ? arrowhead(edge, radius, unit) : ""}`;
    return coats(shown, (edge) => shadeOf(kind.kappa[edge]), pathOf).map(([color, path]) => ({
      type: "path",
      path,
      layer: "between",
      line: { color, width: lineWidth },
      opacity,
    }));
  };
  const dots = (shown, opacity) => ({
    ...placesOf(shown),
    mode: "markers",
    hoverinfo: "skip",
    opacity,
    marker: {
      size: 2 * radius,
      color: shown.map((end) => shadeOf(kind.means[end])),
      line: { color: theme.paper, width: radius > 2 ? 0.75 : 0 },
    },
  });
  const chosen = {
    ...placesOf(marked),
    name: "chosen",
    mode: "lines+markers",
    hoverinfo: "skip",
    line: { color: theme.ink, width: 2 },
    marker: { symbol: "circle-open", size: 2 * radius + 6, color: theme.ink, line: { width: 1.5 } },
  };
  const visible = byDegree.filter(isVisible);
  const named = [
    ...marked.filter(isVisible),
    ...visible.filter((end) => node < 0 || near.has(end)),
  ];
  const mostNamed = (width / (nodes.length <= 100 ? 20 : 40)) * Math.min(camera.zoom, 4);
  const all = strokes(edges, thickness, (node < 0 ? 1 : FAINT) * (crowd > 3000 ? 0.6 : 0.85));
  const isLarge = edges.length > MOST_VECTOR_EDGES;
  const axis = (shown) => ({ range: [...shown], visible: false, fixedrange: false });
  return {
    data: [
      dots(visible.slice(0, MOST_DOTS), node < 0 ? 1 : FAINT),
      dots([...near], 1),
      chosen,
      names([...new Set(named)], projection, radius, mostNamed, theme),
      targets(kind),
    ],
    layout: {
      height,
      xaxis: axis(ranges[0]),
      yaxis: axis(ranges[1]),
      margin: { l: 0, r: 0, t: 0, b: 0 },
      // Until the reader zooms in, a finger scrolls the page.
      dragmode: (hasMouse || camera.zoom > 1) && "pan",
      hovermode: "closest",
      hoverdistance: 14,
      shapes: [...(isLarge ? [] : all), ...strokes(own, Math.max(thickness, 1.5), 1)],
      images: isLarge ? [pictureOf(all, projection)] : [],
    },
    config: { scrollZoom: true, doubleClick: false },
    events: {
      click: ({ points: [{ pointIndex }] }) =>
        go({ node: pointIndex === node ? "" : report.names[pointIndex] }),
      relayout: (event) => moveTo(following(event, camera, projection)),
    },
  };
}

const pointOf = (node) => `${graph.x[node].toFixed(6)},${graph.y[node].toFixed(6)}`;

/** A value's colour, out of few enough that all the edges of one colour can share a path. */
function shades(kind, theme) {
  const scale = lineScale(kind, theme);
  const colours = range(SHADES + 1).map((shade) => css(scale(scale.valueAt(shade / SHADES))));
  return (value) =>
    Number.isNaN(value)
      ? theme.rule
      : colours[Math.round(SHADES * clamp(scale.placeOf(value), 0, 1))];
}

/** [colour, path] for each colour, in several coats, so that no colour lies on top of all others. */
function coats(items, colourOf, pathOf) {
  const size = Math.max(Math.ceil(items.length / COATS), EDGES_OF_A_COAT);
  return range(COATS).flatMap((coat) => {
    const byColour = new Map();
    for (const item of items.slice(coat * size, (coat + 1) * size))
      byColour.set(colourOf(item), (byColour.get(colourOf(item)) ?? "") + pathOf(item));
    return [...byColour];
  });
}

function arrowhead(edge, radius, unit) {
  const [from, to] = endsOf(edge);
  const angle = Math.atan2(graph.y[from] - graph.y[to], graph.x[from] - graph.x[to]);
  const back = (point, pixels, turn) => [
    point[0] + (pixels / unit) * Math.cos(angle + turn),
    point[1] + (pixels / unit) * Math.sin(angle + turn),
  ];
  const tip = back([graph.x[to], graph.y[to]], radius + 2, 0);
  const written = (point) => point.map((value) => value.toFixed(6));
  return [-0.4, 0.4].map((turn) => `M${written(tip)}L${written(back(tip, 7, turn))}`).join("");
}

/** Shapes as one picture of what is in view. Plotly would work out each point anew at every move. */
function pictureOf(shapes, { width, height, unit, ranges }) {
  const [left, top] = [ranges[0][0], ranges[1][1]];
  const scale = Math.max(devicePixelRatio, 2);
  const canvas = html("canvas", { width: scale * width, height: scale * height });
  const pen = canvas.getContext("2d");
  pen.setTransform(scale * unit, 0, 0, -scale * unit, -scale * unit * left, scale * unit * top);
  for (const { path, line, opacity } of shapes) {
    Object.assign(pen, {
      strokeStyle: line.color,
      lineWidth: line.width / unit,
      globalAlpha: opacity,
    });
    pen.stroke(new Path2D(path));
  }
  const box = { xref: "x", yref: "y", x: left, y: top, sizex: width / unit, sizey: height / unit };
  return { ...box, source: canvas.toDataURL(), sizing: "stretch", layer: "below" };
}

/** The names of the first nodes that do not cover one another. */
function names(candidates, { width, unit, ranges }, radius, most, theme) {
  const left = ranges[0][0];
  const placed = [];
  for (const node of candidates.slice(0, 600)) {
    const text = clipped(report.names[node], 24);
    const half = widthOf(text, 11) / 2 + 3;
    const x = clamp(unit * (graph.x[node] - left), half, width - half);
    const isFree = (y) =>
      placed.every(
        (other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.y - y) > 15,
      );
    // The first two are the chosen ones, and may stand below their nodes.
    const y = [1, -1]
      .slice(0, placed.length < 2 ? 2 : 1)
      .map((side) => unit * graph.y[node] + side * (radius + 10))
      .find(isFree);
    if (y !== undefined && placed.length < most) placed.push({ text, x, y, half });
  }
  return {
    x: placed.map(({ x }) => left + x / unit),
    y: placed.map(({ y }) => y / unit),
    text: placed.map(({ text }) => plain(text)),
    mode: "text",
    hoverinfo: "skip",
    textfont: {
      size: 11,
      color: theme.ink,
      shadow: Array(4).fill(`0 0 2px ${theme.paper}`).join(),
    },
  };
}

const targetsByKind = new Map();

/** Every node, unseen, for the pointer to find. */
function targets(kind) {
  const tip = (node) => {
    const mean = Number.isNaN(kind.means[node]) ? "" : `, mean κ ${fixed(kind.means[node])}`;
    return `${plain(fullName(node))}<br>${counted(degrees[node], "edge")}${mean}`;
  };
  if (!targetsByKind.has(kind))
    targetsByKind.set(kind, { ...placesOf(nodes), text: nodes.map(tip) });
  return { ...targetsByKind.get(kind), mode: "lines", line: { width: 0 }, hoverinfo: "text" };
}
