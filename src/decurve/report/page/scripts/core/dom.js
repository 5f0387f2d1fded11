// Making elements. A string among the children becomes a text node, so users' names stay text.

/** @returns {any} An element of the page's template, whose kind its caller knows. */
export const byId = (id) => document.getElementById(id);

/** @returns {any[]} */
export const all = (selector, within = document.body) => [...within.querySelectorAll(selector)];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** An HTML element. An attribute whose value is a function listens to the event of that name. */
export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

/** An SVG element, likewise. */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's only child. Whatever has the same `data-key` keeps the focus. */
export function replaceContent(parent, child, { keepScroll }) {
  const key = parent.querySelector(":focus")?.dataset.key;
  const { scrollTop = 0, scrollLeft = 0 } = parent.firstElementChild ?? {};
  parent.replaceChildren(child);
  if (keepScroll && (scrollTop || scrollLeft)) child.scrollTo(scrollLeft, scrollTop);
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Give a selector these [value, text] options. Equal ones stay, or an open menu would close. */
export function setOptions(select, options, chosen) {
  const key = JSON.stringify(options);
  if (select.madeFrom !== key)
    select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  Object.assign(select, { madeFrom: key, value: chosen });
}
