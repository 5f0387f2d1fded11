"""Draw the pictures of the introduction and the tutorials: python -m docs.site.pictures

`experiments/figures.py` draws those that need a long run.
"""

from contextlib import chdir
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.transforms import Bbox
from PIL import Image
from scipy.special import softmax

import decurve
from decurve.report.style import CURVATURE_MAP, INK, NEGATIVE, POSITIVE, WEIGHT_MAP
from docs.site.examples import ROOT, examples, follow, text_of

IMAGES = ROOT / "docs/images"


def save(figure, name, **options):
    """Save with a palette of 256 colours, which makes the file a third of the size."""
    figure.savefig(IMAGES / name, **options)
    Image.open(IMAGES / name).convert("RGB").quantize().save(IMAGES / name, optimize=True)


def signed(value):
    return f"{value:+z.2f}".replace("-", "−")


def three_edges():
    """An edge within a clique, one in a grid, and a bridge, each with its ends' neighbours."""
    clique, grid, barbell = nx.complete_graph(6), nx.grid_2d_graph(6, 5), nx.barbell_graph(5, 0)
    cases = [
        ("Shared neighbours", clique, (1, 2), nx.circular_layout(clique)),
        ("Parallel neighbours", grid, ((2, 2), (3, 2)), {node: node for node in grid}),
        ("A bridge", barbell, (4, 5), barbell_layout()),
    ]
    figure, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    for ax, (title, graph, (x, y), places) in zip(panels, cases, strict=True):
        near_x, near_y = set(graph[x]) - {y}, set(graph[y]) - {x}
        tints = dict.fromkeys(near_x, NEGATIVE) | dict.fromkeys(near_y, POSITIVE)
        tints |= dict.fromkeys(near_x & near_y, "#8a5a9e") | {x: "white", y: "white"}
        nx.draw_networkx_edges(graph, places, ax=ax, edge_color="#c3c8d0")
        nx.draw_networkx_edges(graph, places, [(x, y)], 4, INK, ax=ax)
        colours = [tints.get(node, "#dfe2e7") for node in graph]
        sizes = [330 if node in (x, y) else 130 for node in graph]
        rims = [INK if node in (x, y) else "none" for node in graph]
        nx.draw_networkx_nodes(graph, places, None, sizes, colours, edgecolors=rims, ax=ax)
        nx.draw_networkx_labels(graph, places, {x: "x", y: "y"}, ax=ax)
        ax.set(title=f"{title}: κ = {signed(decurve.curvature(graph)[x, y])}", aspect="equal")
        ax.set_adjustable("datalim")
        ax.margins(0.08)
        ax.axis("off")
    figure.savefig(IMAGES / "three-edges.png", dpi=130)


def barbell_layout():
    angles = 2 * np.pi * (np.arange(5) - 4) / 5
    left = np.column_stack([np.cos(angles) - 1.7, np.sin(angles)])
    return dict(enumerate([*left, *-left[::-1]]))


def three_heads():
    """Attention that is flat, sharp at random, and in groups, above its curvature."""
    n = 32
    noise = np.random.default_rng(0).normal(size=(n, n))
    groups = np.arange(n)[:, None] // 8 == np.arange(n) // 8
    logits = {
        "Nearly flat": 0.2 * noise,
        "Sharp at random": 2 * noise,
        "In groups": noise + 3 * groups,
    }
    figure, (above, below) = plt.subplots(2, 3, figsize=(8.5, 5.2), layout="constrained")
    for top, bottom, (title, scores) in zip(above, below, logits.items(), strict=True):
        weights = softmax(scores, axis=-1)
        kappa = decurve.curvature(weights).to_matrix()
        shown = top.imshow(weights, WEIGHT_MAP, vmin=0, vmax=0.25)
        bottom.imshow(kappa, CURVATURE_MAP, vmin=-1, vmax=1)
        top.set(title=title, xticks=[], yticks=[], xlabel="sender", ylabel="receiver")
        bottom.set(xticks=[], yticks=[], xlabel=f"median κ = {signed(np.nanmedian(kappa))}")
    figure.colorbar(shown, ax=above, label="attention weight", extend="max")
    scale = ScalarMappable(Normalize(-1, 1), CURVATURE_MAP)
    figure.colorbar(scale, ax=below, label="curvature κ", extend="min")
    figure.savefig(IMAGES / "three-heads.png", dpi=120)


def tutorial(name):
    """The variables that a tutorial's Python examples leave."""
    steps = examples(text_of(f"docs/tutorials/{name}.md"))
    with TemporaryDirectory() as folder, chdir(folder):
        return follow(step for step in steps if step.language == "python")


def novel():
    figure = decurve.report.network_figure(tutorial("network")["result"])
    figure.set_size_inches(11, 4.2)
    save(figure, "novel.png", dpi=110)


def diagnosis():
    save(tutorial("failing")["seen"].figure(), "diagnosis.png", dpi=100)


def cohort():
    """The whole figure, and its first row alone."""
    figure = tutorial("cohort")["figure"]
    save(figure, "cohort.png", dpi=90)
    top_row = Bbox.union([ax.get_tightbbox() for ax in figure.axes[:3]])
    inches = top_row.transformed(figure.dpi_scale_trans.inverted())
    save(figure, "cohort-top.png", dpi=90, bbox_inches=inches.padded(0.02).translated(0, 0.02))


if __name__ == "__main__":
    for draw in three_edges, three_heads, novel, diagnosis, cohort:
        draw()
