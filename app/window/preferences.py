"""What the window remembers from one start to the next."""

from typing import get_args

import platformdirs
from PySide6.QtCore import QSettings

from layerloom.widgets.theme import ThemeChoice, themes


def restore_theme() -> None:
    stored = _preferences().value("theme")
    themes().choose(next((choice for choice in get_args(ThemeChoice) if choice == stored), "system"))


def choose_theme(choice: ThemeChoice) -> None:
    themes().choose(choice)
    _preferences().setValue("theme", choice)


def _preferences() -> QSettings:
    folder = platformdirs.user_config_path("layerloom", appauthor=False)
    return QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)
