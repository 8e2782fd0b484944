"""Marks for tests that only some systems can run."""

import os

import pytest


def posix_only(need):
    """`need` is what Windows lacks, such as "signals"."""
    return pytest.mark.skipif(os.name != "posix", reason=f"needs {need}, as on Linux and macOS")
