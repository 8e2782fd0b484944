"""The menus, made from the features' commands."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from layerloom.app.window.features import Command, Key
from layerloom.widgets.theme import icon

# The order of each menu's groups. Any other group comes before the last.
_MENUS = {
    "&File": "new open save weights diagram quit",
    "&Edit": "history clipboard layers weights mend",
    "&Arrange": "blocks arrange notes",
    "&Data": "load fit",
    "&Train": "run steer sweeps timeline results checks",
    "&View": "commands pages zoom canvas views window",
    "&Help": "help about",
}


class Menus(QObject):
    """`actions` holds them all by name. `refresh` enables each only while it can do something."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.actions: dict[str, QAction] = {}
        self._commands: list[Command] = []
        self._groups: dict[tuple[str, str], list[QAction]] = {}
        self._submenus: dict[str, QMenu] = {}

    def add(self, commands: Iterable[Command]) -> None:
        for command in commands:
            self._commands.append(command)
            self.actions[command.name] = self._make(command)
            self.place(command.menu, [self.actions[command.name]])

    def place(self, where: str, actions: Iterable[QAction]) -> None:
        """`where` is as in `Command.menu`."""
        title, group, *inner = where.split("/")
        if inner:
            self.submenu(where).addActions(list(actions))
        else:
            self._groups.setdefault((title, group), []).extend(actions)

    def submenu(self, where: str) -> QMenu:
        if where not in self._submenus:
            group, _, title = where.rpartition("/")
            self._submenus[where] = QMenu(title, self._window, toolTipsVisible=False)
            self.place(group, [self._submenus[where].menuAction()])
        return self._submenus[where]

    def fill_bar(self) -> None:
        for title, order in _MENUS.items():
            *first, last = order.split()
            name = title.replace("&", "")
            own = [group for menu, group in self._groups if menu == name]
            menu = self._window.menuBar().addMenu(title) if own else QMenu()
            for group in (each for each in dict.fromkeys([*first, *own]) if each in own and each != last):
                menu.addActions(self._groups[name, group])
                menu.addSeparator()
            menu.addActions(self._groups.get((name, last), []))
            menu.aboutToShow.connect(self.refresh)
        self.refresh()

    def every_action(self) -> Iterator[tuple[str, QAction]]:
        """Each with the path of its menu."""

        def walk(path: str, actions: Iterable[QAction]) -> Iterator[tuple[str, QAction]]:
            for action in actions:
                if menu := inner.get(action):
                    yield from walk(f"{path} ▸ {action.iconText()}", menu.actions())
                elif action.text():
                    yield path, action

        inner = {menu.menuAction(): menu for menu in self._submenus.values()}
        for (title, _), actions in self._groups.items():
            yield from walk(title, actions)

    def refresh(self) -> None:
        for command in self._commands:
            if command.enabled:
                self.actions[command.name].setEnabled(bool(command.enabled()))
            if command.checked:
                self.actions[command.name].setChecked(command.checked())

    def _make(self, command: Command) -> QAction:
        action = QAction(command.text, self, checkable=command.checked is not None)
        keys = [QKeySequence.keyBindings(key) if isinstance(key, Key) else [QKeySequence(key)] for key in command.keys]
        # Qt ignores a shortcut that is bound twice, even to one action.
        action.setShortcuts(list({key.toString(): key for found in keys for key in found}.values()))
        if command.keys:
            action.setToolTip(f"{action.iconText()} ({keys_of(action)})")
        if command.icon:
            action.setIcon(icon(f"mdi6.{command.icon}"))
        if command.scope:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        (command.scope or self._window).addAction(action)
        action.triggered.connect(lambda: command.run())
        action.triggered.connect(self.refresh)
        return action


def keys_of(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
