"""What all tests share: no screen, and none of the user's own folders but the kernel cache."""

import os
import tempfile
from copy import deepcopy
from functools import cache
from pathlib import Path

import platformdirs
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # where the off-screen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch):
    """Gives each test empty settings and data folders. The cache stays, since compiling kernels is slow."""
    home = Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))  # `mktemp` would list thousands of others
    for kind in ("config", "data", "state"):
        folder = home / kind
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(folder))
        # Windows ignores the variables above.
        own = property(lambda dirs, folder=folder: str(folder / (dirs.appname or "")))
        monkeypatch.setattr(platformdirs.PlatformDirs, f"user_{kind}_dir", own)
    monkeypatch.setenv("LAYERLOOM_DATA_CACHE", str(home / "data-cache"))
    return home


@pytest.fixture(scope="session", autouse=True)
def samples_read_once():
    """Unpacking or computing them for every test would take a minute. Each reader gets a copy of its own."""
    from layerloom.core.data import sources

    read = cache(sources.read_sample)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "read_sample", lambda source: deepcopy(read(source)))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout. Read it in place."""
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared, which is not part of the repository")
    return SHARED
