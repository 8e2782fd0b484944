"""Turning arrays into pictures. This is plain NumPy, so it may run on any thread."""
