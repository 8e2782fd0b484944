"""The `layerloom` command."""

from layerloom.app.cli.group import main

__all__ = ["main"]
