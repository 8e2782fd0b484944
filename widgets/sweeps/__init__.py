"""Marking settings as ranges, and showing what a sweep has found."""
