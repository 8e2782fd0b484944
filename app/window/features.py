"""How a part of the window offers its commands and panels. Menus, shortcuts, docks and the command search follow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

Key: TypeAlias = QKeySequence.StandardKey
Place: TypeAlias = Literal["page", "left", "right", "bottom left", "bottom right", "strip", "status"]


@dataclass(frozen=True)
class Command:
    """`menu` is "Edit/group" or "Edit/group/&Submenu", where lines part the groups. `icon` is a name in mdi6.

    With a `scope`, its keys work only while that widget has the focus. With `checked`, it has a tick.
    """

    name: str
    text: str
    run: Callable[[], object]
    keys: Sequence[Key | str] = ()
    icon: str = ""
    _: KW_ONLY
    menu: str
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None
    scope: QWidget | None = None


@dataclass(frozen=True)
class Panel:
    """A "page" fills the middle of the window. Docks in one place share it as tabs, and start on the given `pages`.

    A "strip" runs across the window, under the docks, and a "status" sits at the right of the status bar.
    """

    name: str
    title: str
    widget: QWidget
    place: Place
    icon: str = ""
    pages: Sequence[str] = ("network",)


class Feature(QObject):
    """`message` is news for the status bar. Commands are judged anew when the document or `commands_changed` says."""

    message = Signal(str)
    commands_changed = Signal()

    def commands(self) -> Iterable[Command]:
        return ()

    def panels(self) -> Iterable[Panel]:
        return ()

    def taker_of(self, paths: Sequence[Path]) -> Callable[[], object] | None:
        """What to do with these dropped files, if they are this feature's. Those that nobody takes are data."""
        return None

    def shutdown(self) -> None:
        """Ends its threads and timers. It may be called twice."""
