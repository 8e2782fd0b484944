"""Puts Layerloom in a Linux desktop's applications menu, for this user, and has it open project files."""

import contextlib
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import platformdirs

from layerloom.core.formats.atomic import write_bytes, writing
from layerloom.core.formats.project.project_file import SUFFIX

_FILE_TYPE = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-layerloom">
    <comment>Layerloom project</comment>
    <icon name="layerloom"/>
    <glob pattern="*{SUFFIX}"/>
  </mime-type>
</mime-info>
"""


def install_desktop_entry() -> Path:
    """Returns the entry's path."""
    home, resources = platformdirs.user_data_path(), files("layerloom.resources")
    entry = (resources / "layerloom.desktop").read_text(encoding="utf-8")
    entry = entry.replace("Exec=layerloom-window", f"Exec={_quoted(sys.executable)} -P -m layerloom.app.launcher")
    contents = {
        home / "icons/hicolor/scalable/apps/layerloom.svg": (resources / "icon.svg").read_bytes(),
        home / "mime/packages/layerloom.xml": _FILE_TYPE.encode(),
        home / "applications/layerloom.desktop": entry.encode(),
    }
    for path, content in contents.items():
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, content)
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        with contextlib.suppress(OSError):  # without them, the menu entry still works
            subprocess.run([tool, home / folder], capture_output=True, check=False)
    return path


def _quoted(argument: str) -> str:
    """An Exec line is unescaped twice: once as a value, and once as a command."""
    escaped = re.sub(r'(["`$\\])', r"\\\1", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
