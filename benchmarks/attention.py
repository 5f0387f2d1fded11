"""All pairs of softmax matrices with logit standard deviation 2, beside a loop over POT.

    python -m benchmarks.attention

Our time is the whole call, on all cores. POT's leaves out its μ and d, and is scaled up from an
even sample of the pairs, whose values are checked against ours.
"""

from functools import partial

import numpy as np
import ot
import torch
from scipy.special import softmax

import decurve
from benchmarks import pot
from benchmarks.timing import best_of, print_table

SAMPLE = {23: 8000, 64: 3000, 150: 1000}


def attention(*shape):
    return softmax(2 * np.random.default_rng(0).standard_normal((*shape, shape[-1])), axis=-1)


def beside_pot(count, n):
    stack = attention(count, n)
    seconds, result = best_of(5, lambda: decurve.curvature(stack, pairs="all"))
    alone, _ = best_of(2, lambda: decurve.curvature(stack, pairs="all", threads=1))
    pairs = np.argwhere(~np.eye(n, dtype=bool))
    pairs = pairs[:: max(1, count * len(pairs) // SAMPLE[n])]
    prepared = [pot.kernel_and_distances(weights) for weights in stack]
    ratios = []
    for solve in ot.emd2, pot.bare_solver:
        peer, values = best_of(2, lambda s=solve: [pot.curvatures(*p, pairs, s) for p in prepared])
        np.testing.assert_allclose(result.to_matrix()[:, *pairs.T], values, atol=1e-7)
        ratios.append(peer * len(result) / np.size(values) / seconds)
    each = 1e6 * seconds / len(result)
    times = f"{seconds:.3f}", f"{each:.1f}", f"{ratios[0] * each:.0f}"
    speedups = ratios[0], ratios[0] * seconds / alone, ratios[1]
    return [f"{count} × {n}²", *times, *(f"{ratio:.1f}×" for ratio in speedups)]


def against_the_exact_forward():
    stack, one = torch.tensor(attention(128, 23), requires_grad=True), attention(150)
    contests = {
        "`lower_bound`, all pairs at n = 150": (
            partial(decurve.curvature, one, "lower_bound", "all"),
            partial(decurve.curvature, one, "curc", "all"),
        ),
        "forward and backward, 128 × 23²": (
            lambda: decurve.nn.curvature(stack).sum().backward(),
            lambda: decurve.nn.curvature(stack.detach()),
        ),
    }
    for name, (work, exact) in contests.items():
        seconds, reference = best_of(7, work)[0], best_of(3, exact)[0]
        ratio = f"{seconds / reference:.3g}", f"{reference / seconds:.3g}×"
        yield name, f"{seconds:.4f}", f"{reference:.3f}", *ratio


def main():
    header = "stack", "ours, s", "µs a pair", "`ot.emd2`, µs", "speed-up", "on one thread"
    rows = [beside_pot(128, 23), beside_pot(8, 64), beside_pot(1, 150)]
    print_table([*header, "over POT's bare solver"], rows)
    checkpoint = attention(32, 10, 8, 23)
    seconds, _ = best_of(2, lambda: decurve.curvature(checkpoint, pairs="all"))
    print(f"\nA checkpoint of 32 graphs × 10 layers × 8 heads at n = 23: {seconds:.1f} s\n")
    print_table(["", "s", "exact, s", "cost", "speed-up"], list(against_the_exact_forward()))


if __name__ == "__main__":
    main()
