"""The engine for processors: Numba kernels with explicit vectors, and the planner that strings them together."""
