"""Judging and trying a trained network."""
