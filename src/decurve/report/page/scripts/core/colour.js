// Colour scales: from a number to [red, green, blue].

import { clamp } from "core/numbers";

const LONGEST_EVEN = 8;

const channels = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));

export const css = (rgb) => `rgb(${rgb})`;

/** The colour of text that can be read on this one. */
export const inkOn = ([red, green, blue]) =>
  0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#12161c" : "#ffffff";

function along(stops, place) {
  const at = clamp(place, 0, 1) * (stops.length - 1);
  const stop = Math.min(Math.floor(at), stops.length - 2);
  return stops[stop].map((from, i) => Math.round(from + (at - stop) * (stops[stop + 1][i] - from)));
}

/** A function from a value to its colour. `placeOf` and `valueAt` go to and from its bar, 0 to 1. */
function scaleOf(ramp, ends, onRamp, offRamp) {
  const stops = ramp.map(channels);
  const [first, last] = ends.map(onRamp);
  return Object.assign((value) => along(stops, onRamp(value)), {
    ends,
    placeOf: (value) => (onRamp(value) - first) / (last - first),
    valueAt: (place) => offRamp(first + place * (last - first)),
  });
}

/** The scale of `palette.py` for sizes from `near` to `far`: asinh, as shares of that span. */
function halfOf(near, far) {
  const start = Math.asinh(near);
  const span = Math.max(Math.asinh(far) - start, 1e-12);
  const bend = Math.max(span / LONGEST_EVEN, 1);
  return {
    shareOf: (size) => (Math.max(Math.asinh(size) - start, 0) / span) ** bend,
    sizeAt: (share) => Math.sinh(start + Math.max(share, 0) ** (1 / bend) * span),
  };
}

/** The ramp's first half for negative values, and its second for the others, whatever the ends are. */
export function diverging(ramp, [low, high]) {
  const below = halfOf(Math.max(-high, 0), Math.max(-low, 0));
  const above = halfOf(Math.max(low, 0), Math.max(high, 0));
  const isBelow = (place) => place < 0.5 || high <= 0;
  return scaleOf(
    ramp,
    [low, high],
    (value) => 0.5 + (value < 0 ? -below.shareOf(-value) : above.shareOf(value)) / 2,
    (place) => (isBelow(place) ? -below.sizeAt(1 - 2 * place) : above.sizeAt(2 * place - 1)),
  );
}

/** From 0 to `high`, by default by the square root, so that small weights can be seen beside large ones. */
export const sequential = (ramp, high, root = 2) =>
  scaleOf(
    ramp,
    [0, high],
    (value) => (Math.max(value, 0) / high) ** (1 / root),
    (place) => high * place ** root,
  );

export function translucent(hex, opacity) {
  return `rgba(${channels(hex)},${opacity})`;
}
