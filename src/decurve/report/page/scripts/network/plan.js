// A transport plan: the two neighbourhoods as columns, and a band as wide as its mass for each move.

import { css, diverging } from "core/colour";
import { svg } from "core/dom";
import { brief, clamp, counted, extent, range } from "core/numbers";
import { clipped, drawing, label, widthOf, wrapped } from "core/text";

const [TOP, ALL_MASS, LINE, BAR] = [30, 200, 15, 5];
const MOST_NAMED = 10;

/** Bands shorter than the pair's distance raise its curvature and are blue. Longer ones are orange. */
export function lengthScale({ length }, theme) {
  const longest = clamp(Math.ceil(extent(length)[1] - 1e-6), 2, 10);
  const curvature = diverging(theme.ramps.strokes, [1 - longest, 1]);
  return Object.assign((ratio) => curvature(1 - ratio), {
    ends: [0, longest],
    placeOf: (ratio) => 1 - curvature.placeOf(1 - ratio),
    valueAt: (place) => 1 - curvature.valueAt(1 - place),
  });
}

/** The moves as bands between two columns. Each names its weightiest nodes, and pools the rest. */
export function bandsOf({ moves, distance, cost, potential }, nameOf) {
  // A speck that goes very far can decide the curvature.
  const weightOf = ({ mass, length }) => mass + (mass * length) / Math.max(cost, distance);
  const columns = [0, 1].map((side) => {
    const weights = new Map();
    for (const move of moves)
      weights.set(move.ends[side], (weights.get(move.ends[side]) ?? 0) + weightOf(move));
    const named = [...weights.keys()]
      .sort((a, b) => weights.get(b) - weights.get(a))
      .slice(0, weights.size > MOST_NAMED + 1 ? MOST_NAMED : undefined)
      .sort((a, b) => potential[a] - potential[b]);
    return { named, others: weights.size - named.length };
  });
  const bands = new Map();
  for (const { ends, mass, length } of moves) {
    const slots = columns.map(({ named }, side) =>
      named.includes(ends[side]) ? named.indexOf(ends[side]) : named.length,
    );
    const band = bands.get(slots.join()) ?? { slots, mass: 0, cost: 0 };
    bands.set(slots.join(), { slots, mass: band.mass + mass, cost: band.cost + mass * length });
  }
  const all = [...bands.values()];
  return {
    sides: columns.map(({ named, others }) => [
      ...named.map(nameOf),
      ...(others ? [counted(others, "other")] : []),
    ]),
    ends: [0, 1].map((side) => all.map(({ slots }) => slots[side])),
    mass: all.map(({ mass }) => mass),
    length: all.map(({ mass, cost }) => cost / mass / distance),
  };
}

export function drawPlan([source, target], plan, width, theme) {
  const { sides, ends, mass, length } = plan;
  const scale = lengthScale(plan, theme);
  const names = sides.map((side) => side.map((name) => wrapped(name, 0.33 * width, 12)));
  const room = names.map((side) => extent(side.flat().map((line) => widthOf(line)))[1] + 12);
  const gap = LINE * extent(names.flat().map((lines) => lines.length))[1];
  const x = [room[0] + BAR, width - room[1] - BAR];
  const columns = [0, 1].map((side) => column(ends[side], ends[1 - side], mass, gap));

  const band = (move) => {
    const [from, to, tall] = [
      columns[0].meets[move],
      columns[1].meets[move],
      Math.max(ALL_MASS * mass[move], 0.75),
    ];
    const middle = (x[0] + x[1]) / 2;
    const d = `M${x[0]} ${from}C${middle} ${from} ${middle} ${to} ${x[1]} ${to}v${tall}C${middle} ${to + tall} ${middle} ${from + tall} ${x[0]} ${from + tall}z`;
    const words = `${sides[0][ends[0][move]]} → ${sides[1][ends[1][move]]}: mass ${brief(mass[move], 2)}, over ${brief(length[move])} × the distance between the ends`;
    return svg(
      "path",
      { class: "band", d, fill: css(scale(length[move])), "fill-opacity": 0.78 },
      svg("title", {}, words),
    );
  };
  const side = (which) => {
    const anchor = { "text-anchor": which ? "start" : "end" };
    const heading = `Around ${clipped([source, target][which], Math.floor(width / 15) - 8)}`;
    return [
      label(heading, which * width, 10, theme.ink, {
        "text-anchor": which ? "end" : "start",
        "font-weight": 600,
      }),
      columns[which].slots.map(({ top, tall }, slot) => [
        svg("rect", {
          x: x[which] - BAR * (1 - which),
          y: top,
          width: BAR,
          height: Math.max(tall, 1),
          fill: theme.ink,
        }),
        names[which][slot].map((text, line, { length: lines }) =>
          label(
            text,
            x[which] + (which ? 1 : -1) * (BAR + 6),
            top + tall / 2 + (LINE - 2) * (line - (lines - 1) / 2),
            theme.muted,
            anchor,
          ),
        ),
      ]),
    ];
  };
  const height = TOP + ALL_MASS + gap * Math.max(...sides.map((each) => each.length));
  return drawing(
    width,
    height,
    {},
    range(mass.length)
      .sort((a, b) => length[a] - length[b])
      .map(band),
    side(0),
    side(1),
  );
}

/** Each slot's top and height, and the height at which each move meets its slot. */
function column(own, opposite, mass, gap) {
  const [slots, meets] = [[], []];
  let used = 0;
  for (const move of range(mass.length).sort(
    (a, b) => own[a] - own[b] || opposite[a] - opposite[b],
  )) {
    meets[move] = TOP + used + gap * own[move] + (gap - LINE) / 2;
    slots[own[move]] ??= { top: meets[move], tall: 0 };
    slots[own[move]].tall += ALL_MASS * mass[move];
    used += ALL_MASS * mass[move];
  }
  return { slots, meets };
}
