"""Simulated studies, each with nothing to find or, as its twin, with a planted effect.

Each function takes a generator and whether to plant the effect, and gives `compare`'s arguments.
"""

from functools import cache, partial

import numpy as np
import pandas as pd

import decurve
from decurve.studies import select_edges
from tests.studies.samples import subjects_like

MODULES = 1 + 2 * np.kron(np.eye(3), np.ones((4, 4)))


def measured(rng, effect, confounding=0.0, density=None):
    """Networks of three modules. `effect` weakens node 0, and `confounding` rewires node 11."""
    stack = subjects_like(MODULES, rng, len(effect))
    for node, others, amount in [(0, slice(12), -effect), (11, slice(4), confounding)]:
        factor = np.exp(0.25 * np.reshape(amount, (-1, 1)))
        stack[:, node, others] *= factor
        stack[:, others, node] *= factor
    graphs = select_edges(stack, density=density, connected=True) if density else stack
    return decurve.curvature(graphs)


def two_groups(rng, planted, density=None):
    group = np.repeat([0, 1], 20)
    return {"result": measured(rng, 3 * planted * group, density=density), "groups": group}


def confounded_groups(rng, planted, density=None):
    """One group moves more and is more often at one site, and both change the networks."""
    group = np.repeat([0, 1], 30)
    motion, site = rng.normal(group), rng.random(60) < 0.3 + 0.4 * group
    result = measured(rng, 3 * planted * group, motion + site, density)
    return {"result": result, "groups": group, "covariates": {"motion": motion, "site": site}}


def confounded_score(rng, planted):
    score = rng.normal(size=60)
    motion = rng.normal(0.7 * score)
    result = measured(rng, 1.5 * planted * score, motion)
    return {"result": result, "score": score, "covariates": {"motion": motion}}


def three_groups(rng, planted):
    group = np.repeat([0, 1, 2], [15, 20, 25])
    motion = rng.normal(0.5 * group)
    result = measured(rng, 3 * planted * (group == 1), motion)
    return {"result": result, "groups": group, "covariates": {"motion": motion}}


def paired_visits(rng, planted, visits=2):
    """Each subject has a network of their own kind, and moves more at later visits."""
    visit, subject = np.divmod(np.arange(20 * visits), 20)
    motion, own = rng.normal(0.5 * visit), rng.normal(size=20)[subject]
    result = measured(rng, own + 4 * planted * (visit == 1), motion)
    return {"result": result, "groups": visit, "paired": subject, "covariates": {"motion": motion}}


@cache
def _population():
    """The curvatures of the nodes and the edges of 1,000 subjects, less their means."""
    many = measured(np.random.default_rng(0), np.zeros(1000))
    values = np.hstack([many.node_curvature(), many.to_matrix()[:, *np.triu_indices(12, 1)]])
    return (values - values.mean(axis=0)) / values.std(axis=0)


def unequal_variances(rng, planted, spreads=(2, 1)):
    """Groups of 20 and 60. Noisier weights would move the mean, so curvature itself is scaled."""
    group = np.repeat([0, 1], [20, 60])
    values = rng.choice(_population(), 80) * np.take(spreads, group)[:, None]
    values[:, 0] += 4 * planted * group
    return {"result": pd.DataFrame(values), "groups": group}


def unequal_densities(rng, planted, sizes=(30, 30), weighted=False):
    """Random graphs of 42 nodes, whose densities differ by a standard deviation.

    The effect draws edges into the first third of the nodes, and between the other two thirds.
    That closes more squares, and leaves the numbers of edges and triangles about as they were.
    """
    group, third = np.repeat([0, 1], sizes), np.arange(42) // 14
    density = rng.normal(0.14 + 0.02 * group, 0.02).clip(0.08)[:, None, None]
    drawn = 0.7 * planted * group[:, None, None] * (3 * (np.add.outer(third, third) % 3 == 0) - 1)
    joined = np.triu(rng.random((len(group), 42, 42)) < density * (1 + drawn), 1)
    stack = joined * (rng.lognormal(0, 0.3, joined.shape) if weighted else 1.0)
    return {"result": decurve.curvature(stack + stack.mT), "groups": group}


DESIGNS = {
    "two groups of 20": two_groups,
    "the same, thinned so that edges have gaps": partial(two_groups, density=0.5),
    "two groups of 30, confounded by motion and site": confounded_groups,
    "the same, thinned": partial(confounded_groups, density=0.5),
    "a score in 60 subjects, confounded by motion": confounded_score,
    "groups of 15, 20 and 25 and their pairs, confounded": three_groups,
    "20 subjects at two visits, confounded": paired_visits,
    "20 subjects at three visits, confounded": partial(paired_visits, visits=3),
    "groups of 20 and 60, the 20 twice as spread": unequal_variances,
    "groups of 20 and 60, the 60 twice as spread": partial(unequal_variances, spreads=(1, 2)),
}
DENSITIES = {
    "groups of 30 whose densities differ": unequal_densities,
    "the same with weights, in groups of 20 and 60": partial(
        unequal_densities, sizes=(20, 60), weighted=True
    ),
}


def hits(found):
    """Whether any test is significant, and whether that of node 0 is, in any contrast."""
    contrasts = [found, *found.pairwise.values()]
    tables = [table for each in contrasts for table in each.tables.values()]
    firsts = [(each.nodes if len(each.nodes) else each.measures)[:1] for each in contrasts]
    return tuple(any((t.p_corrected <= 0.05).any() for t in some) for some in (tables, firsts))


def adjusted_hits(found):
    """The same for curvature given the cheaper measures: any test, and that of the mean."""
    given = found.baselines[found.baselines.measure == "curvature given them"]
    significant = given.p_corrected <= 0.05
    return bool(significant.any()), bool(significant.iloc[0])
