// Reading the arrays that `packing.py` wrote.

const TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const NEWLINE = 10;

/** The arrays of a pack, by name. */
export async function unpack(text) {
  const letters = atob(text);
  const deflated = new Uint8Array(letters.length).map((_, place) => letters.charCodeAt(place));
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let start = bytes.indexOf(NEWLINE) + 1;
  /** @type {Record<string, any>} */
  const arrays = {};
  for (const [name, [type, size]] of Object.entries(
    JSON.parse(new TextDecoder().decode(bytes.subarray(0, start))),
  )) {
    const end = start + size * TYPES[type].BYTES_PER_ELEMENT;
    arrays[name] = new TYPES[type](bytes.buffer.slice(start, end));
    start = end;
  }
  return arrays;
}

/** One of `count` equally long rows of a flat array. */
export const row = (array, place, count) =>
  array.subarray((place * array.length) / count, ((place + 1) * array.length) / count);

/** The values of one quantised row, each rounded to the digits that its code can vouch for. */
export function decoded(codes, scales, place) {
  const count = scales.length / 3;
  const [knee, start, stride] = row(scales, place, count);
  const known = new Map([[0, NaN]]);
  const decode = (code) => {
    const value = knee * Math.sinh(start + (code - 1) * stride);
    const gap = Math.max(stride, 1e-7) * Math.hypot(knee, value);
    const decimals = Math.ceil(-Math.log10(gap));
    return decimals > 100 ? value : Number(value.toFixed(Math.max(decimals, 0)));
  };
  return Array.from(
    row(codes, place, count),
    (code) => known.get(code) ?? known.set(code, decode(code)).get(code),
  );
}
