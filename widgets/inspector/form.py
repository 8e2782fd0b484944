"""Rows of editors, made from a class's declared settings."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QWidget

from layerloom.core.errors import SettingError
from layerloom.core.settings import Configurable, Field
from layerloom.widgets.inspector.editors import EDITORS, Editor, TextEditor
from layerloom.widgets.inspector.grid_editor import GridEditor
from layerloom.widgets.text import plain_label, plain_tip

_LABEL_CHARACTERS = 15


class Form(QWidget):
    """Labelled editors, each with room beneath it for a refusal and for its help."""

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self.refusals: dict[str, QLabel] = {}
        self.explanations: dict[str, QLabel] = {}
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setVerticalSpacing(4)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def add_row(self, name: str, title: str, editor: Editor, *help_texts: str) -> None:
        label = QLabel(title)
        label.setTextFormat(Qt.TextFormat.PlainText)
        label.setMinimumWidth(_LABEL_CHARACTERS * self.fontMetrics().horizontalAdvance("x"))
        for widget in (label, editor):
            widget.setToolTip(plain_tip(*help_texts))
            widget.setStatusTip(help_texts[0])
        editor.setObjectName(name)
        editor.setAccessibleName(title)
        self.editors[name], self.refusals[name] = editor, plain_label(role="error")
        self.explanations[name] = plain_label(" ".join(help_texts), "explanation")
        self._rows.addRow(label, editor)
        for beneath in (self.refusals[name], self.explanations[name]):
            self._rows.addRow(beneath)
            self._rows.setRowVisible(beneath, False)
        if isinstance(editor, TextEditor | GridEditor):
            editor.refused.connect(partial(self._refuse, name))

    def _refuse(self, name: str, reason: str) -> None:
        self.refusals[name].setText(reason)
        self._rows.setRowVisible(self.refusals[name], bool(reason))


class SettingsForm(Form):
    """`changed` carries the record with one setting changed, and words for the undo menu.

    `headings` maps the name of a setting to the heading that goes above it.
    """

    changed = Signal(object, str)

    def __init__(self, settings: Configurable, headings: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._settings = settings
        self._explaining = False
        for field in settings.fields():
            if headings and field.name in headings:
                self._rows.addRow(plain_label(headings[field.name], "section"))
            editor = EDITORS[field.kind](field)
            allowed = []
            if isinstance(editor, TextEditor):
                allowed = [f"It takes {field.allowed}."]
                editor.parse = partial(self._parse, field, editor.parse)
            self.add_row(field.name, field.label, editor, field.setting.help, *allowed)
            editor.entered.connect(partial(self._enter, field))
        self.show_settings(settings)

    def show_settings(self, settings: Configurable) -> None:
        """`settings` is of the class that the form was made for."""
        self._settings = settings
        for name, value in settings.settings().items():
            applies = settings.applies(name)
            self.editors[name].show_value(value)
            self._rows.setRowVisible(self.editors[name], applies)
            self._rows.setRowVisible(self.explanations[name], applies and self._explaining)
            if not applies:
                self._refuse(name, "")

    def explain(self, shown: bool) -> None:
        """Shows or hides each setting's help beneath it."""
        self._explaining = shown
        self.show_settings(self._settings)

    def _parse(self, field: Field, parse: Callable[[str], object], text: str) -> object:
        # Tried on the record too, so that what only the record refuses also stays in its field.
        value = parse(text)
        self._settings.replace(**{field.name: value})
        return value

    def _enter(self, field: Field, value: object) -> None:
        try:
            changed = self._settings.replace(**{field.name: value})
        except SettingError as error:  # a value that is allowed alone, but not beside the others
            self.show_settings(self._settings)
            self._refuse(field.name, str(error))
        else:
            self._refuse(field.name, "")
            self.changed.emit(changed, f"change {field.label.lower()}")
