// A figure on the page: its words, its picture, its colour bars, and the buttons that save it.

import { byId, html, replaceContent } from "core/dom";
import { completeLinks } from "core/state";
import { capitalised, sentences } from "core/text";
import { theme } from "core/theme";
import { colourBars } from "figure/bars";
import { plot, unplot } from "figure/plot";
import { SAVERS } from "figure/save";

/**
 * @typedef {object} Figure
 * @property {string} name The start of the names of its files.
 * @property {string} title
 * @property {string} [about] Which run or head it shows.
 * @property {string} [source] The same, for a saved figure, which has no page around it.
 * @property {string} [view] In a model that has sinks, whether it is with them or without.
 * @property {string} [caption]
 * @property {string} [hint] What the reader can do with it, which a saved figure leaves out.
 * @property {string | number} [key] It changes whenever the picture does.
 * @property {(width: number, theme: any) => Element | {data: object[], layout: object}} draw
 * @property {(theme: any) => {label: string, scale: Function, values: number[]}[]} [bars]
 * @property {() => object[]} table Its numbers.
 */

const frames = new Map();

// Painting changes a figure's height, which must not happen while its size is being reported.
const resizing = new ResizeObserver((entries) =>
  requestAnimationFrame(() => {
    for (const { target } of entries) paint(frames.get(target.id));
  }),
);

/**
 * Show a figure in the element with this id, or hide the element if there is no figure.
 * @param {string} id
 * @param {Figure | null} figure
 */
export function show(id, figure) {
  byId(id).hidden = !figure;
  if (!frames.has(id)) frames.set(id, newFrame(byId(id)));
  paint(Object.assign(frames.get(id), { figure }));
}

function newFrame(element) {
  const frame = {
    element,
    words: html("figcaption"),
    body: html("div", { class: "body" }),
    bars: html("div", { class: "bars" }),
  };
  element.append(frame.words, frame.body, frame.bars);
  resizing.observe(element);
  return frame;
}

function paint(frame) {
  const { figure, element, words, body, bars } = frame;
  const [width, colours] = [element.clientWidth, theme()];
  const painted = JSON.stringify([figure?.key, figure?.view, width, colours.name]);
  if (!figure || !width || painted === frame.painted) return;
  frame.painted = painted;

  const picture = figure.draw(width, colours);
  if (picture instanceof Element) {
    unplot(body);
    replaceContent(body, picture, { keepScroll: words.firstChild?.textContent === figure.title });
  } else {
    plot(body, picture, width, colours, `${figure.title}. Its numbers can be saved as CSV.`);
  }
  if (figure.bars)
    plot(bars, colourBars(figure.bars(colours), width, colours), width, colours, "Colour bar");
  const about = [figure.about, figure.view].filter(Boolean).join(", ");
  words.replaceChildren(
    html("h3", {}, figure.title),
    saveButtons(frame, picture instanceof HTMLElement ? ["csv"] : ["svg", "png", "csv"]),
    html("p", { class: "about" }, figure.about ? about : capitalised(about)),
    html("p", { class: "caption" }, sentences(figure.caption, figure.hint)),
  );
  completeLinks(element);
}

function saveButtons(frame, formats) {
  const button = (format) => {
    const name = format.toUpperCase();
    const purpose =
      format === "csv"
        ? `Save the numbers of “${frame.figure.title}” as CSV`
        : `Save “${frame.figure.title}” as ${name}`;
    return html(
      "button",
      { type: "button", "aria-label": purpose, title: purpose, click: () => SAVERS[format](frame) },
      name,
    );
  };
  return html("span", { class: "save" }, formats.map(button));
}
