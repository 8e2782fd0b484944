"""Judging a path that a file names, by its text alone.

On Windows, merely asking whether //host/share exists connects to that host, and offers it the user's login.
"""

import os
import re
from pathlib import PureWindowsPath

_ON_WINDOWS = os.name == "nt"
# \\host\share, and its longer spellings. Of what else may follow \\?\, only a drive is surely this computer's.
_HOST = re.compile(r"(?://[?.]/|/\?\?/)(?:unc/([^/]+)|(?![a-z]:(?:/|$))(.*))|//(?![?.]/)/*([^/]+)")


def is_on_another_computer(path: str, beside: str | os.PathLike[str] | None = None) -> bool:
    """`beside` is a path that the user chose, whose computer is therefore no other."""
    host = _host_of(path) if _ON_WINDOWS else None
    return host is not None and host != _host_of(os.fspath(beside or ""))


def leaves_its_folder(relative: str) -> bool:
    """By the rules of any system. A link within the folder may still lead out of it."""
    path = PureWindowsPath(relative)
    depth = 0
    for part in path.parts:
        if (depth := depth + (-1 if part == ".." else 1)) < 0:
            return True
    return bool(path.anchor)


def _host_of(path: str) -> str | None:
    match = _HOST.match(path.replace("\\", "/").lower())
    return "".join(match.groups("")) if match else None
