"""What the window remembers from one start to the next."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from PySide6.QtCore import QSettings

from layerloom.core.cluster.site import Site
from layerloom.core.user_folders import user_settings_folder
from layerloom.widgets.theme import ThemeChoice, themes

_MOST_RECENT = 10


def restore_theme() -> None:
    stored = preferences().value("theme")
    themes().choose(next((choice for choice in get_args(ThemeChoice) if choice == stored), "system"))


def choose_theme(choice: ThemeChoice) -> None:
    themes().choose(choice)
    preferences().setValue("theme", choice)


def recent_projects() -> list[Path]:
    """Newest first. Files that are missing stay, since their drive may come back."""
    try:
        return [Path(path) for path in json.loads(str(preferences().value("recent", "[]")))]
    except (ValueError, TypeError):
        return []


def note_recent(path: Path) -> None:
    paths = list(dict.fromkeys([path, *recent_projects()]))[:_MOST_RECENT]
    preferences().setValue("recent", json.dumps([str(each) for each in paths]))


def stored_site(key: str) -> Site | None:
    try:
        return Site(**json.loads(str(preferences().value(key))))
    except (ValueError, TypeError):
        return None


def store_site(key: str, site: Site) -> None:
    preferences().setValue(key, json.dumps(asdict(site)))


def preferences() -> QSettings:
    return QSettings(str(user_settings_folder() / "window.ini"), QSettings.Format.IniFormat)
