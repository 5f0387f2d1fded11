"""The options of `decurve.curvature` that a kind of curvature reads, such as the idleness."""

from dataclasses import dataclass

from decurve.checks import check_choice, check_count, check_positive, check_share

LENGTHS = ("reciprocal", "hops", "weights")


@dataclass(frozen=True)
class Options:
    """The options of `decurve.curvature`, checked.

    `symmetrize`, and the inversion that `lengths="weights"` asks for, have been applied by the
    time a kind sees the arcs.
    """

    idleness: float = 0.0
    lengths: str = "reciprocal"
    epsilon: float | None = None
    symmetrize: bool = False
    threads: int | None = None
    two_way_edges: bool = False  # whether the pairs are known to be edges of an undirected graph

    def __post_init__(self) -> None:
        vars(self)["idleness"] = check_share("idleness", self.idleness)
        check_choice("lengths", self.lengths, LENGTHS)
        if self.epsilon is not None:
            vars(self)["epsilon"] = check_positive("epsilon", self.epsilon)
        if self.threads is not None:
            check_count("threads", self.threads, least=1)
