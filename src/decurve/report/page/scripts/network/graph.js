// The network that the page holds, and what the state chooses of it.

import { diverging } from "core/colour";
import { report } from "core/data";
import { range, significant } from "core/numbers";
import { unpack } from "core/packed";

const exact = (values) => Array.from(values, (value) => significant(value, 7));

/** Nodes have `x` and `y`. Edges have `source` and `target`, and come in drawing order. */
export const graph = await unpack(report.arrays);

/** Each kind of curvature has a `kappa` for each edge and `means` for the nodes. */
export const kinds = await Promise.all(
  report.kinds.map(async (kind) => {
    const { kappa, means } = await unpack(kind.arrays);
    const transport = kind.transport && {
      ...kind.transport,
      ...(await unpack(kind.transport.arrays)),
    };
    return { ...kind, kappa: exact(kappa), means: exact(means), transport };
  }),
);

/** The nodes that are shown. `report.names` goes on with others, which a plan may need. */
export const nodes = range(kinds[0].means.length);

export const isShown = (node) => node >= 0 && node < nodes.length;

export const edges = range(graph.source.length);

export const endsOf = (edge) => [graph.source[edge], graph.target[edge]];

export const degrees = nodes.map(() => 0);
for (const ends of [graph.source, graph.target]) for (const node of ends) degrees[node]++;

export const JOINER = report.directed ? "→" : "–";

/** A node's name, with the longer one that the file may give it. */
export function fullName(node) {
  const [name, label] = [report.names[node], report.labels?.[node]];
  return label && label !== name ? `${name}, ${label}` : name;
}

export const edgesOf = (node) =>
  edges.filter((edge) => graph.source[edge] === node || graph.target[edge] === node);

export const pairName = (ends, nameOf = fullName) => ends.map(nameOf).join(` ${JOINER} `);

/** The change of the state that chooses a pair. */
export const choosing = ({ ends }) => ({ from: report.names[ends[0]], to: report.names[ends[1]] });

export const isSame = (a, b) =>
  (a[0] === b[0] && a[1] === b[1]) || (!report.directed && a[0] === b[1] && a[1] === b[0]);

/** The chosen kind, the chosen node or −1, and the chosen pair, which is at first the lowest. */
export function choiceOf(state) {
  const kind = kinds.find(({ name }) => name === state.kind) ?? kinds[0];
  const [node, ...ends] = [state.node, state.from, state.to].map((name) =>
    report.names.indexOf(name),
  );
  const listed = kind.lowest.find((pair) => isSame(pair.ends, ends));
  const edge = edges.find((each) => isSame(endsOf(each), ends));
  const curvature = kind.kappa[edge];
  const drawn = Number.isFinite(curvature) ? { ends: endsOf(edge), curvature } : null;
  return { kind, node: isShown(node) ? node : -1, pair: listed ?? drawn ?? kind.lowest[0] };
}

export const lineScale = (kind, theme) => diverging(theme.ramps.strokes, kind.range);

export const areaScale = (kind, theme) => diverging(theme.ramps.curvature, kind.range);

export const pairRow = ({ ends, curvature }) => ({
  source: report.names[ends[0]],
  target: report.names[ends[1]],
  curvature,
});

export const edgeRows = (kind, chosen) =>
  chosen.map((edge) => pairRow({ ends: endsOf(edge), curvature: kind.kappa[edge] }));
