"""What a column's name says about its role in a graph: source, target, weight or length."""

import re
from collections.abc import Hashable, Sequence

from decurve.tables.names import TIME_WORDS, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words for the two ends of an edge. Earlier pairs win: Gephi has Start and End beside Source.
ENDS = [
    (_set("source src"), _set("target tgt trg dst dest destination sink")),
    (_set("from origin orig"), _set("to destination dest target")),
    (_set("sender exporter citing parent"), _set("receiver recipient importer cited child")),
    (_set("pre presynaptic"), _set("post postsynaptic")),
    (_set("start"), _set("end")),
]
WEIGHTS = _set(
    "weight weights w wt value count counts n strength frequency freq flow amount volume rating "
    "score capacity intensity similarity synapses passengers flights trips traffic"
)
LENGTHS = _set("distance distances dist length lengths cost costs duration delay latency km miles")
TIMES = TIME_WORDS | {"timeset", "interval"}
BOOKKEEPING = TIMES | _set(
    "id index idx key row unnamed label name type kind category class group color colour start end "
    "curvature"
)
_HAS_WORD = re.compile("[A-Za-z]{2}").search  # which spares the work on rows of numbers
_FILLERS = _set("node vertex id name edge")


def telling_words(name: Hashable) -> set[str]:
    """The words of a name, without those that any column of a graph may carry."""
    return set(words(name)) - _FILLERS


def is_weight_name(name: Hashable) -> bool:
    """Whether a name has a word for a weight. The letter in n/a or in w7 is none."""
    said = telling_words(name)
    return any(len(word) > 1 or len(said) == 1 for word in said & WEIGHTS)


def is_length_name(name: Hashable) -> bool:
    """Whether a weight of this name grows with distance, as `cost` does and `1/cost` does not."""
    said = set(words(name))
    return bool(said & (LENGTHS | {"time"})) and not said & {"1", "inv", "inverse", "reciprocal"}


def names_ends(names: Sequence[Hashable]) -> bool:
    """Whether a row of names has one for the source and one for the target."""
    return bool(named_ends(names)[0])


def named_ends(names: Sequence[Hashable]) -> tuple[list[Hashable], list[Hashable]]:
    """The columns whose names fit the source best, and the target. Both or neither are empty."""
    meanings = {name: telling_words(name) for name in names if _HAS_WORD(str(name))}
    single = [name for name, said in meanings.items() if len(said) == 1]
    for fit in single, [name for name, said in meanings.items() if not said & TIMES]:
        for start, end in ENDS:
            sources = [name for name in fit if meanings[name] & start and not meanings[name] & end]
            targets = [name for name in fit if meanings[name] & end and not meanings[name] & start]
            if sources and targets:
                return sources, targets
    return [], []
