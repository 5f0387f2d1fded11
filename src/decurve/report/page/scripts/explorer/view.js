// From the state, in which anything may be missing or out of date, to a view that the page holds.

import { report } from "core/data";
import { least } from "core/numbers";
import { capitalised } from "core/text";

/** Some frames, and the one that is nearest to a step. Without a step, that is the last. */
function atStep(frames, step) {
  const distance = (frame) => Math.abs(frame.step - step);
  return {
    frames,
    frame: Number.isFinite(parseFloat(step)) ? least(frames, distance) : frames.at(-1),
  };
}

/** The run, graph, layer, head and step that are nearest to those that the state asks for. */
function viewOf(state) {
  const asked = (key) => (state[key] ? Number(state[key]) : NaN);
  const place = report.runs[asked("run")] ? asked("run") : 0;
  const run = report.runs[place];
  const chosen = (key, valid) =>
    [asked(key), run.opening[key], valid[0]].find((value) => valid.includes(value));

  const number = chosen(
    "graph",
    run.graphs.map((graph) => graph.number),
  );
  const graph = run.graphs.find((each) => each.number === number);
  const layers = [...new Set(graph.frames.map((frame) => frame.layer))].sort((a, b) => a - b);
  const layer = chosen("layer", layers);
  const head = chosen("head", run.layers[layer].heads);
  const frames = graph.frames.filter((frame) => frame.layer === layer);
  return {
    place,
    run,
    graph,
    layers,
    layer,
    head,
    ...atStep(frames, state.step),
    remark: "",
    node: asked("node"),
    withSinks: state.sinks === "in",
    pair: state.pair ?? "",
    fit: state.fit === "1",
  };
}

/** What can stand beside a view, as [value, text]: the other runs, and the other graphs of its own. */
export function besideOptions({ place, run, graph }) {
  const runs = report.runs
    .map(({ name }, other) => [`run-${other}`, name])
    .filter((_, other) => other !== place);
  return [
    ...runs,
    ...run.graphs
      .filter((other) => other !== graph)
      .map(({ number }) => [`graph-${number}`, `${run.noun} ${number}`]),
  ];
}

/** The view, and the same head in the run or on the graph that the state sets beside it, if any. */
export function viewsOf(state) {
  const view = viewOf(state);
  if (!besideOptions(view).some(([value]) => value === state.beside)) return [view];
  const [key, value] = state.beside.split("-");
  const same = { graph: `${view.graph.number}`, layer: `${view.layer}`, head: `${view.head}` };
  const other = viewOf({ ...state, ...same, [key]: value });
  const isTimeless = [view, other].some(({ run }) => run.steps.length < 2);
  return isTimeless ? [view, { ...other, ...atStep(other.frames) }] : inStep([view, other], state);
}

/** Two views under one slider keep to the steps that both hold. With none, each shows its last. */
function inStep(views, { step }) {
  const isShared = (frame) =>
    views.every(({ frames }) => frames.some((each) => each.step === frame.step));
  const count = views[0].frames.filter(isShared).length;
  const { unit } = views[0].run;
  const remark =
    count < 2
      ? `Side by side, each is shown at its last ${unit}.`
      : `Side by side, the slider has the ${count} ${unit}s that are held for both.`;
  return views.map((view) => {
    const frames = count < 2 ? view.frames.slice(-1) : view.frames.filter(isShared);
    const isCut = frames.length < view.frames.length;
    return { ...view, ...atStep(frames, step), remark: isCut ? remark : "" };
  });
}

/** The words for a view of a model that has sinks. */
export const viewName = ({ withSinks }) => (withSinks ? "with the sinks" : "without the sinks");

/** The words that say which head a figure shows. */
function describe({ run, graph, layer, head, frame }, { withStep = true, withGraph = true } = {}) {
  const parts = [
    withGraph && run.graphs.length > 1 && `${run.noun} ${graph.number}`,
    `layer ${run.layers[layer].name}`,
    `head ${head}`,
    withStep && run.steps.length > 1 && `${run.unit} ${frame.step}`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** What every figure of a view has: its `about`, its `name`, its `view` and its `key`. */
export function heading(view, options) {
  const [words, { run, place, pair, node, fit, frame, frames }] = [describe(view, options), view];
  const source = `${run.name}: ${words}`;
  return {
    about: report.runs.length > 1 ? source : capitalised(words),
    source,
    name: source,
    view: frame.hasSinks ? viewName(view) : "",
    key: [place, describe(view), pair, node, fit, frames.map(({ step }) => step)].join(),
  };
}
