// The input of a vision model, beside an overlay with each patch in the colour of its curvature.

import { svg } from "core/dom";
import { drawing } from "core/text";
import { arcs, discRouter } from "explorer/arcs";
import { painter } from "explorer/paint";
import { setTokens } from "explorer/tokens";

const [GAP, WIDEST, NARROWEST_PAIR] = [16, 440, 520];

/** `image` has the picture's address and its shape. The scene's `patches` are rows and columns. */
export function drawImage(closeup, { address, aspect }, width, theme) {
  const {
    nodes,
    patches,
    grid: [rows, columns],
  } = closeup.scene;
  const isPair = width >= NARROWEST_PAIR;
  const across = Math.min(isPair ? (width - GAP) / 2 : width, WIDEST);
  const [down, left] = [across / aspect, isPair ? across + GAP : 0];
  const [cellWidth, cellHeight] = [across / columns, down / rows];
  const paint = painter(closeup, theme);

  const picture = (x, attributes) =>
    svg("image", {
      href: address,
      x,
      width: across,
      height: down,
      preserveAspectRatio: "none",
      ...attributes,
    });
  const middles = new Map();
  const cells = patches.map(([row, column], place) => {
    if (row < 0) return null;
    const { group, look, tip } = paint(place);
    const [x, y] = [left + cellWidth * column, cellHeight * row];
    middles.set(nodes[place], [x + cellWidth / 2, y + cellHeight / 2]);
    const box = { class: "patch", x, y, width: cellWidth, height: cellHeight };
    return svg("g", group, tip, svg("rect", { ...box, "fill-opacity": 0.72, ...look }));
  });
  // [CLS] and registers have no place in the image, so they stand below it.
  const others = [...nodes.keys()].filter((place) => patches[place][0] < 0);
  const { chips, boxes, bottom } = setTokens(
    closeup,
    others,
    { width: across, top: down + 12, size: 13, leading: 6 },
    theme,
  );
  for (const [node, { x, y, height }] of boxes) middles.set(node, [left + x, y - height / 2]);
  const height = others.length ? bottom + 4 : down;
  const between = discRouter(2, [across + left, height]);
  const route = ({ x, y }) =>
    middles.has(x) && middles.has(y) && between(middles.get(y), middles.get(x));
  const { lines, badges } = arcs(closeup, route, theme);
  return drawing(
    across + left,
    height,
    {},
    isPair && picture(0),
    picture(left, { style: "filter: grayscale(1)" }),
    cells,
    svg("g", { transform: `translate(${left})` }, chips),
    lines,
    badges,
  );
}
