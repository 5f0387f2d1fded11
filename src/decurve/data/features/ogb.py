"""The atom and bond features of the Open Graph Benchmark."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, Literal, Self

import numpy as np

from decurve.data.features.base import Remarks, Vocabulary, add_remark, vocabulary
from decurve.data.features.molecules import (
    BOND_TYPES,
    Molecules,
    atom_label,
    element_distance,
    periodic_table,
    respell,
)
from decurve.data.packed import Array, PackedGraphs, Ragged

_OGB_ATOM = {
    "element": 119,
    "chirality": 5,
    "degree": 12,
    "charge": 12,
    "hydrogen count": 10,
    "radical count": 6,
    "hybridisation": 6,
    "aromaticity": 2,
    "ring membership": 2,
}
_OGB_BOND = {"bond type": 5, "bond stereochemistry": 6, "conjugation": 2}
_STEREOCHEMISTRY = "chirality", "bond stereochemistry"
_HYBRIDISATIONS = {"SP": 0, "SP2": 1, "SP3": 2, "SP3D": 3, "SP3D2": 4}


class OgbMolecules(Molecules):
    """Nine categories for an atom and three for a bond (Hu et al. 2020).

    `atoms` and `bonds` are the values that each category has in the training molecules.
    """

    kind: Literal["ogb"] = "ogb"
    fixed_sizes = True
    atoms: Vocabulary
    bonds: Vocabulary

    @staticmethod
    def prepare(molecule: Any) -> Any:
        return molecule

    @staticmethod
    def atom(atom: Any) -> tuple[int, ...]:
        charge = atom.GetFormalCharge()
        return (
            (atom.GetAtomicNum() or 119) - 1,
            min(int(atom.GetChiralTag()), 4),
            min(atom.GetTotalDegree(), 11),
            charge + 5 if abs(charge) <= 5 else 11,
            min(atom.GetTotalNumHs(), 9),
            min(atom.GetNumRadicalElectrons(), 5),
            _HYBRIDISATIONS.get(atom.GetHybridization().name, 5),
            atom.GetIsAromatic(),
            atom.IsInRing(),
        )

    @staticmethod
    def bond(bond: Any) -> tuple[int, ...]:
        # RDKit counts none, any, Z, E, cis, trans; the OGB puts "any" last.
        stereo = {0: 0, 2: 1, 3: 2, 4: 3, 5: 4}.get(int(bond.GetStereo()), 5)
        return BOND_TYPES.get(bond.GetBondType().name, 4), stereo, bond.GetIsConjugated()

    @classmethod
    def fit(cls, raw: PackedGraphs) -> Self:
        return cls(atoms=vocabulary(raw.fields["x"]), bonds=vocabulary(raw.fields["edge_attr"]))

    def narrowed(self, training: PackedGraphs) -> Self:
        return self.fit(training)

    def widened(self, training: PackedGraphs) -> Self:
        def union(old: Vocabulary, new: Vocabulary) -> Vocabulary:
            return tuple(tuple(sorted({*a, *b})) for a, b in zip(old, new, strict=True))

        new = self.fit(training)
        return type(self)(atoms=union(self.atoms, new.atoms), bonds=union(self.bonds, new.bonds))

    def apply(self, raw: PackedGraphs) -> tuple[PackedGraphs, Remarks]:
        atoms, bonds = self._fields(raw, len(_OGB_ATOM), len(_OGB_BOND))
        remarks: Remarks = {}
        fields = {
            "x": _within(atoms, dict(zip(_OGB_ATOM, self.atoms, strict=True)), remarks),
            "edge_index": raw.fields["edge_index"],
            "edge_attr": _within(bonds, dict(zip(_OGB_BOND, self.bonds, strict=True)), remarks),
        }
        return PackedGraphs(raw.sizes, fields), remarks

    def without_stereochemistry(self, graphs: PackedGraphs) -> tuple[Array, Array]:
        atoms, bonds = super().without_stereochemistry(graphs)
        return (
            atoms[:, [name not in _STEREOCHEMISTRY for name in _OGB_ATOM]],
            bonds[:, [name not in _STEREOCHEMISTRY for name in _OGB_BOND]],
        )

    def inputs(self) -> dict[str, Any]:
        return {"node_types": list(_OGB_ATOM.values()), "edge_types": list(_OGB_BOND.values())}

    def node_names(self, x: Array) -> tuple[str, ...] | None:
        return tuple(map(_ogb_label, x.tolist())) if find_spec("rdkit") else None

    def bond_orders(self, edge_attr: Array) -> Array:
        return np.array([1, 2, 3, 1.5, 1])[edge_attr[:, 0]]


class CanonicalMolecules(OgbMolecules):
    """The OGB's features of the canonical SMILES, so that every spelling gives the same graph."""

    kind: Literal["canonical"] = "canonical"  # type: ignore[assignment]

    @staticmethod
    def prepare(molecule: Any) -> Any:
        return respell(molecule)


def rebuilt_molecule(graphs: PackedGraphs, graph: int) -> Any:
    """RDKit's molecule from the features of one graph, without stereochemistry or isotopes.

    Its valences are not checked, since a value that a model never saw may have been replaced.
    """
    from rdkit import Chem

    atoms, ends, bonds = (
        graphs.fields[f][graph].tolist() for f in ("x", "edge_index", "edge_attr")
    )
    orders = [Chem.BondType.names[name] for name in (*BOND_TYPES, "ZERO")]
    molecule = Chem.RWMol()
    for element, _, _, charge, hydrogens, radicals, _, aromatic, _ in atoms:
        atom = Chem.Atom(_atomic_number(element))
        atom.SetFormalCharge(_charge(charge))
        atom.SetNumExplicitHs(hydrogens)
        atom.SetNoImplicit(True)
        atom.SetNumRadicalElectrons(radicals)
        atom.SetIsAromatic(bool(aromatic))
        molecule.AddAtom(atom)
    for (first, second), (order, *_) in zip(ends, bonds, strict=True):
        if first != second and molecule.GetBondBetweenAtoms(first, second) is None:
            molecule.AddBond(first, second, orders[order])
    molecule.UpdatePropertyCache(strict=False)
    steps = Chem.SanitizeFlags
    Chem.SanitizeMol(
        molecule,
        steps.SANITIZE_SYMMRINGS | steps.SANITIZE_SETCONJUGATION | steps.SANITIZE_SETHYBRIDIZATION,
    )
    return molecule.GetMol()


def _charge(ogb_charge: int) -> int:
    return ogb_charge - 5 if ogb_charge < 11 else 0


def _atomic_number(ogb_element: int) -> int:
    return (ogb_element + 1) % 119


def _ogb_symbol(element: int) -> str:
    return str(periodic_table().GetElementSymbol(_atomic_number(element)))


def _ogb_label(atom: list[int]) -> str:
    """Hydrogens are written only where the bonds do not tell them, as in pyrrole's NH."""
    element, _, _, charge, hydrogens, radicals, _, aromatic, _ = atom
    symbol, charge = _ogb_symbol(element), _charge(charge)
    is_unusual = charge or radicals or (aromatic and symbol != "C")
    return atom_label(symbol, hydrogens if is_unusual else 0, charge)


def _within(field: Ragged, seen: dict[str, tuple[int, ...]], remarks: Remarks) -> Ragged:
    """Replace each value that its column never had by the nearest one that it had."""
    values = field.values.astype(np.uint8)
    for column, (name, known) in zip(values.T, seen.items(), strict=True):
        for value in sorted(set(np.unique(column).tolist()) - set(known)):
            nearest = min(known, key=_ogb_distance(name, value), default=value)
            text = f"unseen {name} read as the nearest seen"
            if name == "element":
                text = f"unseen element {_ogb_symbol(value)} read as {_ogb_symbol(nearest)}"
            if name not in _STEREOCHEMISTRY:  # A model that saw none takes isomers for the same.
                add_remark(remarks, field, column == value, text)
            column[column == value] = nearest
    return Ragged(values, field.ptr)


def _ogb_distance(column: str, value: int) -> Callable[[int], tuple[int, ...]]:
    if column == "element":
        return lambda other: element_distance(_atomic_number(value), _atomic_number(other))
    return lambda other: (abs(other - value),)
