"""Bringing data in, and looking at it."""
