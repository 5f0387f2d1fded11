// The cheapest plan of one pair, by successive shortest paths on the network itself.
//
// The page cannot hold the plans of all edges, so it holds what `transport_data.py` wrote. This works
// in floats, and so its caller checks the cost against the exact curvature.

const DUST = 1e-13;

/**
 * The `moves` that carry μ_x to μ_y, each with its two `ends`, its `mass` and its `length`; their
 * `cost`; the `distance` from x to y; and a `potential` that rises along each move by its length.
 * It is null if the page lacks a path that is needed.
 */
export function cheapestPlan(network, [x, y]) {
  const plan = transport(network, measureOf(network, x), measureOf(network, y));
  const direct = transport(network, new Map([[x, 1]]), new Map([[y, 1]]));
  if (!plan || !direct) return null;
  const distance = direct.moves[0].length;
  const moves = plan.moves.filter(({ mass, length }) => mass * (1 + length / distance) > DUST);
  const cost = moves.reduce((sum, { mass, length }) => sum + mass * length, 0);
  return { moves, cost, distance, potential: plan.potential };
}

function measureOf({ start, node, mass, idleness }, centre) {
  const measure = new Map([[centre, idleness]]);
  for (let arc = start[centre]; arc < start[centre + 1]; arc++)
    measure.set(node[arc], (measure.get(node[arc]) ?? 0) + (1 - idleness) * mass[arc]);
  return measure;
}

function transport(network, supply, demand) {
  const beyond = (own, other) => {
    const excess = (node) => own.get(node) - (other.get(node) ?? 0);
    return new Map([...own.keys()].filter((v) => excess(v) > 0).map((v) => [v, excess(v)]));
  };
  const [offers, needs] = [beyond(supply, demand), beyond(demand, supply)];
  // A search may use up just one sender, so the side with fewer nodes sends, against the arcs if need be.
  const isTurned = offers.size > needs.size;
  const found = isTurned
    ? match({ ...network, length: network.back ?? network.length }, needs, offers)
    : match(network, offers, needs);
  if (!found) return null;
  const potential = isTurned ? found.potential.map((height) => -height) : found.potential;
  const staying = [...supply].map(([v, mass]) => [v, v, Math.min(mass, demand.get(v) ?? 0)]);
  const moving = [...found.parcels].flatMap(([v, senders]) =>
    [...senders].map(([u, mass]) => (isTurned ? [v, u, mass] : [u, v, mass])),
  );
  const moves = [...staying, ...moving].map(([u, v, mass]) => ({
    ends: [u, v],
    mass,
    length: potential[v] - potential[u],
  }));
  return { moves: moves.filter(({ mass }) => mass > 0), potential };
}

/** Use up the `offers` and `needs`. `parcels` maps each receiver to what it gets from each sender. */
function match(network, offers, needs) {
  const potential = new Float64Array(network.start.length - 1);
  const parcels = new Map([...needs.keys()].map((v) => [v, new Map()]));
  const change = (masses, v, amount) => {
    const mass = (masses.get(v) ?? 0) + amount;
    return mass > 0 ? masses.set(v, mass) : masses.delete(v);
  };
  while (offers.size && needs.size) {
    const { reached, sender, relieved } = search(network, potential, offers, needs, parcels);
    if (!reached.length) return null;
    for (const receiver of reached) {
      // Each sender on the way takes its parcel back from another receiver, but for the first.
      const steps = [];
      for (let v = receiver; v >= 0; v = relieved[sender[v]]) steps.push([sender[v], v]);
      const sources = steps.map(([u]) => (relieved[u] < 0 ? offers : parcels.get(relieved[u])));
      const amount = steps.reduce(
        (least, [u], step) => Math.min(least, sources[step].get(u) ?? 0),
        needs.get(receiver),
      );
      change(needs, receiver, -amount);
      for (const [step, [u, v]] of steps.entries()) {
        change(sources[step], u, -amount);
        change(parcels.get(v), u, amount);
      }
    }
  }
  return { parcels, potential };
}

/**
 * Dijkstra's search from all offers, along lengths less the rise of the potential, and back along
 * parcels at no cost. It raises the potential, so that the paths to the `reached` needs cost nothing.
 */
function search({ start, node, length, ceiling }, potential, offers, needs, parcels) {
  const size = potential.length;
  const distance = new Float64Array(size).fill(Infinity);
  const [sender, relieved] = [new Int32Array(size), new Int32Array(size)];
  // Nodes at the present distance wait in line. Taken in turn, they share the needs among the offers.
  const [farther, line, reached] = [new Heap(), [], []];
  let [present, lowestLeap] = [0, Infinity];
  const reach = (v, way, from, back) => {
    distance[v] = way;
    sender[v] = from;
    relieved[v] = back;
    if (way === present) line.push(v);
    else farther.push(way, v);
  };
  const step = (u, v, long) => {
    const way = present + Math.max(long + potential[u] - potential[v], 0);
    if (way < distance[v]) reach(v, way, sender[u], -1);
  };
  for (const u of offers.keys()) reach(u, 0, u, -1);
  for (let next = 0; reached.length < needs.size; next++) {
    while (next === line.length && farther.items.length) {
      const [way, v] = farther.pop();
      if (way === distance[v]) [present, line[next]] = [way, v];
    }
    if (next === line.length) break;
    const u = line[next];
    if (needs.has(u)) reached.push(u);
    for (const v of parcels.get(u)?.keys() ?? [])
      if (present < distance[v]) reach(v, present, v, u);
    for (let arc = start[u]; arc < start[u + 1]; arc++)
      if (length[arc] > 0) step(u, node[arc], length[arc]);
    if (ceiling && present + potential[u] < lowestLeap) {
      lowestLeap = present + potential[u];
      for (const v of parcels.keys()) step(u, v, ceiling);
    }
  }
  for (let v = 0; v < size; v++) potential[v] += Math.min(distance[v], present);
  return { reached, sender, relieved };
}

/** A binary heap of [key, value], which gives the least key first. */
class Heap {
  items = [];

  push(key, value) {
    let at = this.items.length;
    for (; at && this.items[(at - 1) >> 1][0] > key; at = (at - 1) >> 1)
      this.items[at] = this.items[(at - 1) >> 1];
    this.items[at] = [key, value];
  }

  pop() {
    const { items } = this;
    const [least, last] = [items[0], items.pop()];
    let at = 0;
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && items[child + 1][0] < items[child][0]) child++;
      if (items[child][0] >= last[0]) break;
      items[at] = items[child];
      at = child;
    }
    if (items.length) items[at] = last;
    return least;
  }
}
