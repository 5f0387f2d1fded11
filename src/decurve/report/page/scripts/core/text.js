// Text in drawings, which must be measured before it is placed.

import { svg } from "core/dom";

export const FONT = getComputedStyle(document.body).fontFamily;

const ruler = document.createElement("canvas").getContext("2d");

export function widthOf(text, size = 12, weight = 400) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

export const capitalised = (text) => text.slice(0, 1).toUpperCase() + text.slice(1);

/** Those of the parts that are given, one after another. */
export const sentences = (...parts) => parts.filter(Boolean).join(" ");

/** At most `most` characters. With `keepEnd` it is the start that goes, as for a module's name. */
export function clipped(text, most, keepEnd = false) {
  const letters = [...text];
  if (letters.length <= most) return text;
  return keepEnd
    ? `…${letters.slice(1 - most).join("")}`
    : `${letters.slice(0, most - 1).join("")}…`;
}

/** The lines of a text that is broken between words, or within one that is too long for a line. */
export function wrapped(text, width, size, weight) {
  const fits = (line) => widthOf(line.trimEnd(), size, weight) <= width;
  const lines = [""];
  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines.at(-1) + piece)) lines.push(lines.pop() + piece);
    else lines.push(piece);
  }
  return lines.map((line) => line.trim()).filter(Boolean);
}

/** A text whose middle height is at y. */
export const label = (text, x, y, fill, attributes = {}) =>
  svg("text", { x, y, fill, dy: "0.35em", "text-anchor": "middle", ...attributes }, text);

/** The root of a drawing. It names its font, so that it looks the same once it is saved. */
export const drawing = (width, height, attributes, ...children) =>
  svg("svg", { width, height, "font-family": FONT, "font-size": 12, ...attributes }, children);
