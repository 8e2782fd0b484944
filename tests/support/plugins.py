"""Packages of layers, laid out on the import path as pip would leave them."""

import importlib
import re
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from layerloom.core.layers.registry import forget_plugins

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def documented_package():
    """The example in the docs: its name, its entry points and its code."""
    section = PAGE.read_text(encoding="utf-8").split("## Your own layers")[1]
    blocks = dict(re.findall(r"```(toml|python)\n(.*?)```", section, re.DOTALL))
    project = tomllib.loads(blocks["toml"])["project"]
    return project["name"], project["entry-points"]["layerloom.layers"], blocks["python"]


@contextmanager
def installed(name, entry_points, code):
    """Yields the folder that it is installed in. Its one module is named like it."""
    module = name.replace("-", "_")
    with TemporaryDirectory() as folder:
        info = Path(folder, f"{module}-1.0.dist-info")
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        lines = [f"{key} = {value}" for key, value in entry_points.items()]
        (info / "entry_points.txt").write_text("\n".join(["[layerloom.layers]", *lines]))
        Path(folder, f"{module}.py").write_text(code, encoding="utf-8")
        sys.path.insert(0, folder)
        importlib.invalidate_caches()
        forget_plugins()
        try:
            yield folder
        finally:
            sys.path.remove(folder)
            sys.modules.pop(module, None)
            forget_plugins()
