"""Measuring what a model does with its nodes: their states, and the Jacobian between them."""
