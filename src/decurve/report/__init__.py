"""Figures, and the report of a run.

`plot_x` draws on the axes `ax`, or on new ones. `x_figure` lays out a whole figure, which its
`savefig` writes. `write_x` writes an HTML page. Names load on first use, since plotting is slow to
import.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
