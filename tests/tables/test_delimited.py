import random

import pytest

from decurve.tables import delimited


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
def test_the_fast_parser_agrees_with_the_plain_one(delimiter):
    rng = random.Random(0)
    cells = ["a", "b", "007", "", " ", '"x, y"', '"two\nlines"', 'in"ch', " é "]
    for _ in range(150):
        lines = [rng.choices(cells, k=rng.choice([0, 2, 3, 3, 3])) for _ in range(6)]
        text = "\n".join(map(delimiter.join, [["a", "b", "c"], *lines]))
        table = delimited.read_cells(text, delimiter, 5, 3).map(str.strip)
        expected = {line: [*row, "", ""][:3] for line, row, _ in delimited.scan(text, delimiter, 5)}
        assert dict(zip(table.index, table.to_numpy().tolist(), strict=True)) == expected, text
