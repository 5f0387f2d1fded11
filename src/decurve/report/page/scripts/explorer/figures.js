// The figures of one head on one graph at one step.

import { histogram } from "charts/histogram";
import { matrix } from "charts/matrix";
import { report } from "core/data";
import { html } from "core/dom";
import { brief, counted, percent } from "core/numbers";
import { go } from "core/state";
import { capitalised, clipped, sentences } from "core/text";
import { nodesAtWork } from "explorer/closeup";
import { drawImage } from "explorer/image";
import { drawMolecule } from "explorer/molecule";
import { takenScale } from "explorer/paint";
import { drawTokens } from "explorer/tokens";
import { heading } from "explorer/view";
import { CURVATURE, listing } from "figure/listing";

const LONGER_SCALE = {
  curc: "This head has a longer scale. Its values are so low because only tiny weights lead between the sources of a strong tie, and a weight w counts as a distance of 1/w.",
  ollivier:
    "This head has a longer scale. Its values are so low because κ divides by the distance between two value vectors, and these nearly coincide.",
};
const MOST_NAMED = 3;

const longerScale = ({ frame }, { isLonger }) =>
  isLonger && (LONGER_SCALE[frame.kind] ?? "This head has a longer scale.");
const pairName = ({ nameOf, joiner }, { x, y }) => `${nameOf(x)} ${joiner} ${nameOf(y)}`;
const ends = ({ labelOf }, x, y) => ({
  receiver: x,
  receiver_label: labelOf(x),
  sender: y,
  sender_label: labelOf(y),
});

export function sceneFigure(view, closeup) {
  const { scene, sinks, parked } = closeup;
  const { image, name } = view.graph;
  const draw = (width, theme) =>
    image && scene.patches
      ? drawImage(closeup, image, width, theme)
      : (scene.places ? drawMolecule : drawTokens)(closeup, width, theme);
  const words = heading(view);
  const named = name && view.run.noun !== "text" ? ` · ${clipped(name, 120)}` : "";
  const { caption, column, values, ...shown } = (closeup.taken ? asTaken : asCurvature)(
    view,
    closeup,
  );
  return {
    ...words,
    ...shown,
    about: words.about + named,
    source: words.source + named,
    caption: sentences(
      scene.nodes.length < scene.total &&
        `It shows the ${scene.nodes.length} of ${counted(scene.total, "node")} that are nearest to the layer’s lowest pair.`,
      caption,
      closeup.leftOut.size && "A dashed box is a sink.",
    ),
    draw,
    table: () =>
      scene.nodes.map((node, place) => ({
        node,
        label: closeup.labelOf(node),
        [column]: values[place],
        ...(sinks.size && { sink: sinks.has(node), share_given_to_sinks: parked[place] }),
      })),
  };
}

function asCurvature(view, { scene, nodeValues, nodeScale, parked }) {
  const [node] = view.run.nodeNouns;
  return {
    title: `Curvature of each ${node}`,
    caption: sentences(
      view.frame.byStrongestArc
        ? `Its colour is the curvature between it and the ${node} that it takes most from.`
        : "Its colour is the mean curvature of its pairs.",
      "Numbered arcs are the lowest pairs.",
      parked.some((share) => share >= report.parkedShare) &&
        `A faded ${node} does not use this head${scene.places || scene.patches ? "" : ", and an underlined one does"}.`,
      longerScale(view, nodeScale),
    ),
    hint: `Choose any ${node} to see what it takes.`,
    column: "curvature",
    values: nodeValues,
    bars: (theme) => [{ label: "κ", scale: nodeScale(theme), values: nodeValues }],
  };
}

function asTaken(view, closeup) {
  const { scene, receiver, taken, parked, nameOf } = closeup;
  const strongest = scene.nodes
    .map((node, place) => ({ node, weight: taken[place] }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MOST_NAMED)
    .map(({ node, weight }) => `${brief(weight, 2)} from ${nameOf(node)}`);
  const label = closeup.labelOf(receiver);
  const toSinks = parked[scene.nodes.indexOf(receiver)];
  return {
    title: `What ${label ? `“${label}” (${receiver})` : receiver} takes from each ${view.run.nodeNouns[0]}`,
    caption: sentences(
      strongest.length
        ? `It takes ${new Intl.ListFormat("en-GB").format(strongest)}.`
        : "It takes nothing.",
      closeup.leftOut.size &&
        toSinks >= 0 &&
        `These are shares of the ${percent(1 - toSinks)} that the sinks leave.`,
      !closeup.holdsAllSenders && "To keep the file small, it holds only the strongest senders.",
    ),
    hint: `Choose the same ${view.run.nodeNouns[0]} again to see the curvature.`,
    column: "weight",
    values: taken,
    bars: (theme) => [{ label: "weight", scale: takenScale(closeup, theme), values: taken }],
  };
}

export function pairsFigure(view, closeup) {
  const { pairs, chosen } = closeup;
  const columns = [
    { title: "", value: ({ rank }) => rank },
    {
      title: closeup.isMutual ? "Pair" : "Receiver ← sender",
      value: (pair) => pairName(closeup, pair),
      isLink: true,
    },
    CURVATURE,
  ];
  const choices = {
    leadsTo: ({ key }) => ({ pair: key, node: "", at: "scene" }),
    isChosen: (pair) => pair === chosen,
  };
  const verdict = !pairs.length
    ? "No pair has a curvature here."
    : pairs[0].curvature < -1e-9
      ? "Choose one to mark it."
      : "None is negative.";
  return {
    ...heading(view),
    about: "",
    title: "Lowest pairs",
    caption: sentences(verdict, view.frame.hasRepeats && "Repeats of one word are left out."),
    draw: () => listing(pairs, columns, choices),
    table: () => pairs.map(({ x, y, curvature }) => ({ ...ends(closeup, x, y), curvature })),
  };
}

/** The nodes that use the head, and the sinks that take the rest. */
export function workFigure(view, closeup) {
  if (!closeup.sinks.size) return null;
  const [noun] = view.run.nodeNouns;
  const table = (rows, title, shareTitle) => {
    const columns = [
      { title, value: ({ node }) => closeup.nameOf(node), isLink: true },
      { title: shareTitle, value: ({ share }) => percent(share), number: true },
    ];
    const leadsTo = ({ node }) => ({
      node,
      ...(closeup.leftOut.has(node) && { sinks: "in" }),
      at: "scene",
    });
    const isChosen = ({ node }) => node === closeup.receiver;
    return rows.length > 0 && listing(rows, columns, { leadsTo, isChosen });
  };
  const sinks = Array.from(closeup.sinks, ([node, share]) => ({ node, share }));
  const atWork = nodesAtWork(closeup);
  sinks.sort((a, b) => b.share - a.share);
  const rowsOf = (rows, role) =>
    rows.map(({ node, share }) => ({ node, label: closeup.labelOf(node), role, share }));
  return {
    ...heading(view),
    about: "",
    view: "",
    title: "Where this head is at work",
    caption: `${atWork.length ? `It is at work at each ${noun} that` : `It is idle, because no ${noun}`} gives the sinks less than ${percent(report.parkedShare)} of its weight.`,
    key: [heading(view).key, view.withSinks].join(),
    draw: () =>
      html(
        "div",
        { class: "sinks" },
        table(atWork, capitalised(noun), "Not given to sinks"),
        table(sinks, "Sink", "Its mean share"),
      ),
    table: () => [...rowsOf(atWork, "at work"), ...rowsOf(sinks, "sink")],
  };
}

function matrixFigure(
  view,
  closeup,
  { title, caption, quantity, column, values, scaleOf, joiner },
) {
  const {
    scene: { mapped, total, places },
    pairs,
    chosen,
  } = closeup;
  const marked = pairs.filter(({ x, y }) => mapped.includes(x) && mapped.includes(y));
  const chart = matrix({
    values,
    scaleOf,
    quantity,
    joiner,
    names: mapped.map(closeup.nameOf),
    ticks: mapped.map((node) =>
      places
        ? `${clipped(closeup.labelOf(node), 8)} ${node}`.trim()
        : closeup.labelOf(node) || String(node),
    ),
    rowTitle: "receiver",
    columnTitle: "sender",
    marks: marked.map((pair) => ({
      row: mapped.indexOf(pair.x),
      column: mapped.indexOf(pair.y),
      rank: pair.rank,
      isChosen: pair === chosen,
    })),
    click: (row, col) =>
      marked.some(({ key }) => key === `${mapped[row]}-${mapped[col]}`) &&
      go({ pair: `${mapped[row]}-${mapped[col]}` }),
  });
  const cells = () =>
    values.map((value, cell) => ({
      ...ends(closeup, mapped[Math.floor(cell / mapped.length)], mapped[cell % mapped.length]),
      [column]: value,
    }));
  return {
    ...heading(view),
    ...chart,
    title,
    caption: sentences(
      caption,
      marked.length &&
        `The lowest pairs${view.frame.hasRepeats ? " of different words" : ""} are numbered.`,
      mapped.length < total && `It shows ${mapped.length} of ${counted(total, "node")}.`,
      closeup.isCoarse && "Values are rounded to about two digits.",
    ),
    table: () => cells().filter((row) => !Number.isNaN(row[column])),
  };
}

export const weightsFigure = (view, closeup) =>
  matrixFigure(view, closeup, {
    title: "Weights",
    caption: sentences(
      "How much each receiver takes from each sender.",
      closeup.leftOut.size &&
        "The sinks are blank, and the rest of each row is scaled to sum to 1.",
    ),
    quantity: "weight",
    column: "weight",
    values: closeup.weights,
    scaleOf: closeup.weightScale,
    joiner: "←",
  });

export const curvatureFigure = (view, closeup) =>
  matrixFigure(view, closeup, {
    title: "Curvature of each pair",
    caption: sentences(
      closeup.isSampled
        ? "Only a sample of the pairs was solved, with the lowest; the others are blank."
        : "A blank pair has no curvature.",
      longerScale(view, closeup.kappaScale),
    ),
    quantity: "κ",
    column: "curvature",
    values: closeup.kappa,
    scaleOf: closeup.kappaScale,
    joiner: closeup.joiner,
  });

export function histogramFigure(view, { counts, medians, kappaScale, isSampled }) {
  const total = counted(
    counts.reduce((sum, count) => sum + count),
    "pair",
  );
  const lines = report.series.map((series, place) => ({ ...series, value: medians[place] }));
  return {
    ...heading(view),
    ...histogram({
      edges: report.edges,
      counts,
      medians: lines,
      scaleOf: kappaScale,
      noun: "pair",
    }),
    title: "Distribution in this head",
    caption: `${isSampled ? `A random sample of ${total}` : `All ${total}`}. The lines are medians.`,
  };
}
