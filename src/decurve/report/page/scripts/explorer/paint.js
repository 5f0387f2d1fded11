// How a node looks in any drawing: in the colour of its curvature, or of what the chosen node takes
// from it. A sink that is left out is set apart, and a node that does not use the head is faded.

import { css, inkOn, sequential } from "core/colour";
import { report } from "core/data";
import { svg } from "core/dom";
import { brief, extent, fixed, percent } from "core/numbers";
import { go } from "core/state";

const FADED = 0.22;

/** The colours of what the chosen node takes. */
export const takenScale = ({ taken }, theme) =>
  sequential(theme.ramps.weight, Math.max(extent(taken)[1], 0) || 1);

/**
 * For the node at a place in the scene: the attributes of its `group` and of its shape (`look`),
 * the `ink` of its label, a `tip`, and whether it `isAtWork` where others are not. A click chooses the node, and another lets it go.
 */
export function painter(closeup, theme) {
  const { scene, receiver, taken, parked, leftOut } = closeup;
  const scale = taken ? takenScale(closeup, theme) : closeup.nodeScale(theme);
  const hasFaded = parked.some((share) => share >= report.parkedShare);
  return (place) => {
    const [node, value] = [scene.nodes[place], (taken ?? closeup.nodeValues)[place]];
    const tip = (words) => svg("title", {}, `${closeup.nameOf(node)}: ${words}`);
    if (leftOut.has(node)) {
      const look = { fill: theme.paper, stroke: theme.ink, "stroke-dasharray": "3 2" };
      return { group: {}, look, ink: theme.ink, tip: tip("a sink") };
    }
    const isChosen = node === receiver;
    const group = { class: "choosable", click: () => go({ node: isChosen ? "" : node }) };
    const outline = isChosen && { stroke: theme.ink, "stroke-width": 2.5 };
    const toSinks = parked[place] >= 0 ? `; it gives the sinks ${percent(parked[place])}` : "";
    if (Number.isNaN(value)) {
      const look = { fill: theme.paper, stroke: theme.rule, ...outline };
      return { group, look, ink: theme.muted, tip: tip(`no value${toSinks}`) };
    }
    const look = { fill: css(scale(value)), ...(taken && { stroke: theme.rule }), ...outline };
    if (taken) return { group, look, ink: inkOn(scale(value)), tip: tip(brief(value)) };
    const isFaded = parked[place] >= report.parkedShare;
    return {
      group,
      isAtWork: hasFaded && !isFaded,
      look: { ...look, ...(isFaded && { "fill-opacity": FADED }) },
      ink: isFaded ? theme.muted : inkOn(scale(value)),
      tip: tip(fixed(value) + toSinks),
    };
  };
}
