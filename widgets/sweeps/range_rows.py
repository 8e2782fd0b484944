"""What a form of settings gains for sweeps: a button beside each, and beneath a marked one the values to try."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QToolButton

from layerloom.core.errors import SettingError
from layerloom.core.settings import Field
from layerloom.core.sweeps.values import suggested
from layerloom.widgets.buttons import quiet_button
from layerloom.widgets.inspector.editors import Editor, TextEditor
from layerloom.widgets.sweeps.marks import Layers, RangeMarks
from layerloom.widgets.sweeps.range_editor import RangeEditor


class RangeRows(QObject):
    """`layers` says whose settings the form shows at the moment. `refused` carries a setting's name and the reason."""

    refused = Signal(str, str)

    def __init__(self, rows: QFormLayout, marks: RangeMarks, layers: Callable[[], Layers]) -> None:
        super().__init__(rows)
        self._rows, self._marks, self._layers = rows, marks, layers
        self._settings: dict[str, tuple[Field, Editor]] = {}
        self.buttons: dict[str, QToolButton] = {}
        self.editors: dict[str, RangeEditor] = {}

    def button_for(self, field: Field, editor: Editor) -> QToolButton:
        button = quiet_button(f"Try a range of values for “{field.label}” in a sweep", "arrow-left-right")
        button.setCheckable(True)
        # The keyboard has the Sweep dialog, and Tab goes to the next setting.
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setStyleSheet("QToolButton { padding: 1px; }")
        button.clicked.connect(lambda: self._toggle(field.name, button.isChecked()))
        self.buttons[field.name], self._settings[field.name] = button, (field, editor)
        return button

    def text(self, name: str) -> str | None:
        return self._marks.text(self._layers(), name)

    def show_rows(self, shown: Collection[str]) -> None:
        for name, button in self.buttons.items():
            text = self.text(name)
            button.setChecked(text is not None)
            if text is not None:
                self._editor(name).show_value(text)
            if editor := self.editors.get(name):
                self._rows.setRowVisible(editor, text is not None and name in shown)

    def _editor(self, name: str) -> RangeEditor:
        if name not in self.editors:
            field, above = self._settings[name]
            editor = self.editors[name] = RangeEditor(field, field.label.lower())
            editor.entered.connect(lambda text: self._marks.mark(self._layers(), name, text))
            editor.refused.connect(partial(self.refused.emit, name))
            label = QLabel("Sweep tries", indent=12)
            label.setProperty("role", "muted")
            line = next(row for row in range(self._rows.rowCount()) if self._holds(row, above))
            self._rows.insertRow(line + 1, label, editor)
            editor.setTabOrder(above, editor)
        return self.editors[name]

    def _holds(self, row: int, editor: Editor) -> bool:
        item = self._rows.itemAt(row, QFormLayout.ItemRole.FieldRole)
        return item is not None and (line := item.layout()) is not None and line.indexOf(editor) >= 0

    def _toggle(self, name: str, marked: bool) -> None:
        if not marked:
            self._editor(name).abandon()
            self._marks.unmark(self._layers(), name)
            return
        field, editor = self._settings[name]
        value = field.default
        if isinstance(editor, TextEditor):
            with suppress(SettingError):  # several layers may differ
                value = field.parse(editor.text())
        self._marks.mark(self._layers(), name, suggested(field, value))
        self._editor(name).setFocus()
        self._editor(name).selectAll()
