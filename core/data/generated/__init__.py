"""Samples that are computed when they are asked for, the same every time."""
