"""The options that say which curvature is measured."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from decurve.cli.headings import Heading

_KINDS = (
    "curc, bottleneck, lly, lower_bound, cycle_bound, forman, balanced_forman or resistance. "
    "The default is curc, which is lowest on strong ties, but `decurve surprise` takes bottleneck, "
    "which is lowest at bridges."
)


@dataclass(frozen=True)
class Definition:
    """The options of `decurve.curvature` that apply to any graph."""

    kind: Annotated[str | None, Heading.CURVATURE.option(metavar="NAME", help=_KINDS)] = None
    idleness: Annotated[
        float,
        Heading.CURVATURE.option(
            metavar="SHARE", help="The share of a node's mass that stays where it is, from 0 to 1."
        ),
    ] = 0.0
    lengths: Annotated[
        str,
        Heading.CURVATURE.option(
            metavar="NAME",
            help="How long an edge is: reciprocal (1 / its weight), hops (always 1), or weights "
            "(the weights are lengths).",
        ),
    ] = "reciprocal"
    epsilon: Annotated[
        float | None, Heading.CURVATURE.option(metavar="X", help="Let no distance exceed 1/X.")
    ] = None
    symmetrize: Annotated[
        bool,
        Heading.CURVATURE.option(
            "--symmetrize", help="Ignore directions, by adding the reverse of every arc."
        ),
    ] = False
    threads: Annotated[
        int | None,
        Heading.MACHINE.option(metavar="N", help="How many cores to use.  [default: all]"),
    ] = None

    def keywords(self, default_kind: str = "curc") -> dict[str, Any]:
        """The options, checked, as `decurve.curvature` takes them."""
        from decurve.geometry.kinds import kind_named
        from decurve.geometry.options import Options

        kind = default_kind if self.kind is None else self.kind
        kind_named(kind)
        Options(self.idleness, self.lengths, self.epsilon, self.symmetrize, self.threads)
        return asdict(self) | {"kind": kind}
