// Where the reader is on the page. A place is `at` a section or a figure, and some share of its
// height `past` its top, so that it means the same in a window of another size.

import { all, byId } from "core/dom";
import { least } from "core/numbers";

const pixels = (element, property) => parseFloat(getComputedStyle(element)[property]) || 0;

/** How far an element's top lies below the bars that stay at the top of the window. */
const depthOf = (element) =>
  element.getBoundingClientRect().top -
  pixels(document.documentElement, "scrollPaddingTop") -
  pixels(element, "scrollMarginTop");

export function placeOnPage() {
  const passed = all("main :is(header, section, figure)[id]").filter(
    (element) => element.offsetHeight && depthOf(element) < 2,
  );
  if (!scrollY || !passed.length) return { at: "", past: "" };
  const nearest = least(passed, (element) => -Math.round(depthOf(element)));
  const past = Math.max(-depthOf(nearest), 0) / nearest.offsetHeight;
  return { at: nearest.id, past: Number(past.toFixed(3)) || "" };
}

export function returnTo({ at = "", past = "" }) {
  const element = byId(at);
  if (!element?.offsetHeight) return scrollTo(0, 0);
  scrollBy(0, depthOf(element) + (Number(past) || 0) * element.offsetHeight);
}

/** The share of an element that is in view, or of the window if that is smaller. */
export function shareInView(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  const ceiling = top - depthOf(element);
  const seen = Math.min(bottom, innerHeight) - Math.max(top, ceiling);
  return height ? seen / Math.min(height, innerHeight - ceiling) : 0;
}

/** Go to a section, or to a figure that is not in view. The keyboard's focus goes along. */
export function bringIntoView(id) {
  const element = byId(id);
  if (!element || (element.matches("figure") && shareInView(element) > 0.9)) return;
  if (!element.hasAttribute("tabindex")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  returnTo({ at: id });
}
