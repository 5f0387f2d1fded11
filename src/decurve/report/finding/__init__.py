"""The finding of a run: what its table of curvatures shows, with intervals and in words."""
