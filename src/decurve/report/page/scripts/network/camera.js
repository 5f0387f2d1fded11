// Which part of the map is in view: its middle, in the network's coordinates, and its zoom.

import { clamp, extent, significant } from "core/numbers";
import { go } from "core/state";
import { graph } from "network/graph";

const [MARGIN, LEAST_ZOOM, MOST_ZOOM] = [28, 0.5, 500];
const spans = [graph.x, graph.y].map((values) => Math.max(extent(values ?? [])[1], 0.01));

export function cameraOf(state) {
  const [x, y, zoom] = (state.view ?? "").split("_").map(Number);
  return Number.isFinite(x + y + zoom)
    ? { x, y, zoom: clamp(zoom, LEAST_ZOOM, MOST_ZOOM) }
    : { x: spans[0] / 2, y: spans[1] / 2, zoom: 1 };
}

/** A camera as the value of the state's `view`. */
export const viewOf = ({ x, y, zoom }) => [x, y, zoom].map((n) => significant(n, 5)).join("_");

export const moveTo = (camera) => go({ view: viewOf(camera) }, { replace: true });

/** The map's size in pixels, the pixels to a unit, and the `ranges` of x and y that are in view. */
export function project({ x, y, zoom }, width) {
  const height = Math.round(
    clamp((width * spans[1]) / spans[0], 0.62 * width, Math.min(1.25 * width, 660)),
  );
  const unit = zoom * Math.min((width - 2 * MARGIN) / spans[0], (height - 2 * MARGIN) / spans[1]);
  const around = (middle, pixels) => [middle - pixels / unit / 2, middle + pixels / unit / 2];
  return { width, height, unit, ranges: [around(x, width), around(y, height)] };
}

/** The camera that shows the ranges of Plotly's event, after the reader dragged or zoomed. */
export function following(event, camera, { ranges }) {
  const [[left, right], [bottom, top]] = ["xaxis", "yaxis"].map((axis, which) =>
    [0, 1].map((end) => event[`${axis}.range[${end}]`] ?? ranges[which][end]),
  );
  const zoom = (camera.zoom * (ranges[0][1] - ranges[0][0])) / (right - left);
  return { x: (left + right) / 2, y: (bottom + top) / 2, zoom };
}
