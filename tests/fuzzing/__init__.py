"""Fuzzing Layerloom's own file readers. See docs/limits.md."""
