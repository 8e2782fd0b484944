"""Refusals that concern files."""

from layerloom.core.errors import LayerloomError


class FileError(LayerloomError):
    """A file that can't be read or written. Whatever was on disk is as it was."""


class ChangedError(FileError):
    """A file that was not replaced, because another process had changed it."""
