"""The user's own folders, where each system expects them. They may be missing, or read-only."""

import os
from pathlib import Path

import platformdirs


def user_data_folder() -> Path:
    return _folders().user_data_path


def user_settings_folder() -> Path:
    return _folders().user_config_path


def user_cache_folder() -> Path:
    return Path(os.environ.get("LAYERLOOM_CACHE") or _folders().user_cache_path)


def _folders() -> platformdirs.PlatformDirs:
    return platformdirs.PlatformDirs("layerloom", appauthor=False)
