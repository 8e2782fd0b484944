"""The choices of a recipe, each with its guess. Only those that apply to the data are shown."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QWidget

from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.media.formats import LONGEST_WORKING_SIDE
from layerloom.core.data.tables.table import Table
from layerloom.core.errors import SettingError
from layerloom.widgets.data.controls import Picker
from layerloom.widgets.data.offers import offers_for, original_sizes
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.text import plain_label, plain_tip


def _number(kind: Callable[[str], float], least: float, below: float, wanted: str, text: str) -> float | None:
    if not text.strip():
        return None
    try:
        if least <= (number := kind(text.replace(",", ".") if kind is float else text)) < below:
            return number
    except ValueError:
        pass
    raise SettingError(f"Type {wanted}.")


def _whole(least: int) -> Callable[[str], object]:
    return partial(_number, int, least, 2**31, f"a whole number of at least {least}")


def _share(text: str) -> float:
    percent = _number(float, 0, 100, "a percentage from 0 to 99", text.replace("%", ""))
    if percent is not None and 0 < percent < 1 and "%" not in text:
        return percent  # 0.2 is meant as a share
    return DataRecipe.validation if percent is None else percent / 100


def _seconds(text: str) -> float | None:
    return _number(float, 0.05, 600, "a time from 0.05 to 599 seconds", text)


def _size(text: str) -> tuple[int, int] | None:
    if not text.strip():
        return None
    found = re.fullmatch(r"\s*(\d{1,5})\s*(?:[x×*, ]\s*(\d{1,5}))?\s*", text.lower())
    size = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if not 1 <= min(size) <= max(size) <= LONGEST_WORKING_SIDE:
        raise SettingError(f"Type a height and a width, such as 128×96, each from 1 to {LONGEST_WORKING_SIDE:,}.")
    return size


def _shown(name: str, value: Any) -> str:
    if value is None:
        return ""
    if name == "validation":
        return f"{100 * value:g}%"
    return "×".join(map(str, value)) if name == "image_size" else str(value)


# By the recipe's field: its title, its help, and how to read what is typed, if it is not picked from a list.
_CHOICES: Mapping[str, tuple[str, str, Callable[[str], object] | None]] = {
    "sheet": ("Worksheet", "The worksheet that holds the data.", None),
    "target": ("Predict", "The column that the network learns to predict.", None),
    "task": (
        "Task",
        "Whether the target names classes, is an amount such as a weight, or is boxes round objects.",
        None,
    ),
    "group": ("Group column", "Rows that share this column's value, such as a patient, stay in one split.", None),
    "second_input": ("Other columns", "Whether the network sees the other columns as well as the file.", None),
    "image_size": ("Working size", "Pictures are resized to this height and width. Smaller trains faster.", _size),
    "image_fit": ("Other shapes", "What is done to a picture whose proportions are not the working size's.", None),
    "clip_seconds": ("Clip seconds", "Sounds are cut or padded to this.", _seconds),
    "validation": ("Validation", "The share that is held back, to show how the network does on unseen data.", _share),
    "split_seed": ("Split number", "Another number holds back other samples.", lambda text: _whole(0)(text) or 0),
    "window": ("Window rows", "Cuts a sensor log into samples of so many rows. Empty is a plain table.", _whole(2)),
    "stride": ("Window step", "How many rows lie between one window's start and the next.", _whole(1)),
    "header_row": ("Header row", "The row that names the columns, or 0 if none does.", _whole(0)),
    "separator": ("Separator", "What parts the cells in the file.", None),
    "decimal": ("Decimal mark", "Whether a half is written 0.5 or 0,5.", None),
    "day_first": ("Dates", "Whether 03/04 is in April or in March.", None),
    "encoding": ("Encoding", "Change this if accented letters look wrong.", None),
    "match_case": ("“Aa” and “AA”", "Whether names that differ only in case are the same.", None),
}


class Choices(QWidget):
    """`changed` carries the new recipe, and words for the undo menu."""

    changed = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self._recipe = DataRecipe("")
        self.editors: dict[str, Picker | TextEditor] = {}
        self.refusals: dict[str, QLabel] = {}
        self.originals = plain_label(role="muted")
        self._reading = plain_label("How the file is read", "section")
        self._rows = rows = QFormLayout(self)
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setVerticalSpacing(4)
        rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, (title, help_text, parse) in _CHOICES.items():
            if name == "header_row":
                rows.addRow(self._reading)
            self._add(name, title, help_text, parse)
            if name == "image_size":
                rows.addRow(self.originals)

    def show_recipe(self, recipe: DataRecipe, data: Dataset | None, table: Table | None) -> None:
        """`data` is None while the recipe can't be used, and `table` too if its file can't even be read."""
        self._recipe = recipe
        offers = offers_for(recipe, data, table)
        for name, editor in self.editors.items():
            value, offer = getattr(recipe, name), offers.get(name)
            self._rows.setRowVisible(editor, offer is not None)
            if isinstance(editor, Picker):
                words = dict(offer) if isinstance(offer, Mapping) else {}
                editor.offer(words if value in words else {**words, value: str(value)}, value)
            else:
                editor.hint = str(offer or "")
                editor.show_value(value)
                editor.abandon()
        self.originals.setText(original_sizes(data))
        self._rows.setRowVisible(self.originals, "image_size" in offers and bool(self.originals.text()))
        self._rows.setRowVisible(self._reading, "header_row" in offers)

    def _add(self, name: str, title: str, help_text: str, parse: Callable[[str], object] | None) -> None:
        editor: Picker | TextEditor
        if parse:
            editor = TextEditor(parse, partial(_shown, name))
            editor.entered.connect(partial(self._enter, name))
            editor.refused.connect(partial(self._refuse, name))
        else:
            editor = Picker(title)
            editor.picked.connect(partial(self._enter, name))
        label = QLabel(title)
        editor.setAccessibleName(title)
        for widget in (label, editor):
            widget.setToolTip(plain_tip(help_text))
            widget.setStatusTip(help_text)
        self.editors[name], self.refusals[name] = editor, plain_label(role="error")
        self._rows.addRow(label, editor)
        self._rows.addRow(self.refusals[name])
        self._refuse(name, "")

    def _refuse(self, name: str, reason: str) -> None:
        self.refusals[name].setText(reason)
        self._rows.setRowVisible(self.refusals[name], bool(reason))

    def _enter(self, name: str, value: Any) -> None:
        recipe = self._recipe
        if value == getattr(recipe, name):
            return
        if name == "sheet":  # another worksheet has other columns
            recipe = DataRecipe(recipe.source, recipe.validation, joined=recipe.joined, image_size=recipe.image_size)
        elif name in ("target", "group") and value:
            recipe = recipe.with_column(value, role="target" if name == "target" else "group")
        self.changed.emit(replace(recipe, **{name: value}), f"change the data's {name.replace('_', ' ')}")
