"""The options that say which curvature is measured."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Option

_KINDS = (
    "curc, bottleneck, lly, lower_bound, cycle_bound, forman, balanced_forman or resistance. "
    "[default: curc, and bottleneck wherever bottlenecks are named]"
)


@dataclass(frozen=True)
class Definition:
    """The options of `decurve.curvature` that apply to any graph."""

    kind: Annotated[str | None, Option(metavar="NAME", help=_KINDS)] = None
    idleness: Annotated[float, Option(help="The share of mass that stays put.")] = 0.0
    lengths: Annotated[
        str, Option(help="An edge's length: reciprocal (of its weight), hops or weights.")
    ] = "reciprocal"
    epsilon: Annotated[
        float | None, Option(help="Join every pair by an arc no longer than 1/epsilon.")
    ] = None
    symmetrize: Annotated[
        bool, Option("--symmetrize", help="Add the reverse of every arc first.")
    ] = False
    threads: Annotated[int | None, Option(help="By default, one for each core.")] = None

    def keywords(self, default_kind: str = "curc") -> dict[str, Any]:
        """The options, checked, as `decurve.curvature` takes them."""
        from decurve.geometry.kinds import kind_named
        from decurve.geometry.options import Options

        kind = default_kind if self.kind is None else self.kind
        kind_named(kind)
        Options(self.idleness, self.lengths, self.epsilon, self.symmetrize, self.threads)
        return asdict(self) | {"kind": kind}
