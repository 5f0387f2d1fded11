// The network as a map: edges in the colour of their curvature, and as many names as fit.

import { css } from "core/colour";
import { report } from "core/data";
import { html, svg } from "core/dom";
import { clamp, counted, fixed, least, range } from "core/numbers";
import { go } from "core/state";
import { clipped, drawing, label, widthOf } from "core/text";
import { project } from "network/camera";
import { connectGestures } from "network/gestures";
import { degrees, edges, edgesOf, fullName, graph, isShown, lineScale, nodes } from "network/graph";

const [SHADES, COATS, REACH, MOST_ARROWS] = [30, 16, 14, 300];
const byDegree = nodes.toSorted((a, b) => degrees[b] - degrees[a]);

export function drawMap({ kind, node, pair }, camera, width, theme) {
  const projection = project(camera, width);
  const { height, across, down } = projection;
  const at = (end) => `${across[end].toFixed(1)} ${down[end].toFixed(1)}`;
  const isVisible = (end) =>
    across[end] >= 0 && across[end] <= width && down[end] >= 0 && down[end] <= height;
  const crowd = (edges.length * 800) / width / camera.zoom ** 1.3;
  const thickness = clamp(24 / crowd ** 0.42, 0.35, 2.5);
  const radius = clamp(Math.sqrt((camera.zoom * width * 2.2) / nodes.length), 1, 6.5);
  const shadeOf = shades(kind, theme);

  const own = node < 0 ? [] : edgesOf(node);
  const near = new Set(own.flatMap((edge) => [graph.source[edge], graph.target[edge]]));
  const line = (edge) => `M${at(graph.source[edge])}L${at(graph.target[edge])}`;
  const arrow = (edge) =>
    line(edge) + arrowhead(projection, graph.source[edge], graph.target[edge], radius);
  const strokes = (shown, look) =>
    coats(
      shown,
      (edge) => shadeOf(kind.kappa[edge]),
      report.directed && shown.length <= MOST_ARROWS ? arrow : line,
      look,
    );
  const dots = (shown) => [
    radius > 2 &&
      svg("path", {
        d: shown.map((end) => `M${at(end)}h0`).join(""),
        stroke: theme.paper,
        "stroke-width": 2 * radius + 1.5,
      }),
    coats(
      shown,
      (end) => shadeOf(kind.means[end]),
      (end) => `M${at(end)}h0`,
      { "stroke-width": 2 * radius },
    ),
  ];
  const marked = node >= 0 ? [node] : pair.ends.filter(isShown);
  const ring = (end) =>
    svg("circle", {
      class: "chosen",
      cx: across[end],
      cy: down[end],
      r: radius + 3,
      stroke: theme.ink,
      "stroke-width": 1.5,
    });
  const named = [
    ...new Set([...marked, ...byDegree.filter((end) => node < 0 || near.has(end))]),
  ].filter(isVisible);

  const content = svg(
    "g",
    { fill: "none", "stroke-linecap": "round" },
    svg(
      "g",
      { opacity: node < 0 ? 1 : 0.16 },
      strokes(edges, { "stroke-width": thickness, "stroke-opacity": crowd > 3000 ? 0.6 : 0.85 }),
      dots(nodes),
    ),
    node >= 0 && [strokes(own, { "stroke-width": Math.max(thickness, 1.5) }), dots([...near])],
    marked.length === 2 &&
      svg("path", {
        d: `M${at(marked[0])}L${at(marked[1])}`,
        stroke: theme.ink,
        "stroke-width": 2,
      }),
    marked.map(ring),
    names(
      named,
      projection,
      radius,
      (width / (nodes.length <= 100 ? 20 : 40)) * Math.min(camera.zoom, 4),
      theme,
    ),
  );
  const access = {
    tabindex: 0,
    "data-key": "map",
    role: "application",
    "aria-label": "The network. Plus and minus zoom, and the arrow keys move it.",
  };
  const picture = drawing(width, height, access, content);
  const nearest = ([x, y]) => {
    const found = least(nodes, (end) => Math.hypot(across[end] - x, down[end] - y));
    return Math.hypot(across[found] - x, down[found] - y) <= REACH ? found : -1;
  };
  connectGestures(picture, content, camera, projection, (point) =>
    go({ node: report.names[nearest(point)] ?? "" }),
  );
  connectTip(picture, kind, nearest, projection);
  return picture;
}

/** A value's colour, out of few enough that all the edges of one colour can share a path. */
function shades(kind, theme) {
  const scale = lineScale(kind, theme);
  const [low, high] = scale.ends;
  const stride = (high - low) / SHADES;
  const colours = range(SHADES + 1).map((shade) => css(scale(low + shade * stride)));
  return (value) =>
    Number.isNaN(value)
      ? theme.rule
      : colours[clamp(Math.round((value - low) / stride), 0, SHADES)];
}

/** One path for each colour, in several coats, so that no colour lies on top of all the others. */
function coats(items, colourOf, pathOf, look) {
  const size = Math.ceil(items.length / COATS);
  const paths = range(COATS).flatMap((coat) => {
    const byColour = new Map();
    for (const item of items.slice(coat * size, (coat + 1) * size))
      byColour.set(colourOf(item), (byColour.get(colourOf(item)) ?? "") + pathOf(item));
    return [...byColour].map(([stroke, d]) => svg("path", { d, stroke }));
  });
  return svg("g", look, paths);
}

function arrowhead({ across, down }, from, to, radius) {
  const angle = Math.atan2(down[from] - down[to], across[from] - across[to]);
  const back = (length, turn) => [length * Math.cos(angle + turn), length * Math.sin(angle + turn)];
  const [right, below] = back(radius + 2, 0);
  return [-0.4, 0.4]
    .map((turn) => `M${across[to] + right} ${down[to] + below}l${back(7, turn)}`)
    .join("");
}

/** The names of the first nodes that do not cover one another. */
function names(candidates, { width, across, down }, radius, most, theme) {
  const placed = [];
  for (const node of candidates.slice(0, 600)) {
    const text = clipped(report.names[node], 24);
    const half = widthOf(text, 11) / 2 + 3;
    const x = clamp(across[node], half, width - half);
    const isFree = (y) =>
      placed.every(
        (other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.y - y) > 15,
      );
    // The first two are the chosen ones, and may stand below their nodes.
    const y = [-1, 1]
      .slice(0, placed.length < 2 ? 2 : 1)
      .map((side) => down[node] + side * (radius + 10))
      .find(isFree);
    if (y !== undefined && placed.length < most) placed.push({ text, x, y, half });
  }
  const halo = {
    "font-size": 11,
    stroke: theme.paper,
    "stroke-width": 3,
    "stroke-linejoin": "round",
    "paint-order": "stroke",
  };
  return svg(
    "g",
    { ...halo, style: "user-select: none" },
    placed.map(({ text, x, y }) => label(text, x, y, theme.ink)),
  );
}

function connectTip(picture, kind, nearest, { width, across, down }) {
  const tip = html("div", { class: "tip" });
  picture.onpointerleave = () => tip.remove();
  picture.addEventListener("pointermove", (event) => {
    const { left, top } = picture.getBoundingClientRect();
    const node = event.buttons ? -1 : nearest([event.clientX - left, event.clientY - top]);
    picture.style.cursor = node < 0 ? "" : "pointer";
    if (node < 0) return tip.remove();
    const mean = Number.isNaN(kind.means[node]) ? "" : `, mean κ ${fixed(kind.means[node])}`;
    tip.replaceChildren(
      html("strong", {}, fullName(node)),
      html("br"),
      counted(degrees[node], "edge") + mean,
    );
    const side =
      across[node] < width / 2
        ? `left: ${across[node] + 12}px`
        : `right: ${width - across[node] + 12}px`;
    tip.style.cssText = `${side}; top: ${Math.max(down[node] - 56, 4)}px`;
    picture.after(tip);
  });
}
