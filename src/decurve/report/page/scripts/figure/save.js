// Saving a figure as it stands, with its words and its colour bars, and saving its numbers.
// Plotly exports its own charts. What is added here is the words, and the drawings that are ours.

import { html, svg } from "core/dom";
import { drawing, label, wrapped } from "core/text";
import { theme } from "core/theme";
import { csv } from "figure/csv";
import { plottedSvg } from "figure/plot";

const MARGIN = 20;
const PNG_SCALE = 3;
const MOST_PIXELS = 16e6; // Safari makes no larger canvas.
const NOT_IN_XML = /(?![\t\n\r])[\p{Cc}\ufffe\uffff]/gu;

export const SAVERS = {
  svg: async (frame) => download(await svgFile(frame), frame.figure, "svg"),
  png: async (frame) => download(await pngFile(frame), frame.figure, "png"),
  csv: ({ figure }) => download(csvFile(figure), figure, "csv"),
};

/** Words as a part of a file's name, with nothing that any system forbids there. */
export const fileName = (words) =>
  [
    ...words
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, ""),
  ]
    .slice(-120)
    .join("");

function download(file, figure, suffix) {
  const href = URL.createObjectURL(file);
  const name = fileName(`${figure.name} ${figure.title} ${figure.view ?? ""}`);
  html("a", { href, download: `${name}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function csvFile({ table, view }) {
  const rows = view ? table().map((row) => ({ ...row, view })) : table();
  // The byte order mark tells Excel that this is UTF-8.
  return new Blob(["\ufeff", csv(rows)], { type: "text/csv" });
}

async function svgFile({ figure, element, body, bars }) {
  const { paper, ink, muted } = theme();
  const width = element.clientWidth;
  const picture = body.role === "img" ? await plottedSvg(body) : body.firstChild.cloneNode(true);
  for (const link of picture.querySelectorAll("a"))
    link.replaceWith(svg("g", {}, [...link.childNodes]));

  const parts = [];
  let top = MARGIN;
  const blocks = [
    [figure.title, 15, 600, ink],
    [[figure.source ?? figure.about, figure.view].filter(Boolean).join(", "), 13, 400, ink],
    [figure.caption, 12, 400, muted],
  ];
  for (const [text = "", size, weight, colour] of blocks) {
    for (const line of wrapped(text, width, size, weight)) {
      parts.push(
        label(line, MARGIN, top + 0.7 * size, colour, {
          "text-anchor": "start",
          "font-size": size,
          "font-weight": weight,
        }),
      );
      top += 1.45 * size;
    }
  }
  top += 8;
  for (const part of figure.bars ? [picture, await plottedSvg(bars)] : [picture]) {
    parts.push(
      svg(
        "g",
        { transform: `translate(${MARGIN + (width - part.getAttribute("width")) / 2} ${top})` },
        part,
      ),
    );
    top += Number(part.getAttribute("height"));
  }
  const size = [width + 2 * MARGIN, Math.ceil(top + MARGIN)];
  const whole = drawing(
    ...size,
    { viewBox: `0 0 ${size.join(" ")}` },
    svg("rect", { width: size[0], height: size[1], fill: paper }),
    parts,
  );
  return new Blob([new XMLSerializer().serializeToString(whole).replace(NOT_IN_XML, "\ufffd")], {
    type: "image/svg+xml",
  });
}

async function pngFile(frame) {
  const image = html("img", { src: URL.createObjectURL(await svgFile(frame)) });
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(MOST_PIXELS / image.width / image.height));
  const canvas = html("canvas", {
    width: Math.floor(scale * image.width),
    height: Math.floor(scale * image.height),
  });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
