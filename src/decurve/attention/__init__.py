"""What is particular to attention: its sinks, its contraction, and whole layers and models."""

from decurve.attention.contracting import contraction
from decurve.attention.kind_choice import kind_for
from decurve.attention.merging import Merged, merge
from decurve.attention.sinks import find_sinks

__all__ = ["Merged", "contraction", "find_sinks", "kind_for", "merge"]
