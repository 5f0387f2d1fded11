// A table in which each row is a link, and whose order may be kept in the state.

import { html } from "core/dom";
import { fixed } from "core/numbers";
import { go, link } from "core/state";

const byWords = new Intl.Collator("en", { numeric: true }).compare;

/** The column of a row's curvature. */
export const CURVATURE = {
  key: "curvature",
  title: "κ",
  number: true,
  value: (row) => row.curvature,
  show: ({ curvature }) =>
    html("strong", { class: curvature < -1e-9 ? "negative" : "positive" }, fixed(curvature, 3)),
};

/**
 * Each column has a `key`, a `title` and a row's `value`, and may say how to `show` that value.
 * `leadsTo(row)` is a change of the state. `sort` is a column's key, after a minus for falling order;
 * without it the order is fixed.
 */
export function listing(rows, columns, { leadsTo, isChosen, sort = "" }) {
  const falling = sort?.startsWith("-");
  const sortedBy = sort && columns.find(({ key }) => key === sort.replace(/^-/, ""));
  const compare = (a, b) => (typeof a === "number" ? a - b : byWords(a, b));
  const order = (a, b) =>
    sortedBy ? (falling ? -1 : 1) * compare(sortedBy.value(a), sortedBy.value(b)) : 0;

  const heading = (column) => {
    const isSorted = column === sortedBy;
    const click = () => go({ sort: `${isSorted && !falling ? "-" : ""}${column.key}` });
    return html(
      "th",
      {
        scope: "col",
        class: column.number ? "number" : null,
        "aria-sort": isSorted ? (falling ? "descending" : "ascending") : null,
      },
      sort
        ? html("button", { type: "button", "data-key": column.key, click }, column.title)
        : column.title,
    );
  };
  const line = (row) => {
    const anchor = html("a", {
      href: link(leadsTo(row)),
      "data-key": `${columns.find(({ isLink }) => isLink).title} ${rows.indexOf(row)}`,
      "aria-current": isChosen(row) || null,
    });
    const cells = columns.map((column) => {
      const content = column.show?.(row) ?? String(column.value(row));
      if (column.isLink) anchor.append(content);
      return html(
        "td",
        { class: column.number ? "number" : column.isLong ? "clipped" : null },
        column.isLink ? anchor : content,
      );
    });
    const click = ({ target }) => anchor.contains(target) || anchor.click();
    return html("tr", { class: isChosen(row) ? "chosen" : null, click }, cells);
  };
  const table = html(
    "table",
    {},
    html("thead", {}, html("tr", {}, columns.map(heading))),
    html("tbody", {}, rows.toSorted(order).map(line)),
  );
  return html("div", { class: "listing" }, table);
}
