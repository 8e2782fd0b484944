"""The preview of a file of weights, before anything changes."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialogButtonBox, QPushButton, QSizePolicy, QWidget

from layerloom.app.window.document import Document
from layerloom.app.window.working_dialog import WorkingDialog
from layerloom.core.formats.weights.matching import Match, plan_loading
from layerloom.core.project import Project
from layerloom.core.wording import counted
from layerloom.widgets.text import plain_label
from layerloom.widgets.transfer.match_table import MatchTable

_CONNECT_ALL = "Connect every channel"


class WeightsDialog(WorkingDialog):
    """Once it is accepted, `plan` is what to load. A file that `may_be_data` can be handed on as that instead."""

    data_wanted = Signal()

    def __init__(self, document: Document, path: Path, parent: QWidget, *, may_be_data: bool = False) -> None:
        super().__init__("Load weights", "Load", parent)
        self._document, self.path = document, path
        self.plan: tuple[Project, Match] | None = None
        self.heading, self.notes = plain_label(role="heading"), plain_label(role="advice")
        self.table, self.consequence = MatchTable(), plain_label(role="muted")
        self.connect_box = QCheckBox(f"{_CONNECT_ALL}, so that all of the file is used")
        self.data_button = QPushButton("Use it as data instead", autoDefault=False)
        self.buttons.addButton(self.data_button, QDialogButtonBox.ButtonRole.ResetRole)
        self._room = QWidget()
        self._room.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        upper = (self.heading, self.progress, self.failure, self.table, self._room)
        for widget in (*upper, self.notes, self.connect_box, self.consequence, self.buttons):
            self.column.addWidget(widget)
        self.connect_box.hide()
        self.data_button.setVisible(may_be_data)
        self.resize(720, 440)
        self.go_button.clicked.connect(self.accept)
        self.data_button.clicked.connect(self.reject)
        self.data_button.clicked.connect(self.data_wanted)
        self.connect_box.toggled.connect(self._read)
        self._read()

    def refresh(self) -> None:
        match, name = self.plan[1] if self.plan else None, self.path.name
        self.go_button.setEnabled(match is not None)
        self.table.setVisible(match is not None)
        self._room.setVisible(match is None)
        notes = [*match.table_notes(f"tick “{_CONNECT_ALL}”"), *match.notes] if match else []
        self.notes.setText("\n\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.consequence.setText(self._consequence(match) if match else "Nothing has been changed.")
        if match is None:
            self.heading.setText(
                f"“{name}”" if self.progress.is_working else f"The weights in “{name}” can't be loaded."
            )
            return
        self.heading.setText(
            f"“{name}” has weights for {len(match.weights):,} of {counted(len(match.layers), 'layer')}."
        )
        self.table.show_matches(match.layers)
        if match.tabled:
            self.connect_box.show()

    def _read(self) -> None:
        self.plan = None
        read = partial(plan_loading, self._document.project, self.path, connect_all=self.connect_box.isChecked())
        self.work("Reading the file", read, self._take)

    def _take(self, plan: tuple[Project, Match]) -> None:
        self.plan = plan
        self.go_button.setEnabled(True)
        self.go_button.setFocus()

    def _consequence(self, match: Match) -> str:
        document, text = self._document, "Every new run will start from these weights."
        if any(document.weights.get(layer) is not document.given.get(layer) for layer in match.weights):
            unsaved = ", which are not saved" if document.modified else ""
            return f"They replace the trained weights{unsaved}. Undo does not bring weights back. {text}"
        return text
