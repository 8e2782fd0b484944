"""Puts Layerloom in Windows's Start menu, for this user."""

import tempfile
from importlib.metadata import files
from pathlib import Path

from PySide6.QtCore import QFile, QStandardPaths

from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import write_bytes, write_error

_LAUNCHER = "layerloom-window.exe"


def install_shortcut() -> Path:
    """Returns the shortcut's path."""
    path = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation), "Layerloom.lnk")
    with tempfile.TemporaryDirectory() as folder:
        draft, launcher = Path(folder, path.name), QFile(str(_launcher()))
        if not launcher.link(str(draft)):
            raise write_error(path, launcher.errorString())
        write_bytes(path, draft.read_bytes())
    return path


def _launcher() -> Path:
    """pip's record says where it is, which differs from one kind of install to the next."""
    for file in files("layerloom") or ():
        if file.name == _LAUNCHER and (found := Path(str(file.locate())).resolve()).is_file():
            return found
    raise LayerloomError(f"This install has no {_LAUNCHER}. Install Layerloom again, with pip.")
