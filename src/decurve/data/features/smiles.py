"""Turning SMILES strings into graphs."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from decurve.data import cache
from decurve.data.features.molecules import Molecules
from decurve.data.packed import Array, PackedGraphs, Ragged, directed_edges
from decurve.errors import require
from decurve.parallel import in_order

# RDKit walks a molecule by recursion, and crashes the process when its stack runs out.
MOST_ATOMS = 5_000

_ATOM = re.compile(r"\[[^]]*]|[BCNOPSFIbcnops*]")
_CHUNK = 250
# About a second of work: less than this is not worth a place in the cache.
_MANY_CHARACTERS = 50_000


def read_smiles(
    smiles: Sequence[str], scheme: type[Molecules]
) -> tuple[PackedGraphs, dict[int, str]]:
    """The graphs of the readable strings, in order, and why each other one is not readable."""
    require("chem", "Reading SMILES")
    import rdkit

    text = "\0".join(smiles)
    chunks = [(smiles[i : i + _CHUNK], scheme) for i in range(0, len(smiles), _CHUNK)]

    def parts() -> Iterator[dict[str, Ragged]]:
        return in_order("Reading molecules", _read_chunk, chunks, len(chunks))

    if len(text) < _MANY_CHARACTERS:
        fields = cache.join(parts())
    else:
        content = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        fields = cache.cached(f"{scheme.__name__} {rdkit.__version__} {content}", parts)
    sizes = np.diff(fields["x"].ptr)
    problems = {row: _problem(smiles[row]) for row in np.flatnonzero(sizes == 0).tolist()}
    return PackedGraphs(sizes, fields).take(np.flatnonzero(sizes)), problems


def molecule(smiles: str) -> Any:
    """RDKit's molecule, or None. Text after a space is an error here, where RDKit sees a name."""
    from rdkit import Chem, rdBase

    if _oversize(smiles):
        return None
    options = Chem.SmilesParserParams()
    options.parseName = False
    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles, options) if smiles and smiles.isascii() else None


def too_large(atoms: int) -> str:
    """The note for a molecule with this many atoms; empty if it is within the limit."""
    return f"too large: {atoms:,} atoms, and the limit is {MOST_ATOMS:,}" * (atoms > MOST_ATOMS)


def chemical_fault(unchecked: Any) -> str:
    """Why RDKit refuses a molecule, given what it parsed without its checks of chemistry."""
    from rdkit import Chem

    faults = Chem.DetectChemistryProblems(unchecked) if unchecked is not None else ()
    return str(faults[0].Message().strip()) if faults else "bad syntax"


def _oversize(smiles: str) -> str:
    return too_large(len(_ATOM.findall(smiles))) if len(smiles) > MOST_ATOMS else ""


def _read_chunk(smiles: Sequence[str], scheme: type[Molecules]) -> dict[str, Ragged]:
    from rdkit import rdBase

    ethane = molecule("CC")
    widths = len(scheme.atom(ethane.GetAtomWithIdx(0))), len(scheme.bond(ethane.GetBondWithIdx(0)))
    with rdBase.BlockLogs():
        graphs = [_graph(molecule(text), scheme, *widths) for text in smiles]
    names = ("x", "edge_index", "edge_attr")
    return {name: Ragged.of([g[i] for g in graphs]) for i, name in enumerate(names)}


def _graph(
    mol: Any, scheme: type[Molecules], atom_width: int, bond_width: int
) -> tuple[Array, Array, Array]:
    """The graph of one SMILES. It has no atoms if RDKit cannot read the SMILES."""
    atoms, bonds = [], []
    if mol is not None:
        mol = scheme.prepare(mol)
        atoms = [scheme.atom(mol.GetAtomWithIdx(i)) for i in range(mol.GetNumAtoms())]
        bonds = [
            (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), *scheme.bond(bond))
            for bond in map(mol.GetBondWithIdx, range(mol.GetNumBonds()))
        ]
    table = np.array(bonds, np.int32).reshape(-1, 2 + bond_width)
    x = np.array(atoms, np.int8).reshape(-1, atom_width)
    return x, *directed_edges(table[:, :2], table[:, 2:].astype(np.int8))


def _problem(smiles: str) -> str:
    from rdkit import Chem, rdBase

    if not smiles:
        return "no SMILES"
    if note := _oversize(smiles):
        return note
    with rdBase.BlockLogs():
        unchecked = Chem.MolFromSmiles(smiles, sanitize=False) if smiles.isascii() else None
        return f"unreadable SMILES ({chemical_fault(unchecked)})"
