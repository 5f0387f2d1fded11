"""How often `compare` finds something where there is nothing, and where an effect is planted.

    python -m benchmarks.graphs.significance [--seeds N] [--first SEED]

A discovery is a corrected p-value of at most 0.05 in any table. The planted effect counts as found
if its own test is a discovery, and is tried on a tenth of the seeds.
"""

import argparse

import numpy as np

from benchmarks.timing import print_table
from decurve.studies import compare
from tests.studies import cohorts


def outcomes(study, planted, seeds, **options):
    for seed in seeds:
        arguments = study(np.random.default_rng([planted, seed, 9]), planted) | options
        yield compare(**arguments, permutations=99, seed=seed)


def print_row(name, false, true):
    print(f"| {name} | {np.mean(false):.1%} | {sum(true)} of {len(true)} |", flush=True)


def main(seeds):
    print_table(["design", "seeds with a false discovery", "planted effect found"], [])
    for name, study in cohorts.DESIGNS.items():
        false = [cohorts.hits(f)[0] for f in outcomes(study, 0, seeds, baselines=False)]
        true = [cohorts.hits(f)[1] for f in outcomes(study, 1, seeds[::10], baselines=False)]
        print_row(name, false, true)
    plain = []
    for name, study in cohorts.DENSITIES.items():
        found = list(outcomes(study, 0, seeds))
        true = [cohorts.adjusted_hits(f)[1] for f in outcomes(study, 1, seeds[::10])]
        print_row(name, [cohorts.adjusted_hits(f)[0] for f in found], true)
        plain += [cohorts.hits(f)[0] for f in found]

    blind = outcomes(cohorts.confounded_groups, 0, seeds[::10], covariates=None, baselines=False)
    print(f"\nWithout the covariates: {np.mean([cohorts.hits(f)[0] for f in blind]):.0%}")
    print(f"Without the cheaper measures: {np.mean(plain):.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="The first of the seeds.")
    arguments = parser.parse_args()
    main(range(arguments.first, arguments.first + arguments.seeds))
