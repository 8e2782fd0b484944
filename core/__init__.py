"""Layerloom without its window."""
