// The figures of a network's page.

import { histogram } from "charts/histogram";
import { matrix } from "charts/matrix";
import { report } from "core/data";
import { html } from "core/dom";
import { brief, counted } from "core/numbers";
import { go } from "core/state";
import { sentences } from "core/text";
import { CURVATURE, listing } from "figure/listing";
import {
  areaScale,
  choosing,
  degrees,
  edgeRows,
  edges,
  edgesOf,
  endsOf,
  fullName,
  graph,
  isSame,
  isShown,
  JOINER,
  lineScale,
  nodes,
  pairName,
  pairRow,
} from "network/graph";
import { drawMap } from "network/map";
import { bandsOf, drawPlan, lengthScale } from "network/plan";
import { cheapestPlan } from "network/transport";

const MOST_LISTED = 100;
const { name, noun, names } = report;
const own = { name, source: name };
const shortName = ({ ends }) => pairName(ends, (node) => names[node]);

/** What a kind is called. Where the page has only one, it is just the curvature. */
const titleOf = (kind) =>
  (report.kinds.length > 1 && { bottleneck: "Bottleneck curvature", curc: "CURC" }[kind.name]) ||
  "Curvature";
const inASentence = (kind) => titleOf(kind).replace(/^[A-Z](?=[a-z])/, (cap) => cap.toLowerCase());

export function mapFigure(choice, camera) {
  const { kind, node, pair } = choice;
  return {
    ...own,
    key: JSON.stringify([kind.name, node, pair.ends, camera]),
    title: `${titleOf(kind)} of each edge`,
    caption: sentences(
      `${report.caption}. A node has the mean colour of its edges.`,
      node < 0 && pair.ends.every(isShown) && `The rings mark ${shortName(pair)}.`,
      kind.kappa.some(Number.isNaN) && "The palest edges have no curvature.",
    ),
    draw: (width, theme) => drawMap(choice, camera, width, theme),
    bars: (theme) => [{ label: "κ", scale: lineScale(kind, theme), values: kind.kappa }],
    table: () => edgeRows(kind, edges),
  };
}

export function matrixFigure({ kind, node, pair }) {
  const values = Array(nodes.length ** 2).fill(NaN);
  for (const edge of edges) {
    values[graph.source[edge] * nodes.length + graph.target[edge]] = kind.kappa[edge];
    if (!report.directed)
      values[graph.target[edge] * nodes.length + graph.source[edge]] = kind.kappa[edge];
  }
  const [row, column] = node < 0 ? pair.ends : [node, node];
  return {
    ...own,
    key: [kind.name, row, column].join(),
    title: `${titleOf(kind)} of each ${noun}`,
    caption: `${report.caption}. The frame marks ${node < 0 ? shortName(pair) : names[node]}.`,
    ...matrix({
      values,
      names: names.slice(0, nodes.length),
      ticks: names.slice(0, nodes.length),
      joiner: JOINER,
      quantity: "κ",
      scaleOf: (theme) => areaScale(kind, theme),
      largest: 680,
      rowTitle: report.directed ? "source" : "",
      columnTitle: report.directed ? "target" : "",
      marks: [{ row, column, isChosen: true }],
      click: (chosen) => go({ node: names[chosen] }),
    }),
    table: () => edgeRows(kind, edges),
  };
}

/** Rows with a `text` and a `curvature`, the lowest first. `links` are those of `listing`. */
function lowestFirst(title, rows, links, hint = "") {
  const sorted = rows.filter(({ curvature }) => !Number.isNaN(curvature));
  sorted.sort((a, b) => a.curvature - b.curvature);
  const columns = [{ title, value: (row) => row.text, isLink: true }, CURVATURE];
  const part = `The ${MOST_LISTED} lowest of ${sorted.length.toLocaleString("en")}.`;
  return {
    ...own,
    caption: (sorted.length > MOST_LISTED ? part : "The lowest come first.") + hint,
    draw: () => listing(sorted.slice(0, MOST_LISTED), columns, links),
  };
}

export function nodesFigure(kind) {
  const rows = nodes.map((node) => ({ node, text: fullName(node), curvature: kind.means[node] }));
  const leadsTo = ({ node }) => ({ node: names[node], view: "", at: "map" });
  return {
    ...lowestFirst("Node", rows, { leadsTo, isChosen: () => false }),
    key: kind.name,
    title: `Mean ${inASentence(kind)} of each node`,
    table: () =>
      rows.map(({ node, curvature }) => ({
        node: names[node],
        edges_shown: degrees[node],
        curvature,
      })),
  };
}

export function neighboursFigure({ kind, node, pair }) {
  const touching = edgesOf(node);
  const rows = touching.map((edge) => {
    const ends = endsOf(edge);
    const arrow = ends[0] === node ? "→ " : "← ";
    return {
      ends,
      text: (report.directed ? arrow : "") + fullName(ends[0] + ends[1] - node),
      curvature: kind.kappa[edge],
    };
  });
  const links = {
    leadsTo: (row) => ({
      ...choosing(row),
      ...(kind.transport ? { at: "plan" } : { node: "", at: "map" }),
    }),
    isChosen: (row) => isSame(row.ends, pair.ends),
  };
  return {
    ...lowestFirst("Other end", rows, links, kind.transport ? " Each leads to its plan." : ""),
    key: [kind.name, node, pair.ends].join(),
    title: `The edges of ${fullName(node)}`,
    table: () => edgeRows(kind, touching),
  };
}

export function lowestFigure({ kind, pair }) {
  const columns = [
    { title: noun === "edge" ? "Edge" : "Pair", value: ({ ends }) => pairName(ends), isLink: true },
    CURVATURE,
  ];
  return {
    ...own,
    key: [kind.name, pair.ends].join(),
    title: `The ${kind.lowest.length} lowest`,
    caption: `Choose one to mark it on the map${kind.transport ? ", and to see its plan" : ""}.`,
    draw: () =>
      listing(kind.lowest, columns, {
        leadsTo: (row) => ({ ...choosing(row), node: "", at: kind.transport ? "plan" : "map" }),
        isChosen: (row) => row === pair,
      }),
    table: () => kind.lowest.map(pairRow),
  };
}

let lastPlan = null;

/** A plan can take a second to find, and so is kept while other choices change. */
export function planFigure({ kind, pair }) {
  const key = [kind.name, pair.ends].join();
  if (kind.transport && lastPlan?.key !== key) lastPlan = { key, ...solvedFigure(kind, pair) };
  return kind.transport && lastPlan;
}

function solvedFigure({ transport }, { ends, curvature }) {
  const { factor, unit } = transport;
  const plan = cheapestPlan(transport, ends);
  const heading = { ...own, title: `Transport plan of ${pairName(ends)}` };
  const error = plan && factor * (1 - plan.cost / plan.distance) - curvature;
  if (!plan || !(Math.abs(error) <= 1e-4 * Math.max(1, Math.abs(curvature)))) {
    const reason =
      "This plan needs more of the network, or more digits, than the page holds. " +
      "In Python, decurve.explain finds it.";
    return { ...heading, draw: () => html("p", { class: "note" }, reason), table: () => [] };
  }
  const bands = bandsOf(plan, fullName);
  const formula = `1 − ${brief(plan.cost * unit, 4)} / ${brief(plan.distance * unit, 4)}`;
  return {
    ...heading,
    caption: `κ = ${factor === 1 ? formula : `${factor} × (${formula})`} = ${brief(curvature, 4)}: its cost against the distance between the two ends. A band is as wide as its mass, and its colour is how far it goes, as a multiple of that distance.`,
    draw: (width, theme) => drawPlan(ends.map(fullName), bands, width, theme),
    bars: (theme) => [
      {
        label: "distance",
        scale: lengthScale(bands, theme),
        values: bands.length,
      },
    ],
    table: () =>
      plan.moves.map((move) => ({
        source: fullName(move.ends[0]),
        target: fullName(move.ends[1]),
        mass: move.mass,
        distance: move.length * unit,
      })),
  };
}

export function histogramFigure(kind, theme) {
  const medians = [{ label: "median", value: kind.median, colour: theme.ink, line: "dash" }];
  const total = kind.histogram.counts.reduce((sum, count) => sum + count);
  return {
    ...own,
    key: kind.name,
    title: `Distribution of ${inASentence(kind)}`,
    caption: `All ${counted(total, noun)} that have one.`,
    ...histogram({
      ...kind.histogram,
      medians,
      scaleOf: (colours) => (report.isMatrix ? areaScale : lineScale)(kind, colours),
      noun,
      height: 280,
    }),
  };
}
