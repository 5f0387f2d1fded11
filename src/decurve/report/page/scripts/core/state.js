// The one state of the page. It lives in the address, after the #, and everything is drawn from it.
// So Back, a reload and a link all show what was chosen, and where the reader was.

import { all } from "core/dom";
import { bringIntoView, placeOnPage, returnTo } from "core/place";

const REST_MILLISECONDS = 120;
// This marks the entries of the history that the page has seen, as against a pasted address.
const SEEN = { isSeen: true };

const watchers = [];
let theme = "";
let resting = 0;

const parsed = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

export const state = () => parsed(location.hash);

/** The address of a link that makes these changes. An empty value puts a key back to its default. */
export const link = (changes) => `#${new URLSearchParams(changes)}`;

/** The whole address after some changes. One that names a place goes to its start. */
function changed(changes, now = state()) {
  const entries = Object.entries({ ...now, ...("at" in changes && { past: "" }), ...changes });
  return link(entries.filter(([, value]) => value !== ""));
}

function write(changes, { replace }) {
  const address = Object.assign(new URL(location.href), { hash: changed(changes) });
  const isSame = address.href === location.href;
  if (!isSame || !history.state)
    history[replace || isSame ? "replaceState" : "pushState"](SEEN, "", address);
}

function notePlace() {
  clearTimeout(resting);
  write(placeOnPage(), { replace: true });
  completeLinks();
}

/** Change the state. With `replace`, as while a slider moves, Back passes over the change. */
export function go(changes, { replace = false } = {}) {
  if (!replace) write(placeOnPage(), { replace: true });
  write(changes, { replace });
  return redraw();
}

export async function redraw() {
  theme = state().theme ?? "";
  await Promise.all(watchers.map((draw) => draw(state())));
  completeLinks();
}

/** Give each link the whole address, which a new tab needs. Its own changes are kept beside it. */
export function completeLinks(within = document.body) {
  const now = state();
  for (const anchor of all('a[href^="#"]', within)) {
    anchor.dataset.changes ??= anchor.getAttribute("href");
    anchor.setAttribute("href", changed(parsed(anchor.dataset.changes), now));
  }
}

/** Draw the page with these functions of the state, now and whenever the state changes. */
export async function start(...drawers) {
  watchers.push(...drawers);
  // The browser would return to its old offset before the figures have their heights.
  history.scrollRestoration = "manual";
  document.addEventListener("click", followLink);
  document.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", (event) => {
    clearTimeout(resting);
    // The theme is the reader's taste, and no step to go back on.
    if (event.state?.isSeen) write({ theme }, { replace: true });
    arrive();
  });
  await arrive();
  addEventListener("scroll", () => {
    clearTimeout(resting);
    resting = setTimeout(notePlace, REST_MILLISECONDS);
  });
}

async function arrive() {
  document.body.ariaBusy = "true";
  write({}, { replace: true });
  await redraw();
  returnTo(state());
  document.body.ariaBusy = "false";
}

async function followLink(event) {
  const changes = event.target.closest("a")?.dataset.changes;
  if (!changes || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await go(parsed(changes));
  if (!parsed(changes).at) return;
  bringIntoView(parsed(changes).at);
  notePlace();
}
