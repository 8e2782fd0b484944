"""The top of the Data page: which data it is, the ways to get other data, and how far a loading is."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QProgressBar, QPushButton, QWidget

from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.readers.samples import SAMPLES
from layerloom.widgets.data.controls import Strip, button
from layerloom.widgets.data.state import DataState, describe, offered_sources, recipe_name, source_name, without_folders
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label, plain_tip

_STEPS = 1000


class Sources(Column):
    source_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._state = DataState()
        self.title, self.summary = plain_label(role="title"), plain_label(role="muted")
        self.folder_button = button(
            "Folder…", "Loads a folder of pictures, with any boxes, or of sounds.", "folder-open-outline"
        )
        self.file_button = button("File…", "Loads a spreadsheet, a CSV file or arrays.", "file-table-outline")
        self.sample_button = button("Samples", "Loads data that comes with Layerloom, or downloads a whole set.")
        self.samples = self._list_samples()
        self.bar, self.cancel_button = QProgressBar(), QPushButton("Cancel")
        self.bar.setAccessibleName("Loading")
        self.bar.setTextVisible(False)
        self.loading = Strip("", self.bar, self.cancel_button)
        self.retry_button = button("Load it again", "Reads the project's data again.")
        self.dismiss_button = button("Never mind", "Goes back to the data as it was.")
        self.failure = Strip("error", self.retry_button, self.dismiss_button)
        self.find_button = button(
            "Find the data…", "Looks where the project says, and asks you if it isn't there.", "magnify"
        )
        self.absence = Strip("advice", self.find_button)
        self.undo_button, self.alone_button = QPushButton("Undo"), QPushButton()
        self.alone_button.setToolTip(plain_tip("Uses what you dropped last, without joining it."))
        self.joined = Strip("advice", self.undo_button, self.alone_button)
        top = QHBoxLayout()
        widgets: tuple[QWidget, ...] = (self.title, self.folder_button, self.file_button, self.sample_button)
        for widget in widgets:
            top.addWidget(widget, widget is self.title)
        self.column.addLayout(top)
        self.add(self.summary, self.loading, self.failure, self.absence, self.joined)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_progress)

    def show_data(self, recipe: DataRecipe | None, data: Dataset | None, state: DataState) -> None:
        self._state, shown = state, state.draft or recipe
        if state.loading and not data:
            shown = DataRecipe(state.loading)
        self.title.setText(recipe_name(shown) if shown else "No data yet")
        self.title.setToolTip(plain_tip(shown.source, shown.joined or "") if shown else "")
        self.summary.setText(" ".join(describe(data)) if data else "")
        self.summary.setVisible(bool(self.summary.text()))
        self.failure.say("" if state.loading else without_folders(state.failure, shown))
        self.absence.say(state.absence)
        self.retry_button.setVisible(state.draft is None)
        self.dismiss_button.setVisible(state.draft is not None and state.draft != recipe)
        self._show_progress()

    def show_join(self, recipe: DataRecipe, dropped: Sequence[Path], *, can_undo: bool) -> None:
        names = " and ".join(f"“{source_name(source)}”" for source in (recipe.source, recipe.joined) if source)
        self.joined.say(f"Joined {names} by file name.")
        self.undo_button.setVisible(can_undo)
        self.alone_button.setVisible(len(dropped) == 1)
        self.alone_button.setText(f"Use “{dropped[0].name[:30]}” alone".replace("&", "&&"))

    def _show_progress(self) -> None:
        if (watch := self._state.watch) is None:
            self._timer.stop()
            self.loading.say("")
            return
        self._timer.start()
        self.loading.say(f"Loading {source_name(self._state.loading)}… {watch.doing}")
        self.bar.setRange(0, _STEPS if watch.total else 0)
        self.bar.setValue(min(_STEPS, _STEPS * watch.done // max(1, watch.total)))

    def _list_samples(self) -> dict[str, QAction]:
        menu = QMenu(self, toolTipsVisible=True)
        actions: dict[str, QAction] = {}
        for source, (words, description) in offered_sources().items():
            if len(actions) == len(SAMPLES):
                menu.addSeparator()
            actions[source] = action = menu.addAction(words)
            action.setData(source)
            action.setToolTip(plain_tip(description))
        menu.triggered.connect(self._ask_for_sample)
        self.sample_button.setMenu(menu)
        return actions

    def _ask_for_sample(self, action: QAction) -> None:
        self.source_wanted.emit(action.data())
