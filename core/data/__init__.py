"""Data sets: reading, splitting and preprocessing."""
