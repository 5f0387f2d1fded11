"""The atom and bond types of the ZINC benchmark."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from decurve.data.features.base import Remarks, add_remark
from decurve.data.features.molecules import (
    BOND_TYPES,
    Molecules,
    atom_label,
    element_distance,
    periodic_table,
    respell,
)
from decurve.data.features.tensors import Tensors
from decurve.data.packed import Array, PackedGraphs, Ragged


class ZincAtom(NamedTuple):
    element: int
    explicit_hydrogens: int = 0
    charge_sign: int = 0

    def __str__(self) -> str:
        hydrogens = f"H{self.explicit_hydrogens}" * (self.explicit_hydrogens > 0)
        charge = {-1: "-", 0: "", 1: "+"}[self.charge_sign]
        return f"{periodic_table().GetElementSymbol(self.element)}{hydrogens}{charge}"

    @property
    def label(self) -> str:
        """What a drawing writes on the atom. A neutral carbon's hydrogen follows from its bonds."""
        is_plain = self.element == 6 and not self.charge_sign
        hydrogens = 0 if is_plain else self.explicit_hydrogens
        return atom_label(_SYMBOLS[self.element], hydrogens, self.charge_sign)

    def distance(self, other: "ZincAtom") -> tuple[int, ...]:
        return (
            *element_distance(self.element, other.element),
            abs(self.charge_sign - other.charge_sign),
            abs(self.explicit_hydrogens - other.explicit_hydrogens),
        )


_SYMBOLS = {6: "C", 7: "N", 8: "O", 9: "F", 15: "P", 16: "S", 17: "Cl", 35: "Br", 53: "I"}
ZINC_ATOMS = tuple(
    ZincAtom(*atom)
    for atom in [
        *[(6,), (8,), (7,), (9,), (6, 1), (16,), (17,), (8, 0, -1), (7, 1, 1), (35,), (7, 3, 1)],
        *[(7, 2, 1), (7, 0, 1), (7, 0, -1), (16, 0, -1), (53,), (15,), (8, 1, 1), (7, 1, -1)],
        *[(8, 0, 1), (16, 0, 1), (15, 1), (15, 2), (6, 2, -1), (15, 0, 1), (16, 1, 1), (6, 1, -1)],
        (15, 1, 1),
    ]
)
_ZINC_SUBSET_TYPES = 21
ZINC_BOND_TYPES = 4


class ZincMolecules(Molecules):
    """The first `types` of `ZINC_ATOMS`, and the bond orders 1 to 3 of a Kekulé structure.

    `seen` lists those of the types that the training molecules have; by default, all count as seen.
    """

    kind: Literal["zinc"] = "zinc"
    types: int
    seen: tuple[int, ...] = ()

    @staticmethod
    def prepare(molecule: Any) -> Any:
        from rdkit import Chem

        molecule = respell(molecule)
        Chem.Kekulize(molecule, clearAromaticFlags=True)
        return molecule

    @staticmethod
    def atom(atom: Any) -> tuple[int, ...]:
        charge = atom.GetFormalCharge()
        return atom.GetAtomicNum(), atom.GetNumExplicitHs(), (charge > 0) - (charge < 0)

    @staticmethod
    def bond(bond: Any) -> tuple[int, ...]:
        return (BOND_TYPES.get(bond.GetBondType().name, -1) + 1,)

    @classmethod
    def fit(cls, raw: PackedGraphs) -> Self:
        atoms, _ = _distinct_atoms(raw.fields["x"])
        return cls(types=max(_ZINC_SUBSET_TYPES, *(ZINC_ATOMS.index(atom) + 1 for atom in atoms)))

    def narrowed(self, training: PackedGraphs) -> Self:
        seen = sorted(map(ZINC_ATOMS.index, _distinct_atoms(training.fields["x"])[0]))
        return self.fit(training).model_copy(update={"seen": tuple(seen)})

    def raw_of(self, graphs: PackedGraphs) -> PackedGraphs:
        atoms, bonds = graphs.fields["x"], graphs.fields["edge_attr"]
        return graphs.with_fields(
            x=Ragged(np.array(ZINC_ATOMS, np.int8)[atoms.values.reshape(-1)], atoms.ptr),
            edge_attr=Ragged(bonds.values.reshape(-1, 1), bonds.ptr),
        )

    def adopt(self, graphs: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        any_zinc = Tensors.like(ZincMolecules(types=len(ZINC_ATOMS)))
        return self.apply(self.raw_of(any_zinc.apply(graphs)[0]))

    def apply(self, raw: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        atoms, bonds = self._fields(raw, len(ZincAtom._fields), 1)
        known = [ZINC_ATOMS[kind] for kind in self.seen or range(self.types)]
        distinct, which = _distinct_atoms(atoms)
        types = np.empty((len(distinct), 1), np.uint8)
        remarks: Remarks = {}
        for position, atom in enumerate(distinct):
            nearest = atom if atom in known else min(known, key=atom.distance)
            types[position] = ZINC_ATOMS.index(nearest)
            if nearest != atom:
                add_remark(
                    remarks, atoms, which == position, f"unseen atom {atom} read as {nearest}"
                )
        add_remark(remarks, bonds, bonds.values == 0, "unseen bond type read as single")
        fields = {
            "x": Ragged(types[which], atoms.ptr),
            "edge_index": raw.fields["edge_index"],
            "edge_attr": Ragged(np.maximum(bonds.values[:, 0], 1).astype(np.uint8), bonds.ptr),
        }
        return PackedGraphs(raw.sizes, fields), remarks

    def inputs(self) -> dict[str, Any]:
        return {"node_types": self.types, "edge_types": ZINC_BOND_TYPES}

    def node_names(self, x: Array) -> tuple[str, ...]:
        return tuple(ZINC_ATOMS[kind].label for kind in x[:, 0].tolist())

    def bond_orders(self, edge_attr: Array) -> Array:
        return edge_attr.astype(np.int64)


def _distinct_atoms(atoms: Ragged) -> tuple[list[ZincAtom], Array]:
    codes = atoms.values.astype(np.int64) @ [1 << 16, 1 << 8, 1]
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    return [ZincAtom(*atom) for atom in atoms.values[first].tolist()], which
