"""Which character separates the cells of a text."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from decurve.tables.numbers import is_number
from decurve.tables.rows import DELIMITERS, SPACES, cut_line, split_line, usual_width

IsHeader = Callable[[list[str]], bool]
_QUOTED = re.compile(r'(?<![^\s,;|])"[^"]*+"(?![^\s,;|])')


def find_delimiter(lines: Sequence[str], is_header: IsHeader = lambda cells: False) -> str:
    """The delimiter that cuts most lines alike, or that makes a header of one of them."""
    lines = [line for line in lines if line.strip("".join(DELIMITERS))]
    lines = [_QUOTED.sub(lambda cell: re.sub(r"[\t,;|]", "_", cell[0]), line) for line in lines]
    later = lines[len(lines) // 3 :]  # Titles come first, so judge by the later lines.
    cuts = {delimiter: [split_line(line, delimiter) for line in lines] for delimiter in DELIMITERS}
    body = {delimiter: rows[len(rows) // 3 :] for delimiter, rows in cuts.items()}

    def regularity(delimiter: str) -> float:
        width = usual_width(body[delimiter])
        return float(np.mean([len(row) == width for row in body[delimiter]])) if width > 1 else 0

    def is_regular(delimiter: str) -> bool:
        # Rows may end in empty cells, as those of a matrix do.
        widths = {len(cut_line(line, delimiter)) for line in later}
        return regularity(delimiter) > 0.8 or len(widths) == 1

    def has_header(delimiter: str) -> bool:
        width = usual_width(body[delimiter])
        return any(len(row) == width and is_header(row) for row in cuts[delimiter][:10])

    def is_present(delimiter: str) -> bool:
        cut = [len(cut_line(line, delimiter)) > 1 for line in later]
        return 2 * sum(cut) >= len(cut) and any(len(row) > 1 for row in cuts[delimiter])

    if not (marked := [each for each in DELIMITERS if each != SPACES and is_present(each)]):
        return SPACES
    best = max(marked, key=lambda delimiter: (has_header(delimiter), is_regular(delimiter)))
    if regularity(SPACES) < 1 or (has_header(best) and best != "\t"):
        return best
    # The lines also cut evenly at spaces: are the commas decimal, or the tabs mixed with spaces?
    spaced = body[SPACES]
    if best == "," and len(spaced[0]) > 2 and (len(cuts[SPACES][0]) > 1 or "," not in lines[0]):
        decimals = all("," not in row[0] + row[1] and is_number(row[2]) for row in spaced)
        return SPACES if decimals else best
    numeric = all(is_number(cell) for row in spaced for cell in row)
    nodes = numeric or {row[0] for row in spaced} & {row[1] for row in spaced}
    uneven = regularity(best) < 1 and len({line.count(best) for line in later}) > 1
    mixed = uneven or (nodes and usual_width(body[best]) == 2 < len(spaced[0]))
    return SPACES if best == "\t" and mixed else best
