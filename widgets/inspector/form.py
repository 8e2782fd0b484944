"""Rows of editors, made from a class's declared settings."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QLabel, QWidget

from layerloom.core.errors import SettingError
from layerloom.core.settings import Configurable, Field
from layerloom.widgets.inspector.editors import EDITORS, Editor, TextEditor
from layerloom.widgets.inspector.folds import FoldHeading
from layerloom.widgets.inspector.grid_editor import GridEditor
from layerloom.widgets.sweeps.marks import Layers, RangeMarks
from layerloom.widgets.sweeps.range_rows import RangeRows
from layerloom.widgets.text import plain_label, plain_tip

_LABEL_CHARACTERS = 15


class Form(QWidget):
    """Labelled editors, each with room beneath it for a refusal and for its help."""

    def __init__(self) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self.refusals: dict[str, QLabel] = {}
        self.explanations: dict[str, QLabel] = {}
        self.headings: dict[str, FoldHeading] = {}
        self._under: dict[str, FoldHeading | None] = {}
        self.ranges: RangeRows | None = None
        self._lines: dict[str, QHBoxLayout] = {}
        self._declared: list[Field] = []
        self._idle: Collection[str] = ()
        self._unusual: Mapping[str, str] = {}
        self._explaining = False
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
        editor.setAccessibleDescription(help_texts[0])
        self.editors[name], self.refusals[name] = editor, plain_label(role="error")
        self.explanations[name] = plain_label(" ".join(help_texts), "explanation")
        self._under[name] = next(reversed(self.headings.values()), None)
        self._lines[name] = line = QHBoxLayout()
        line.setSpacing(2)
        line.addWidget(editor, 1)
        self._rows.addRow(label, line)
        for beneath in (self.refusals[name], self.explanations[name]):
            self._rows.addRow(beneath)
            self._rows.setRowVisible(beneath, False)
        if isinstance(editor, TextEditor | GridEditor):
            editor.refused.connect(partial(self._refuse, name))

    def offer_ranges(self, marks: RangeMarks, layers: Callable[[], Layers] = tuple) -> None:
        """Lets each setting be marked for a sweep. `layers` says whose they are."""
        self.ranges = RangeRows(self._rows, marks, layers)
        self.ranges.refused.connect(self._refuse)
        for field in (field for field in self._declared if field.kind != "grid"):
            editor = self.editors[field.name]
            self._lines[field.name].addWidget(button := self.ranges.button_for(field, editor))
            button.setVisible(self._rows.isRowVisible(self._lines[field.name]))
        marks.changed.connect(self._show_marks)
        self._show_marks()

    def explain(self, shown: bool) -> None:
        """Shows or hides each setting's help beneath it."""
        self._explaining = shown
        self._show_rows()

    def abandon(self) -> None:
        """Drops whatever is typed but not entered, and every refusal."""
        for name, editor in self.editors.items():
            if isinstance(editor, TextEditor):
                editor.abandon()
            if self.refusals[name].text():
                self._refuse(name, "")
        for typed in self.ranges.editors.values() if self.ranges else ():
            typed.abandon()

    def first_editor(self) -> Editor | None:
        """The first that has an effect. Its section is unfolded."""
        name = next((name for name in self.editors if name not in self._idle), None)
        if name and (heading := self._under[name]):
            heading.setChecked(True)
        return self.editors[name] if name else None

    def _add_fields(self, fields: Iterable[Field], headings: Mapping[str, str], folded: set[str]) -> None:
        for field in fields:
            self._declared.append(field)
            if title := headings.get(field.name):
                self.headings[title] = FoldHeading(title, folded)
                self.headings[title].toggled.connect(self._show_rows)
                self._rows.addRow(self.headings[title])
            editor = EDITORS[field.kind](field)
            allowed = []
            if isinstance(editor, TextEditor):
                allowed = [f"It takes {field.allowed}."]
                editor.parse = partial(self._parse, field, editor.parse)
            self.add_row(field.name, field.label, editor, field.explanation, *allowed)
            editor.entered.connect(partial(self._enter, field))

    def _parse(self, field: Field, parse: Callable[[str], object], text: str) -> object:
        return parse(text)

    def _enter(self, field: Field, value: object) -> None:
        """Called with a value that the user has given a field."""

    def _show_state(self, idle: Collection[str], unusual: Mapping[str, str]) -> None:
        """`idle` settings have no effect, and are hidden. `unusual` has words for those that a fold mustn't hide."""
        self._idle, self._unusual = idle, unusual
        self._show_marks()

    def _show_marks(self) -> None:
        marked = [field for field in self._declared if self.ranges and self.ranges.text(field.name)]
        unusual = {**self._unusual, **{field.name: f"{field.label.lower()} swept" for field in marked}}
        for heading in self.headings.values():
            own = [words for name, words in unusual.items() if self._under[name] is heading and name not in self._idle]
            heading.show_gist(", ".join(own))
        self._show_rows()

    def _show_rows(self) -> None:
        for name, editor in self.editors.items():
            heading = self._under[name]
            shown = name not in self._idle and (heading is None or heading.isChecked())
            if self._rows.isRowVisible(self._lines[name]) != shown:
                self._rows.setRowVisible(self._lines[name], shown)
            if self._rows.isRowVisible(self.explanations[name]) != (shown and self._explaining):
                self._rows.setRowVisible(self.explanations[name], shown and self._explaining)
            if not shown and self.refusals[name].text():
                self._refuse(name, "")
                if isinstance(editor, TextEditor):
                    editor.abandon()
        if self.ranges:
            self.ranges.show_rows([name for name, line in self._lines.items() if self._rows.isRowVisible(line)])

    def _refuse(self, name: str, reason: str) -> None:
        self.refusals[name].setText(reason)
        self._rows.setRowVisible(self.refusals[name], bool(reason))


class SettingsForm(Form):
    """`changed` carries the record with one setting changed, and words for the undo menu.

    `headings` maps the name of a setting to the heading that goes above it. `folded` is as `FoldHeading` takes it.
    """

    changed = Signal(object, str)

    def __init__(
        self, settings: Configurable, headings: Mapping[str, str] | None = None, folded: set[str] | None = None
    ) -> None:
        super().__init__()
        self._settings = settings
        self._add_fields(settings.fields(), headings or {}, set() if folded is None else folded)
        self.show_settings(settings)

    def show_settings(self, settings: Configurable) -> None:
        """`settings` is of the class that the form was made for."""
        self._settings = settings
        unusual = {}
        for field in settings.fields():
            value = getattr(settings, field.name)
            self.editors[field.name].show_value(value)
            if value != field.default:
                unusual[field.name] = f"{field.label.lower()} {spoken(field, value)}"
        self._show_state([name for name in self.editors if not settings.applies(name)], unusual)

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


def spoken(field: Field, value: object) -> str:
    return ("on" if value else "off") if field.kind == "switch" else field.format(value)
