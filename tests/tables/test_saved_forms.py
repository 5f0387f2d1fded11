"""However a table is saved, it gives the clean result or a question that leads to it."""

import os
from functools import partial

import numpy as np
import pandas as pd
import pytest

from decurve import DecurveError, read_graph, studies
from decurve.graph.options import ReadOptions
from decurve.studies.readers.groups import read_groups
from decurve.studies.readers.points_and_series import read_points, read_series
from tests.graph.records import records
from tests.tables.saving import outcomes, saved

TABLES = int(os.environ.get("DECURVE_TABLES", "40"))  # of each kind; raise it for a longer search
ODD = ["NA", "007", "7", "DAY", "T", "Área 1", "Doe, J", "None", "S&P 500", "a;b", "ND", 'the "A"']
NAMES = [
    lambda count: [f"R{n}" for n in range(1, count + 1)],
    lambda count: [f"Left area {n}" for n in range(count)],
    lambda count: [str(7203 + 389 * n * (-1) ** n) for n in range(count)],
    lambda count: [*ODD, *(f"n{n}" for n in range(count))][:count],
]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def names(rng, count):
    return rng.permutation(pick(rng, NAMES)(max(count, len(ODD))))[:count].tolist()


def edges(rng):
    nodes = pick(rng, [names(rng, 12), list(range(12))])
    pairs = rng.permutation(np.argwhere(~np.eye(12, dtype=bool)))[:30]
    weights = pick(rng, [rng.integers(1, 9, 30), rng.uniform(1, 9, 30).round(2)]).tolist()
    rows = [(nodes[x], nodes[y], weight) for (x, y), weight in zip(pairs, weights, strict=True)]
    ends = pick(rng, [["source", "target"], ["From", "To"], ["gene1", "gene2"], ["ego", "alter"]])
    frame = pd.DataFrame(rows, columns=[*ends, pick(rng, ["weight", "count", "ties"])])
    expected = sorted((*sorted([str(x), str(y)]), float(weight)) for x, y, weight in rows)

    def is_right(path, **options):
        return sorted(records(read_graph(path, directed=False, **options))) == expected

    return frame, is_right


def groups(rng):
    numbers = pick(rng, [np.arange(1, 13), np.arange(101, 113), rng.permutation(20)[:12] + 1])
    keys = pick(rng, [[f"sub-{n:02}" for n in numbers], numbers])
    kinds = pick(rng, [["control", "patient"], ["ND", "HFD"], ["WT", "null"], [0, 1], [1, 2]])
    key, group = pick(rng, [("subject", "group"), ("ID", "Diagnosis"), ("code", "arm")])
    frame = pd.DataFrame({key: keys, group: rng.permutation(kinds * 6).tolist()})
    if rng.random() < 0.5:
        frame = frame.assign(age=rng.integers(5, 15, 12), sex=rng.permutation(list("FM") * 6))
    files = [f"sub-{n:02}_rest" for n in numbers]
    expected = dict(zip(files, map(str, frame[group]), strict=True))

    def is_right(path, key_column=None, group_column=None):
        return read_groups(path, files, None, key_column, group_column).groups.to_dict() == expected

    return frame, is_right


def labels(rng):
    expected = names(rng, 12)
    frame = pd.DataFrame({pick(rng, ["name", "Region", "label", "x"]): expected})
    if rng.random() < 0.5:
        frame = frame.assign(lobe=["front", "back"] * 6, depth=rng.normal(size=12).round(2))

    def is_right(path, **options):
        return studies.cohort([np.ones((12, 12))], path, **options)[0].nodes.tolist() == expected

    return frame, is_right


def series(rng):
    clean = pd.DataFrame(rng.normal(size=(20, 5)).round(4), columns=names(rng, 5))
    days = pd.date_range("2022-01-05", periods=20, freq="3D")
    clocks = [
        {},
        {"timepoint": np.arange(20) * 2},
        {"TR": (np.arange(20) * 0.72).round(2)},
        {"time": rng.uniform(1, 2, 20).cumsum().round(2)},
        *({"Date": days.strftime(f)} for f in ["%Y-%m-%d", "%d-%b-%y", "%d/%m/%Y", "%y-%m-%d"]),
    ]
    clock = pick(rng, clocks)

    def is_right(path, **options):
        found = read_series(path, ReadOptions(**options), lambda width: None)
        if set(found) != set(clean):
            return False
        # Without a clock, the order of the rows is not known, and changes no correlation.
        tables = [found[clean.columns].sort_index(), clean]
        return np.array_equal(*(t if clock else t.sort_values(list(clean)) for t in tables))

    return clean.assign(**clock), is_right


def points(rng):
    clean = pd.DataFrame(rng.normal(size=(20, 3)).round(4), columns=names(rng, 3))
    others = [{}, {"target": np.arange(20) % 3}, {"cluster": np.arange(20) % 4}, {"kind": "a"}]
    named = pick(rng, [{}, {"name": names(rng, 20)}])

    def is_right(path, **options):
        found = read_points(path, ReadOptions(**options))
        if set(found) != set(clean) or (named and set(found.index) != set(named["name"])):
            return False
        found = found[clean.columns]
        if named:
            return np.array_equal(found.loc[named["name"]], clean)
        return np.array_equal(*(table.sort_values(list(clean)) for table in (found, clean)))

    return clean.assign(**pick(rng, others), **named), is_right


def nodes(rng):
    from decurve import data

    ids = pick(rng, [names(rng, 12), rng.permutation(12).tolist()])
    frame = pd.DataFrame({pick(rng, ["node", "id"]): ids, "label": list("xyz") * 4})
    frame["size"] = (np.arange(12) ** 2 + 0.5).tolist()
    ring = pd.DataFrame({"source": ids, "target": np.roll(ids, 1)})

    def is_right(path):
        ring.to_csv(path.with_name("edges.csv"), index=False)
        found = data.load(path.parent, directed=False)
        order = [found.nodes.names.index(str(name)) for name in ids]
        has_features = found.graphs[0].x[order].tolist() == frame[["size"]].to_numpy().tolist()
        return has_features and found.nodes.y[order].tolist() == [0, 1, 2] * 4

    return frame, is_right


def molecules(rng):
    from decurve import data

    smiles = ["CCO", "c1ccccc1", "CC#N", "C/C=C/C", "[Na+].[Cl-]", "NO", "CCCl", "C(=O)O"]
    column, target = pick(rng, [("smiles", "logp"), ("Structure", "y"), ("SMILES", "NR-AR")])
    frame = pd.DataFrame({column: smiles, target: np.arange(8) ** 2 + 0.25})
    expected = dict(zip(smiles, frame[target], strict=True))

    def is_right(path):
        found = data.load(path)
        return dict(zip(found.smiles, found.y.ravel().tolist(), strict=True)) == expected

    return frame.assign(**pick(rng, [{}, {"name": names(rng, 8)}])), is_right


@pytest.mark.parametrize("kind", [edges, groups, labels, series, points, nodes, molecules])
def test_a_table_gives_the_clean_result_or_a_question_whose_advice_does(kind, tmp_path):
    if kind in (nodes, molecules):
        pytest.importorskip("torch")
    path, faults = tmp_path / "nodes.csv", []
    for seed in range(TABLES):
        rng = np.random.default_rng(seed)
        frame, is_right = kind(rng)
        path.write_text(text := saved(frame, rng, order_matters=kind is labels), "utf-8")
        try:
            if not any(outcomes(partial(is_right, path))):
                faults.append(f"seed {seed} is misread:\n{text[:200]}")
        except DecurveError as error:
            faults.append(f"seed {seed}: {error}\n{text[:200]}")
    assert not faults, "\n".join(faults[:9])
