// Small sums on lists of numbers, and numbers as a reader wants them.

export const range = (count) => Array.from({ length: count }, (_, place) => place);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The least and the greatest of the finite values. */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values)
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/** The item with the least cost; the first of equals. */
export const least = (items, cost) =>
  items.reduce((best, item) => (cost(item) < cost(best) ? item : best));

/** A number with so many decimals and a true minus sign. Large ones get no decimals. */
export function fixed(value, decimals = 2) {
  if (Math.abs(value) >= 1e6) return brief(value, 2);
  const digits = Math.abs(value) < 100 ? decimals : 0;
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", { ...style, signDisplay: "negative" }).replace("-", "−");
}

export const significant = (value, digits) => Number(value.toPrecision(digits));

/** A number in few characters, as on an axis: −0.25, −100, −10⁴ or −2.7×10⁶. */
export function brief(value, digits = 3) {
  const rounded = significant(value, digits);
  if (Math.abs(rounded) < 1e4 || !Number.isFinite(rounded)) return `${rounded}`.replace("-", "−");
  const [factor, power] = Math.abs(rounded).toExponential().split("e+");
  const raised = [...power].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("");
  return `${value < 0 ? "−" : ""}${factor === "1" ? "" : `${factor}×`}10${raised}`;
}

export const percent = (share) => `${fixed(100 * share, 0)}%`;

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
