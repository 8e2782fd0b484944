"""The start page, the templates and the recent projects."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from layerloom.app.window.features import Command, Feature, Panel
from layerloom.app.window.shell.preferences import note_recent, recent_projects
from layerloom.core.templates import template_names
from layerloom.widgets.start.gallery import first_sentence
from layerloom.widgets.start.page import StartPage

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Start(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._noted: Path | None = None
        self._menu: QMenu | None = None
        self.page = page = StartPage()
        for signal, slot in (
            (page.gallery.chosen, window.files.prepare_template),
            (page.recent_wanted, window.files.open),
            (page.new_button.clicked, window.files.new),
            (page.open_button.clicked, window.files.choose_and_open),
            (page.pretrained_button.clicked, partial(self._trigger, "pretrained")),
            (page.import_button.clicked, partial(self._trigger, "import")),
            (page.folder_action.triggered, partial(self._trigger, "data_folder")),
            (page.file_action.triggered, partial(self._trigger, "data_file")),
            (window.document.file_changed, self._note_file),
            (window.document.replaced, self.leave),
            (window.training.actions.train.triggered, self.leave),
            (window.training.actions.step.triggered, self.leave),
        ):
            signal.connect(slot)

    def panels(self) -> Iterable[Panel]:
        return [Panel("start", "Start", self.page, "page", "home-outline")]

    def commands(self) -> Iterator[Command]:
        for name in template_names():
            text = f"{name}  –  {first_sentence(name)}".replace("&", "&&")
            start = partial(self._window.files.prepare_template, name)
            yield Command(f"template_{name}", text, start, menu="File/new/New from &template")

    def list_recent_in(self, menu: QMenu) -> None:
        self._menu = menu
        self._list_recent()

    def leave(self) -> None:
        if self._window.workspace.page == "start":
            self._window.status.forget()
            self._window.reveal("network")
            self._window.canvas.setFocus()

    def _trigger(self, command: str) -> None:
        self._window.menus.actions[command].trigger()

    def _note_file(self) -> None:
        if (path := self._window.document.path) and path != self._noted:
            self._noted = path
            note_recent(path)
            self._list_recent()

    def _list_recent(self) -> None:
        self._recent = paths = recent_projects()
        self.page.show_recent(paths)
        if menu := self._menu:
            menu.setEnabled(bool(paths))
            # They are used again, since one of them may be the action that is running.
            for place in range(len(menu.actions()), len(paths)):
                menu.addAction("", partial(self._open_recent, place))
            for action, path in zip_longest(menu.actions(), paths):
                action.setVisible(path is not None)
                action.setText(str(path or "").replace("&", "&&"))

    def _open_recent(self, place: int) -> None:
        self._window.files.open(self._recent[place])
