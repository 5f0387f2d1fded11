"""Networks with hubs.

Our time is the whole call for all edges. The peer is release 0.2.0, which is quicker on these than
the other exact libraries. Random networks have expected degrees of exponent 2.3, with no cap, and
weights are uniform from 1 to 2. Growth is for ten times as many nodes.
"""

from functools import partial

import decurve
from benchmarks import networks
from benchmarks.frame import Line, assert_equal_values, cpu_time
from benchmarks.inputs import NETWORKS, simple_matrix
from benchmarks.peers import release
from decurve.graph.arcs import arcs


def beside_release(name, omega, larger=None):
    seconds, result = cpu_time(lambda: decurve.curvature(omega))
    peer_seconds, values = release.curvature(omega)
    assert_equal_values(result.values, values, 1e-9)
    growth = None if larger is None else cpu_time(lambda: decurve.curvature(larger))[0] / seconds
    return Line(f"{name}, {len(result):,} edges", seconds, "0.2.0", peer_seconds, growth)


def lines(draw):
    rng = draw.rng()
    random = partial(networks.chung_lu, rng, exponent=draw.pick(2.3, 2.4))
    for small in random(500), networks.weighted(rng, random(2500)):  # These load the kernels.
        decurve.curvature(small)
    decurve.curvature(random(500, directed=True))

    for file in draw.pick(
        ("github", "wikipedia-squirrel"), ("facebook-pages", "wikipedia-crocodile")
    ):
        yield beside_release(f"`{file}`", simple_matrix(f"{file}.csv.gz"))
    file = draw.pick("facebook-pages.csv.gz", "email-Eu-core.txt")
    yield beside_release(f"`{file}` with weights", networks.weighted(rng, simple_matrix(file)))
    file = draw.pick("wiki-Vote.txt.gz", "polblogs.gml")
    yield beside_release(f"`{file}`, directed", arcs(decurve.read_graph(NETWORKS / file))[0])

    for name, build, nodes in [
        ("random", random, draw.pick(10_000, 5000)),
        ("random, weighted", lambda n: networks.weighted(rng, random(n)), draw.pick(3000, 2000)),
        ("random, directed", partial(random, directed=True), draw.pick(3000, 2000)),
    ]:
        yield beside_release(name, build(nodes), build(10 * nodes))
