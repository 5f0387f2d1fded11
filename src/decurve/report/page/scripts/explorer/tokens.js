// A text, with each token in the colour of its curvature.

import { svg } from "core/dom";
import { clamp, least } from "core/numbers";
import { clipped, drawing, label, widthOf } from "core/text";
import { arcs } from "explorer/arcs";
import { painter } from "explorer/paint";

const [WIDEST_CORNER, FEW_LINES, MANY_LINES] = [36, 4, 14];
const [PLACES_OF_A_RANK, ROOM_OF_A_RANK] = [[0.5, 0.35, 0.65, 0.2, 0.8], 18];

export function drawTokens(closeup, width, theme) {
  const { nodes } = closeup.scene;
  const roughLines = (nodes.length * 50) / width;
  const look =
    roughLines < FEW_LINES
      ? { size: 16, leading: 36 }
      : { size: 13, leading: roughLines < MANY_LINES ? 21 : 12 };
  const { chips, boxes, bottom } = setTokens(
    closeup,
    nodes.keys(),
    { width, top: look.leading + 4, ...look },
    theme,
  );
  const lane = (pair) =>
    look.leading *
    (0.3 + 0.4 * ((closeup.pairs.length - pair.rank) / Math.max(closeup.pairs.length - 1, 1)));
  const ranks = [];
  const route = (pair) =>
    boxes.has(pair.x) &&
    boxes.has(pair.y) &&
    between(boxes.get(pair.y), boxes.get(pair.x), lane(pair), ranks);
  const { lines, badges } = arcs(closeup, route, theme);
  // The lines pass behind the tokens, so that they strike out no word.
  return drawing(width, bottom + 10, {}, lines, chips, badges);
}

/** Set the tokens at these places of the scene in lines. Each node's box has its middle at x, y. */
export function setTokens(closeup, places, { width, top, size, leading }, theme) {
  const { nodes, labels } = closeup.scene;
  const paint = painter(closeup, theme);
  // Where tokens carry their spaces, the pieces of one word stand closer together.
  const carriesSpaces = labels.some((text) => /^\s\S/.test(text));
  const [height, boxes, chips] = [1.65 * size, new Map(), []];
  const isChosen = (node) =>
    !closeup.taken && [closeup.chosen?.x, closeup.chosen?.y].includes(node);
  const outline = { stroke: theme.ink, "stroke-width": 2 };
  let [left, y] = [1, top + height / 2];
  for (const place of places) {
    const text = clipped(closeup.labelOf(nodes[place]) || String(nodes[place]), 24);
    const across = widthOf(text, size) + 0.6 * size;
    if (left > 1) left += carriesSpaces && !/^\s/.test(labels[place]) ? 1 : 0.3 * size;
    if (left > 1 && left + across > width - 1) [left, y] = [1, y + height + leading];
    const { group, look, ink, tip, isAtWork } = paint(place);
    const shape = svg("rect", {
      x: left,
      y: y - height / 2,
      width: across,
      height,
      rx: 4,
      ...look,
      ...(isChosen(nodes[place]) && outline),
    });
    chips.push(
      svg(
        "g",
        { ...group, class: `token ${group.class ?? ""}` },
        tip,
        shape,
        isAtWork &&
          svg("path", {
            class: "at-work",
            d: `M${left + 1} ${y + height / 2 + 3.5}h${across - 2}`,
            stroke: theme.ink,
            "stroke-width": 2.5,
          }),
        label(text, left + across / 2, y, ink, { "font-size": size }),
      ),
    );
    boxes.set(nodes[place], { x: left + across / 2, y, height });
    left += across;
  }
  return { chips, boxes, bottom: y + height / 2 };
}

/** An arc runs in the gap above the lower of two tokens, `rise` above it, and then on to the other. */
function between(from, to, rise, ranks) {
  const [lower, upper] = from.y >= to.y ? [from, to] : [to, from];
  const isLevel = lower.y === upper.y;
  const start = [lower.x, lower.y - lower.height / 2];
  const stop = [upper.x, upper.y + (isLevel ? -upper.height : upper.height) / 2];
  const level = start[1] - rise;
  const corner = clamp((stop[0] - start[0]) / 2, -WIDEST_CORNER, WIDEST_CORNER);
  const turned = isLevel ? stop[1] : Math.max(level - 10, stop[1]);
  const d = `M${start}Q${start[0]} ${level} ${start[0] + corner} ${level}H${stop[0] - corner}Q${stop[0]} ${level} ${stop[0]} ${turned}V${stop[1]}`;
  const end = to === upper ? stop : start;
  // Arcs often share their ends, so a rank keeps clear of the earlier `ranks`.
  const crowding = ([x, y]) =>
    Math.max(0, ...ranks.map((rank) => ROOM_OF_A_RANK - Math.hypot(rank[0] - x, rank[1] - y)));
  const places = PLACES_OF_A_RANK.map((share) => [start[0] + share * (stop[0] - start[0]), level]);
  ranks.push(least(places, crowding));
  return { d, middle: ranks.at(-1), before: [end[0], level], end };
}
