// The light and the dark theme. The page follows the system's, unless the state names one.

import { report } from "core/data";
import { all, byId } from "core/dom";
import { go, redraw, state } from "core/state";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const systemName = () => (prefersDark.matches ? "dark" : "light");

const name = () => (Object.hasOwn(report.themes, state().theme) ? state().theme : systemName());

/** The theme's colours by name, its ramps, and `tint`, which adapts the colour of a series to it. */
export function theme() {
  const { colours, tints, ...ramps } = report.themes[name()];
  return { name: name(), ...colours, ramps, tint: (colour) => tints[colour] ?? colour };
}

export function drawTheme() {
  document.documentElement.dataset.theme = name();
  byId("theme").ariaPressed = String(name() === "dark");
  for (const swatch of all("[data-colour]"))
    swatch.style.color = theme().tint(swatch.dataset.colour);
}

prefersDark.addEventListener("change", redraw);
byId("theme").onclick = () => {
  const other = name() === "dark" ? "light" : "dark";
  go({ theme: other === systemName() ? "" : other }, { replace: true });
};
