"""What all featurisers of molecules share.

A model has learnt nothing about an atom type that it never saw, so such an atom is given the
nearest type that it did see, and a remark says so.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from decurve.data.features.base import Featuriser
from decurve.data.packed import Array, PackedGraphs, Ragged
from decurve.errors import DecurveError, require

BOND_TYPES = {"SINGLE": 0, "DOUBLE": 1, "TRIPLE": 2, "AROMATIC": 3}


class Molecules(Featuriser):
    """A featuriser that also reads SMILES. Its methods take RDKit's molecules, atoms and bonds."""

    @staticmethod
    @abstractmethod
    def prepare(molecule: Any) -> Any:
        """The form of the molecule that is described."""

    @staticmethod
    @abstractmethod
    def atom(atom: Any) -> tuple[int, ...]: ...

    @staticmethod
    @abstractmethod
    def bond(bond: Any) -> tuple[int, ...]: ...

    def without_stereochemistry(self, graphs: PackedGraphs) -> tuple[Array, Array]:
        """The features (atoms, columns) and (bonds, columns), less any of stereochemistry."""
        atoms, bonds = (np.c_[graphs.fields[name].values] for name in ("x", "edge_attr"))
        return atoms, bonds

    def _fields(
        self, raw: PackedGraphs, atom_columns: int, bond_columns: int
    ) -> tuple[Ragged, Ragged]:
        for name, columns in [("x", atom_columns), ("edge_attr", bond_columns)]:
            values = raw.fields[name].values if name in raw.fields else np.empty(0)
            if values.shape[1:] != (columns,) or values.dtype.kind not in "iu":
                raise DecurveError("The model was trained on molecules: give it SMILES.")
        return raw.fields["x"], raw.fields["edge_attr"]


def periodic_table() -> Any:
    require("chem", "Handling molecules")
    from rdkit import Chem

    return Chem.GetPeriodicTable()


def atom_label(symbol: str, hydrogens: int, charge: int) -> str:
    """An atom as a SMILES writes it between brackets, such as "NH3+", "O-" or "Cu+2"."""
    attached = "H" * (hydrogens > 0) + str(hydrogens) * (hydrogens > 1)
    return symbol + attached + {-1: "-", 0: "", 1: "+"}.get(charge, f"{charge:+}")


def element_distance(a: int, b: int) -> tuple[int, int]:
    """Elements are near if they have as many outer electrons, and then by atomic number."""
    outer = periodic_table().GetNOuterElecs
    return abs(outer(a) - outer(b)), abs(a - b)


def respell(molecule: Any) -> Any:
    """The molecule read again from its canonical SMILES, so that no feature follows a spelling."""
    from rdkit import Chem

    return Chem.MolFromSmiles(Chem.MolToSmiles(molecule)) or molecule
