"""What all tests share: no screen, and none of the user's own folders but the kernel cache."""

import os
import tempfile
from pathlib import Path

import platformdirs
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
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


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout. Read it in place."""
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared, which is not part of the repository")
    return SHARED
