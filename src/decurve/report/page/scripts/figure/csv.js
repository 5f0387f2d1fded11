// Tables that a spreadsheet opens without running anything in them, as `escape_formula` has it.

const FORMULA = /^'*(?:\s*[=+\-@]|[\t\r])/;
const NUMBER = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$/;

function cell(value) {
  if (typeof value !== "string")
    return value === null || value === undefined || Number.isNaN(value) ? "" : String(value);
  const text = FORMULA.test(value) && !NUMBER.test(value) ? `'${value}` : value;
  // Some spreadsheets split at a semicolon or a tab, which must not lay a formula bare.
  return /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A list of objects as CSV, with a column for each key that any of them has. */
export function csv(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
}
