"""Saying plainly why Qt can't open a window. Nothing here imports Qt, which may be what is broken."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

NO_DISPLAY = (
    "The window needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set. "
    "Over SSH, connect with `ssh -X`. The commands in `layerloom --help` work without a display."
)
_QT_FILES = ("Qt/lib/libQt6Widgets.so.6", "Qt/plugins/platforms/libqxcb.so")
_ODD_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libgthread-2.0.so.0": "libglib2.0-0"}


def lacks_display() -> bool:
    return sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def explain_failure(complaint: str) -> str:
    """`complaint` is what Qt or Python said."""
    if missing := _missing_libraries():
        return name_libraries(missing)
    if "could not connect to display" in complaint:
        return f"The display “{os.environ.get('DISPLAY', '')}” doesn't answer, so the window can't open."
    return f"Qt can't open a window here. {complaint.strip()}"


def name_libraries(libraries: Iterable[str]) -> str:
    names = sorted(set(libraries))
    packages = dict.fromkeys(_debian_package(name) for name in names)
    return (
        f"The window needs system libraries that are missing: {', '.join(names)}. "
        f"On Debian or Ubuntu, install them with: sudo apt install {' '.join(packages)}"
    )


def _debian_package(library: str) -> str:
    stem, _, version = library.lower().partition(".so.")
    return _ODD_PACKAGES.get(library) or stem + ("-" if stem[-1].isdigit() else "") + version


def _missing_libraries() -> list[str]:
    spec, ldd = find_spec("PySide6"), shutil.which("ldd")
    if sys.platform != "linux" or not (spec and spec.origin and ldd):
        return []
    files = [Path(spec.origin).parent / name for name in _QT_FILES]
    listing = subprocess.run([ldd, *files], capture_output=True, env={**os.environ, "LC_ALL": "C"})
    return re.findall(r"(\S+) => not found", os.fsdecode(listing.stdout))
