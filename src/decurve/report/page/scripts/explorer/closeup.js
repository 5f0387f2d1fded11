// One head on one graph at one step, read from the block that `packed_layers.py` wrote.

import { diverging, sequential } from "core/colour";
import { report } from "core/data";
import { extent, range, significant } from "core/numbers";
import { decoded, row, unpack } from "core/packed";

const STRONGEST_RANGE = extent(report.runs.flatMap((run) => run.strongestRange));
const [OUTER_SHARE, SHARE_BEYOND] = [0.02, 0.25];
const blocks = new WeakMap();

/** A view's numbers, at its own step or at that of another `frame`. */
export async function closeupOf(view, frame = view.frame) {
  if (!blocks.has(frame)) blocks.set(frame, unpack(frame.block));
  const block = await blocks.get(frame);
  const scene = view.graph.scenes[frame.scene];
  const arrayOf = (name) => (view.withSinks && block[`all-${name}`]) || block[name];
  const own = (name) =>
    Array.from(row(arrayOf(name), view.head, block.idle.length), (value) =>
      Number.isInteger(value) ? value : significant(value, 7),
    );
  const unpacked = (name) => decoded(arrayOf(name), arrayOf(`${name}Scales`), view.head);

  const sinks = new Map(
    Array.from(block.sinks ?? [], (node, place) => [node, own("sinkShares")[place]]),
  );
  const weights = sinks.size
    ? inView(unpacked("weights"), scene.mapped, sinks, view.withSinks && unpacked("rest"))
    : unpacked("weights");
  const [kappa, nodeValues] = [unpacked("kappa"), unpacked("nodes")];
  if (arrayOf("mirrored")[0]) mirror(kappa, scene.mapped.length);
  const pairs = triples(own("lowest"));
  const labels = new Map(scene.nodes.map((node, place) => [node, readable(scene.labels[place])]));
  const labelOf = (node) => labels.get(node) ?? readable(frame.labels[node] ?? "");
  const nameOf = (node) =>
    ["", String(node)].includes(labelOf(node)) ? String(node) : `${labelOf(node)} (${node})`;

  /** What the node at a place takes from each drawn node; NaN where the page does not hold that. */
  function takenBy(place) {
    const n = scene.nodes.length;
    if (!block.senders) return weights.slice(place * n, (place + 1) * n);
    const [taken, senders, amounts] = [Array(n).fill(NaN), own("senders"), unpacked("taken")];
    const count = senders.length / n;
    for (let held = place * count; held < (place + 1) * count; held++)
      if (amounts[held] > 0) taken[senders[held]] = amounts[held];
    return taken;
  }

  const leftOut = view.withSinks ? new Set() : new Set(sinks.keys());
  const receiver = scene.nodes.includes(view.node) && !leftOut.has(view.node) ? view.node : null;
  const scaleFor = (values, shared) => {
    const ends = view.fit ? fitted(values, shared) : lengthened(values, shared);
    const isLonger = !view.fit && ends[0] < shared[0];
    return Object.assign((theme) => diverging(theme.ramps.curvature, ends), { isLonger });
  };
  return {
    scene,
    weights,
    kappa,
    nodeValues,
    pairs,
    chosen: pairs.find(({ key }) => key === view.pair) ?? pairs[0],
    receiver,
    taken: receiver === null ? null : takenBy(scene.nodes.indexOf(receiver)),
    holdsAllSenders: !block.senders,
    sinks,
    leftOut,
    parked: sinks.size ? own("parked") : [],
    counts: own("counts"),
    medians: own("medians"),
    isIdle: Boolean(block.idle[view.head]),
    isSampled: frame.isSampled,
    isCoarse: block.kappa instanceof Uint8Array,
    joiner: frame.isMutual ? "↔" : "←",
    isMutual: frame.isMutual,
    labelOf,
    nameOf,
    kappaScale: scaleFor(kappa, report.range),
    nodeScale: scaleFor(nodeValues, frame.byStrongestArc ? STRONGEST_RANGE : report.range),
    weightScale: (theme) =>
      sequential(theme.ramps.weight, (view.fit && extent(weights)[1]) || view.run.weightLimit),
  };
}

/** The nodes that use a head, with the share of their weight that the sinks leave; most first. */
export const nodesAtWork = ({ scene, parked }) =>
  scene.nodes
    .map((node, place) => ({ node, share: 1 - parked[place] }))
    .filter((_, place) => parked[place] < report.parkedShare)
    .sort((a, b) => b.share - a.share);

/** The weights without the sinks or, given the sum of the `rest` of each row, with them. */
function inView(weights, nodes, sinks, rest) {
  const isSink = nodes.map((node) => sinks.has(node));
  return weights.map((weight, cell) => {
    const [x, y] = [Math.floor(cell / nodes.length), cell % nodes.length];
    if (isSink[x] || isSink[y]) return rest ? weight : NaN;
    return rest ? significant(weight * rest[x], 4) : weight;
  });
}

/** A token without the spaces around it, and with signs for what would not be seen. */
export const readable = (text) =>
  text.replaceAll("\n", "↵").replaceAll("\t", "⇥").trim() || (text ? "␣" : "");

function mirror(values, n) {
  for (let x = 0; x < n; x++) for (let y = 0; y < x; y++) values[y * n + x] = values[x * n + y];
}

function triples(flat) {
  return range(flat.length / 3)
    .map((rank) => flat.slice(3 * rank, 3 * rank + 3))
    .filter(([x]) => !Number.isNaN(x))
    .map(([x, y, curvature], rank) => ({ x, y, curvature, rank: rank + 1, key: `${x}-${y}` }));
}

/** The values that have this share of all the values below them, and above them. */
function quantiles(values, share) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const outer = Math.floor(share * sorted.length);
  return [sorted[outer], sorted.at(-1 - outer)];
}

/** The range of all but the outer 2% of the values, or the shared one if they are all alike. */
function fitted(values, shared) {
  const ends = quantiles(values, OUTER_SHARE);
  return ends[0] < ends[1] ? ends : shared;
}

/** The shared range, or a longer one for a head of which a quarter would have its last colour. */
function lengthened(values, [low, high]) {
  const isBeyond = quantiles(values, SHARE_BEYOND)[0] < low;
  return [isBeyond ? significant(quantiles(values, OUTER_SHARE)[0], 2) : low, high];
}
