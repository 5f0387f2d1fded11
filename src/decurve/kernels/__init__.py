"""The loops that numba compiles. They take arrays and give arrays."""
