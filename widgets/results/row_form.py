"""A form in which to type one sample."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from layerloom.core.arrays import Array
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.results.columns import cells_of
from layerloom.core.results.typing_in import field_names, file_column, is_one_field
from layerloom.widgets.results.pane import Chooser
from layerloom.widgets.text import plain_label, plain_tip

_MISSING = "(missing)"
_LONGEST_LINE = 2**24


class RowForm(QScrollArea):
    """A field for each stored column, or for each number of a plain input. A long input is pasted into one field."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, QLineEdit | Chooser] = {}
        self._schema = Schema((), ())
        self.setAccessibleName("The row to predict for")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def cells(self) -> dict[str, str]:
        return {
            name: field.text() if isinstance(field, QLineEdit) else field.value for name, field in self.fields.items()
        }

    def offer(self, schema: Schema) -> None:
        self._schema, self.fields = schema, {}
        if column := file_column(schema):
            self.fields[column] = _line("the file's path; drop or choose one")
        for part in schema.inputs:
            if len(part.shape) == 1:
                self.fields |= _fields_for(part)
        content = QWidget()
        form = QFormLayout(content)
        form.setContentsMargins(0, 2, 6, 2)
        form.setVerticalSpacing(4)
        for name, field in self.fields.items():
            label = plain_label(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 160))
            label.setWordWrap(False)
            label.setSizePolicy(content.sizePolicy())
            label.setToolTip(plain_tip(name))
            form.addRow(label, field)
            field.setAccessibleName(name)
            (field.textEdited if isinstance(field, QLineEdit) else field.chosen).connect(self.changed)
        self.setWidget(content)
        content.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)

    def fill(self, cells: Mapping[str, str]) -> None:
        for name, text in cells.items():
            if isinstance(field := self.fields.get(name), QLineEdit):
                field.setText(text)
            elif field is not None:
                field.choose(text)
        self.changed.emit()

    def cells_for(self, arrays: Mapping[str, Array], file: str) -> dict[str, str]:
        """What to type in order to get this sample."""
        cells = {column: file} if (column := file_column(self._schema)) else {}
        for part in self._schema.inputs:
            if len(part.shape) == 1:
                own = cells_of(part, arrays[part.name].ravel())
                cells |= {part.name: "; ".join(own.values())} if is_one_field(part) else own
        return cells


def _fields_for(part: InputSchema) -> dict[str, QLineEdit | Chooser]:
    if is_one_field(part):
        return {part.name: _line(f"{len(part.features) or part.shape[0]:,} values, pasted from a row")}
    if not part.features:
        return {name: _line("a number") for name in field_names(part)}
    fields: dict[str, QLineEdit | Chooser] = {}
    usual = np.concatenate([np.full(each.size, each.fill - each.origin) for each in part.features])
    hints = cells_of(part, usual.astype(np.float32))
    for feature in part.features:
        if feature.kind == "category":
            fields[feature.column] = chooser = Chooser(feature.column, letters=6)
            chooser.offer([(_MISSING, ""), *((each, each) for each in feature.categories)])
        else:
            fields[feature.column] = _line(f"{hints[feature.column]} if left blank")
    return fields


def _line(hint: str) -> QLineEdit:
    line = QLineEdit()
    line.setPlaceholderText(hint)
    line.setMaxLength(_LONGEST_LINE)
    return line
