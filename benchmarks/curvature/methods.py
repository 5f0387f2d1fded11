"""Our own methods.

Each line times a whole call with all methods, and again without one. That method's work then goes
to the next in `decurve.geometry.method_choice.STEPS`. A method is kept only if some input needs it,
or if it saves a quarter of a call on real data with AVX2 alone, which is a speed-up of 1.33.
"""

import networkx as nx

import decurve
from benchmarks import networks
from benchmarks.frame import Line, assert_equal_values, cpu_time
from benchmarks.inputs import DATA, NETWORKS, distilbert_attention, simple_matrix
from decurve.geometry import method_choice


def measured(graph):
    return lambda: decurve.curvature(graph).values


def flowed(graph):
    return lambda: decurve.geometry.ricci_flow(graph)["length"].to_numpy()


def cases(draw):
    """The name of an input, the call, and the methods that it is there to try."""

    def network(file, **options):
        return f"`{file}`", decurve.read_graph(NETWORKS / file, **options)

    name, graph = network(draw.pick("email-Eu-core.txt", "polblogs.gml"), directed=False)
    yield name, measured(graph), {"wasserstein": "bit_sets"}
    spokes = draw.pick(20_000, 15_000)
    wheel = nx.to_scipy_sparse_array(nx.wheel_graph(spokes + 1))
    yield f"a wheel of {spokes:,} spokes", measured(wheel), {"giants": "masks"}
    name, graph = network("cora.cites", directed=False)
    yield name, measured(graph), {"distances": "unit_edges"}
    heads = distilbert_attention(32, draw.held_out)[::6]
    yield (
        "DistilBERT, 32 tokens",
        measured(heads),
        {"wasserstein": "dense", "perron": "elimination"},
    )
    graph = decurve.read_graph(DATA / "connectome" / "funcMatrix_ctx.csv")
    yield "functional connectome", measured(graph), {"distances": "all_pairs"}
    name, graph = network(draw.pick("flights-airport.csv", "celegansneural.gml"))
    yield name, measured(graph), {"wasserstein": "hub_labels"}
    name, graph = network("soc-sign-bitcoinotc.csv.gz", weight=3)
    yield name, measured(graph), {"distances": "hub_labels"}
    file = draw.pick("facebook-pages.csv.gz", "wikipedia-crocodile.csv.gz")
    weighted = networks.weighted(draw.rng(), simple_matrix(file))
    yield f"`{file}` with weights", measured(weighted), {"landmarks": "sweeps"}
    points = draw.pick(20_000, 15_000)
    cloud = networks.nearest_neighbours(draw.rng(), points, draw.pick(6, 4))
    yield f"nearest neighbours of {points:,} points", measured(cloud), {"numbering": "nearby"}
    name, graph = network(draw.pick("celegansneural.gml", "Les Miserables.gexf"))
    yield f"Ricci flow on {name}", flowed(graph), {"ricci_flow": "warm_start"}


def lines(draw):
    # The first of the repeats may load kernels, and the least time counts.
    for name, call, tried in cases(draw):
        seconds, values = cpu_time(call, budget=8.0)
        for step, method in tried.items():
            with method_choice.without(**{step: method}):
                slower, others = cpu_time(call, budget=8.0)
            assert_equal_values(values, others)
            yield Line(name, seconds, f"without `{method}` for `{step}`", slower)
