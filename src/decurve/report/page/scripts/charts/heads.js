// A map of layers × heads. Each cell is a link to its head, and the arrow keys move between them.

import { css, diverging, inkOn, sequential } from "core/colour";
import { svg } from "core/dom";
import { brief, clamp, extent, fixed, range } from "core/numbers";
import { link } from "core/state";
import { clipped, drawing, label, widthOf } from "core/text";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const [GAP, FOOT, WIDEST_CELL, NARROWEST_NUMBERED] = [2, 38, 96, 42];

/**
 * `cells` holds the values by layer and head, and may go on with the ends of their intervals.
 * `opens` is what a cell's link changes besides the head. `view` is the explorer's, whose head is outlined.
 */
export function heads(
  { layers, cells: [values, lows, highs], range: ends, ramp, column, run, opens = {}, idle },
  view,
) {
  const count = values[0].length;
  const known = range(layers.length)
    .flatMap((layer) => range(count).map((head) => [layer, head]))
    .filter(([layer, head]) => values[layer][head] !== null);
  const isChosen = (place) =>
    view.place === run && view.layer === place[0] && view.head === place[1];
  const scaleOf = (theme) =>
    ramp === "share"
      ? sequential(theme.ramps.weight, ends[1], 1)
      : diverging(theme.ramps.curvature, ends);
  const short = (value) => (Math.abs(value) < 10 ? fixed(value) : brief(value, 2));

  function draw(width, theme) {
    const scale = scaleOf(theme);
    const names = layers.map((name) => clipped(name, Math.floor(width / 24), true));
    const left = 24 + extent(names.map((name) => widthOf(name)))[1] + 6;
    const across = Math.min((width - left) / count, WIDEST_CELL);
    const down = clamp(300 / layers.length, 16, 42);
    const bottom = down * layers.length;
    const entry = known.find(isChosen) ?? known[0];

    const cell = (place) => {
      const [layer, head] = place;
      const [value, isIdle] = [values[layer][head], idle?.[layer][head]];
      const interval = Number.isFinite(lows?.[layer][head])
        ? ` (${fixed(lows[layer][head], 3)} to ${fixed(highs[layer][head], 3)})`
        : "";
      const [x, y] = [left + across * head, down * layer];
      const outline = isChosen(place) ? { stroke: theme.ink, "stroke-width": 2 } : {};
      return svg(
        "a",
        {
          href: link({ run, ...opens, layer, head, step: "", pair: "", at: "scene" }),
          tabindex: place === entry ? 0 : -1,
          "data-key": place.join(),
        },
        svg(
          "title",
          {},
          `layer ${layers[layer]}, head ${head}: ${fixed(value, 3)}${interval}${isIdle ? ", idle" : ""}`,
        ),
        svg("rect", {
          x: x + GAP / 2,
          y: y + GAP / 2,
          width: across - GAP,
          height: down - GAP,
          rx: 3,
          fill: css(scale(value)),
          "fill-opacity": isIdle ? 0.25 : null,
          ...outline,
        }),
        isIdle && svg("circle", { cx: x + across / 2, cy: y + down / 2, r: 2, fill: theme.muted }),
        !isIdle &&
          across >= NARROWEST_NUMBERED &&
          label(short(value), x + across / 2, y + down / 2, inkOn(scale(value)), {
            "aria-hidden": true,
          }),
      );
    };
    const axes = svg(
      "g",
      { "aria-hidden": true },
      names.map((name, layer) =>
        label(name, left - 6, down * (layer + 0.5), theme.muted, { "text-anchor": "end" }),
      ),
      range(count).map(
        (head) =>
          head % Math.ceil(19 / across) === 0 &&
          label(head, left + across * (head + 0.5), bottom + 11, theme.muted),
      ),
      label("head", left + (across * count) / 2, bottom + 29, theme.muted),
      label("layer", 0, 0, theme.muted, { transform: `translate(8 ${bottom / 2}) rotate(-90)` }),
    );
    const access = {
      role: "group",
      "aria-label": "Layers and heads. The arrow keys move between them.",
      keydown: moveFocus,
    };
    return drawing(left + across * count, bottom + FOOT, access, axes, known.map(cell));
  }

  return {
    key: known.findIndex(isChosen),
    draw,
    remark: idle?.flat().some(Boolean) ? "A dot marks an idle head." : "",
    bars: (theme) => [{ label: "", scale: scaleOf(theme), values: values.flat() }],
    table: () =>
      known.map(([layer, head]) => ({
        layer: layers[layer],
        head,
        [column]: values[layer][head],
        ...(lows && { low: lows[layer][head], high: highs[layer][head] }),
        ...(idle?.flat().some(Boolean) && { idle: idle[layer][head] }),
      })),
  };
}

/** Go to the nearest cell in an arrow's direction, which passes over heads that have no value. */
function moveFocus(event) {
  const [down, right] = ARROWS[event.key] ?? [];
  if (down === undefined || event.altKey) return;
  event.preventDefault();
  const placeOf = (cell) => cell.dataset.key.split(",").map(Number);
  const [layer, head] = placeOf(event.target);
  const [next] = [...event.currentTarget.querySelectorAll("a")]
    .map((cell) => ({ cell, rows: placeOf(cell)[0] - layer, columns: placeOf(cell)[1] - head }))
    .filter(({ rows, columns }) => (down ? rows * down > 0 : rows === 0 && columns * right > 0))
    .sort(
      (a, b) => Math.abs(a.rows) - Math.abs(b.rows) || Math.abs(a.columns) - Math.abs(b.columns),
    );
  if (!next) return;
  [event.target.tabIndex, next.cell.tabIndex] = [-1, 0];
  next.cell.focus();
}
