"""Numbers that describe a whole molecule: RDKit's descriptors, and a Morgan fingerprint.

They are computed from the graph that the network reads, and not from a SMILES. So they ignore
spelling and stereochemistry, and an unseen element counts as the one that took its place.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from decurve.arrays import Ints
from decurve.data import cache
from decurve.data.features.ogb import rebuilt_molecule
from decurve.data.packed import Array, PackedGraphs, Ragged
from decurve.errors import DecurveError, require
from decurve.parallel import in_order

# These take about linear time. Others of RDKit's need minutes for a polymer, or overflow.
_QUICK = re.compile(
    r"Mol(Wt|LogP|MR)|TPSA|LabuteASA|M(in|ax)(Abs)?PartialCharge|(PEOE|SMR|SlogP)_VSA\d+|Chi[01].?"
    r"|HallKierAlpha|Kappa1|FractionCSP3|\w+Count|Num(?!\w*Stereo)\w+|fr_\w+"
)
_BITS = 1024
_CHUNK = 250


class Descriptors(BaseModel):
    """Which numbers describe a molecule, and what they were like in the training molecules.

    A descriptor x becomes asinh((x − mean) / deviation), which tames outliers, or 0 where it is
    undefined. One that did not vary in training has no deviation, and is always 0. After them come
    the `bits` counts c of the atoms' environments, up to `radius` bonds, as ln(1 + c).
    """

    names: list[str]
    bits: int
    radius: int = 2
    means: list[float] = []
    deviations: list[float] = []

    @classmethod
    def fit(
        cls, molecules: PackedGraphs, training: Ints, *, descriptors: bool, fingerprint: bool
    ) -> Self:
        """Either kind of number or both, standardised on the molecules at `training`."""
        names = [name for name in _functions() if descriptors and _QUICK.fullmatch(name)]
        bits = _BITS * fingerprint
        values = cls(names=names, bits=bits)._raw(molecules)["descriptors"].values[training]
        known = np.ma.masked_invalid(values)
        means, deviations = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        deviations[deviations <= 1e-6 * abs(means)] = 0  # Sums in another order differ so much.
        return cls(names=names, bits=bits, means=means.tolist(), deviations=deviations.tolist())

    @property
    def width(self) -> int:
        return len(self.names) + self.bits

    def of(self, molecules: PackedGraphs) -> Array:
        """A row of float32 for each molecule, which must have the features of the OGB."""
        raw = self._raw(molecules)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.arcsinh((raw["descriptors"].values - self.means) / self.deviations)
        counts = np.log1p(raw["fingerprint"].values, dtype=np.float32)
        return np.hstack([np.where(np.isfinite(scores), scores, 0), counts], dtype=np.float32)

    def _raw(self, molecules: PackedGraphs) -> cache.Fields:
        if lacking := [name for name in self.names if name not in _functions()]:
            raise DecurveError(
                f"The model reads the descriptor {lacking[0]}, which this RDKit does not have. "
                "Install the version that it was trained with."
            )
        import rdkit

        inputs, recipe = molecules.without("y"), (self.names, self.radius, self.bits)

        def parts() -> Iterator[cache.Fields]:
            starts = range(0, len(inputs), _CHUNK)
            chunks = ((inputs[start : start + _CHUNK], *recipe) for start in starts)
            return in_order("Describing molecules", _describe, chunks, len(starts))

        if len(inputs) <= _CHUNK:
            return cache.join(parts())
        return cache.cached(f"descriptors {rdkit.__version__} {recipe} {inputs.digest()}", parts)


def _functions() -> dict[str, Any]:
    require("chem", "Describing molecules")
    from rdkit.Chem import Descriptors as Available

    return dict(Available.descList)


def _describe(graphs: PackedGraphs, names: Sequence[str], radius: int, bits: int) -> cache.Fields:
    from rdkit import rdBase
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    functions, morgan = _functions(), GetMorganGenerator(radius=radius, fpSize=bits)
    values, counts = [], []
    with rdBase.BlockLogs():
        for graph in range(len(graphs)):
            molecule = rebuilt_molecule(graphs, graph)
            values.append([functions[name](molecule) for name in names])
            counts.append(morgan.GetCountFingerprintAsNumPy(molecule) if bits else [])
    return {
        "descriptors": Ragged.per_graph(np.array(values, np.float64)),
        "fingerprint": Ragged.per_graph(np.array(counts, np.uint16)),
    }
