// The list of a run's lowest pairs, each of which leads to its graph and head.

import { report } from "core/data";
import { capitalised } from "core/text";
import { viewName } from "explorer/view";
import { CURVATURE, listing } from "figure/listing";

export function lowestFigure(view, sort = "curvature") {
  const { run, place } = view;
  const lowest = view.withSinks && run.hasSinks ? run.lowestWithSinks : run.lowest;
  const names = new Map(run.graphs.map(({ number, name }) => [number, name]));
  const columns = [
    CURVATURE,
    {
      key: "pair",
      title: "Pair",
      value: ({ receiver, sender, mutual }) => `${receiver} ${mutual ? "↔" : "←"} ${sender}`,
      isLink: true,
    },
    {
      key: "layer",
      title: "Layer",
      value: ({ layer }) => layer,
      show: ({ layer }) => run.layers[layer].name,
    },
    { key: "head", title: "Head", value: ({ head }) => head },
    {
      key: "graph",
      title: capitalised(run.noun),
      value: ({ graph }) => graph,
      show: ({ graph }) => [graph, names.get(graph)].filter((part) => part !== "").join(": "),
      isLong: true,
    },
  ].slice(0, run.graphs.length > 1 ? 5 : 4);
  const leadsTo = ({ graph, layer, head }) => ({
    run: place,
    graph,
    layer,
    head,
    step: "",
    pair: "",
    node: "",
    at: "scene",
  });
  const isChosen = ({ graph, layer, head }) =>
    graph === view.graph.number && layer === view.layer && head === view.head;
  return {
    name: run.name,
    key: [place, sort, lowest.findIndex(isChosen)].join(),
    title: `The ${lowest.length} lowest pairs`,
    about: report.runs.length > 1 ? run.name : "",
    view: run.hasSinks ? viewName(view) : "",
    draw: () => listing(lowest, columns, { leadsTo, isChosen, sort }),
    table: () =>
      lowest.map(({ graph, layer, head, receiver, sender, curvature }) => ({
        graph,
        name: names.get(graph),
        layer: run.layers[layer].name,
        module: run.layers[layer].module,
        head,
        receiver,
        sender,
        curvature,
      })),
  };
}
