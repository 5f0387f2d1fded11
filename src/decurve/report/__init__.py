"""Figures, and the report of a run. Names load on first use, since plotting is slow to import."""
