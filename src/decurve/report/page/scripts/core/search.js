// Finding things by name, with every match listed below the field.
//
// An item has the `names` that it may be asked for by, of which the first counts most, the `text`
// that is shown and searched, and `keepsCase` if capitals change its meaning, as in a SMILES.

import { byId, html } from "core/dom";

const alike = new Intl.Collator("en", { sensitivity: "base", usage: "search" }).compare;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** The items that match: exact names first, in any case or accent, and otherwise in their order. */
export function matches(items, words) {
  const letters = folded(words);
  const rankOf = ({ names, text, keepsCase }) => {
    const exact = names.findIndex((name) => name === words || (!keepsCase && !alike(name, words)));
    if (exact >= 0) return (exact + (names[exact] === words ? 0 : 0.5)) / names.length;
    if (keepsCase) return text.includes(words) ? 3 : NaN;
    const place = folded(text).indexOf(letters);
    return place < 0 ? NaN : /[\p{L}\p{N}]$/u.test(folded(text).slice(0, place)) ? 3 : 2;
  };
  return items
    .map((item) => ({ item, rank: rankOf(item) }))
    .filter(({ rank }) => !Number.isNaN(rank))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

/** Let the page's search field list its matches among `itemsOf()`. Enter chooses the first. */
export function connectSearch(itemsOf, choose) {
  const [field, list] = [byId("find"), byId("matches")];
  function update() {
    const words = field.value.trim();
    const found = words ? matches(itemsOf(), words) : [];
    const count = `${found.length.toLocaleString("en")} match${found.length === 1 ? "" : "es"}`;
    list.hidden = !words;
    list.replaceChildren(html("span", { role: "status" }, found.length ? count : "No match"));
    for (const item of found)
      list.append(html("button", { type: "button", click: () => choose(item) }, item.text));
    return found;
  }
  field.oninput = update;
  field.onkeydown = ({ key }) => {
    const [best] = key === "Enter" ? update() : [];
    if (best) choose(best);
  };
}
