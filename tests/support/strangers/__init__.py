"""Layerloom on somebody else's computer. All but `installs` runs there too, where there may be no pytest."""

import os
from pathlib import Path

FINDINGS = "LAYERLOOM_TEST_FINDINGS"


def note_finding(text):
    """In a file, since the process may be a child, and Layerloom may rightly catch the exception that follows."""
    with Path(os.environ[FINDINGS]).open("a", encoding="utf-8") as file:
        print(text, file=file)
