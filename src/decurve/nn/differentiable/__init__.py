"""Curvature with a gradient, and the regularisers that penalise a model's attention."""
