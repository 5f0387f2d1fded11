// The selectors, the search, the switches, the slider and Play. They show the view, and change
// nothing but the state.

import { report } from "core/data";
import { all, byId, setOptions } from "core/dom";
import { returnTo, shareInView } from "core/place";
import { connectSearch } from "core/search";
import { go, state } from "core/state";
import { clipped } from "core/text";
import { readable } from "explorer/closeup";
import { besideOptions, viewsOf } from "explorer/view";

const MILLISECONDS_A_STEP = 550;
const SMILES = /^(?:\[[^\]]+\]|Br|Cl|[BCNOPSFIbcnops\d*()=#$%:/\\.-])+…?$/;

let playing = 0;
let isAdvancing = false;

const graphName = ({ number, name }) => (name ? `${number}: ${clipped(name, 90)}` : `${number}`);

export function drawControls(view, beside) {
  if (!isAdvancing) setPlaying(false);
  const { run, graph, frames, frame } = view;
  const { nodes, labels } = graph.scenes[frame.scene];
  const nodeName = (node, place) => `${node} ${clipped(readable(labels[place]), 20)}`;
  const selectors = {
    run: [view.place, report.runs.map(({ name }, place) => [place, name])],
    graph: [graph.number, run.graphs.map((each) => [each.number, graphName(each)])],
    beside: [beside ? state().beside : "", [["", "nothing"], ...besideOptions(view)]],
    layer: [view.layer, view.layers.map((layer) => [layer, run.layers[layer].name])],
    head: [view.head, run.layers[view.layer].heads.map((head) => [head, head])],
    node: [
      nodes.includes(view.node) ? view.node : "",
      [["", "none"], ...nodes.map((node, place) => [node, nodeName(node, place)])],
    ],
  };
  for (const [id, [chosen, options]] of Object.entries(selectors))
    setOptions(byId(id), options, chosen);
  for (const id of ["graph", "beside"]) byId(id).parentElement.hidden = byId(id).length < 2;
  byId("find").parentElement.hidden = run.graphs.length < 3;
  for (const box of all(".sinks-switch")) box.checked = !view.withSinks;
  byId("fit").checked = view.fit;
  byId("remark").textContent = [run.remark, view.remark].filter(Boolean).join(" ");
  byId("time").hidden = frames.length < 2;
  byId("now").textContent = `${run.unit} ${frame.step}`;
  byId("step").max = frames.length - 1;
  byId("step").value = frames.indexOf(frame);
  byId("step").ariaValueText = `${run.unit} ${frame.step}`;
}

/** Tell the style sheet how much of the window the toolbar covers. */
export function measureToolbar() {
  const height = `${all(".toolbar")[0].offsetHeight + 16}px`;
  byId("explorer").style.setProperty("--toolbar", height);
}

/** Change a part of the view. The rest is written out, so that the address names one head. */
function choose(changes, options) {
  const [{ graph, layer, head }] = viewsOf(state());
  const isAnotherGraph = "graph" in changes || "run" in changes;
  const kept = { graph: graph.number, layer, head, pair: "", ...(isAnotherGraph && { node: "" }) };
  return go({ ...kept, ...changes }, options);
}

/** Choose, and scroll to the drawing unless the reader is looking at a figure that changes. */
async function chooseAndShow(changes) {
  await choose(changes);
  const watched = "node" in changes ? [byId("scene")] : all("#explorer figure");
  if (!watched.some((figure) => shareInView(figure) > 0.6)) returnTo({ at: "scene" });
}

const showFrame = (position) =>
  choose({ step: viewsOf(state())[0].frames[position].step }, { replace: true });

function setPlaying(on) {
  clearInterval(playing);
  playing = on ? setInterval(advance, MILLISECONDS_A_STEP) : 0;
  byId("play").textContent = on ? "Pause" : "Play";
}

function advance() {
  const [{ frames, frame }] = viewsOf(state());
  const next = (frames.indexOf(frame) + 1) % frames.length;
  isAdvancing = next < frames.length - 1;
  showFrame(next);
  isAdvancing = false;
}

function searchedGraphs() {
  const [{ run }] = viewsOf(state());
  return run.graphs.map(({ number, name }) => ({
    number,
    names: [`${number}`, `#${number}`, `${run.noun} ${number}`, name],
    text: name ? `${number}: ${name}` : `${number}`,
    keepsCase: run.noun === "molecule" && SMILES.test(name),
  }));
}

export function connectControls() {
  for (const key of ["run", "beside", "graph", "layer", "head", "node"])
    byId(key).onchange = () => chooseAndShow({ [key]: byId(key).value });
  connectSearch(searchedGraphs, ({ number }) => chooseAndShow({ graph: number }));
  for (const box of all(".sinks-switch"))
    box.onchange = () => go({ sinks: box.checked ? "" : "in", pair: "" });
  byId("fit").onchange = () => go({ fit: byId("fit").checked ? 1 : "" }, { replace: true });
  byId("step").oninput = () => showFrame(Number(byId("step").value));
  byId("play").onclick = () => {
    setPlaying(!playing);
    if (playing) advance();
  };
  new ResizeObserver(measureToolbar).observe(all(".toolbar")[0]);
}
