"""One dialog for every format: what it is for, how to use the file, and how the export went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from layerloom.widgets.exporting.snippets import Snippets
from layerloom.widgets.glyphs import glyph_icon
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import current_theme, icon

Mood = Literal["good", "plain", "bad"]

_MARKS = {
    "good": ("mdi6.check-circle", "success"),
    "plain": ("mdi6.information-outline", "muted"),
    "bad": ("mdi6.alert-circle", "error"),
}


@dataclass(frozen=True)
class Choice:
    suffix: str
    title: str
    purpose: str
    group: str
    icon: str
    takes_int8: bool = False


@dataclass(frozen=True)
class Preview:
    """What an export would be. With `obstacles` there can be none. `texts` are for reading and copying, by title."""

    files: str = ""
    sizes: str = ""
    obstacles: str = ""
    advice: str = ""
    texts: Mapping[str, str] = field(default_factory=dict)


class ExportDialog(QDialog):
    """It only shows and asks. While it is at work, its Close button cancels instead."""

    choice_changed = Signal()
    export_wanted = Signal()
    cancel_wanted = Signal()

    def __init__(self, choices: Sequence[Choice], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.is_working = False
        self._choices: dict[int, Choice] = {}
        self.formats = QListWidget()
        self.formats.setAccessibleName("Formats")
        self.formats.setIconSize(QSize(18, 18))
        self._list(choices)
        self.title, self.purpose, self.files = plain_label(role="heading"), plain_label(), plain_label(role="muted")
        self.int8 = QCheckBox("Quantise to &int8: about a quarter of the size, and no float arithmetic inside")
        self.sizes, self.obstacles, self.advice = plain_label(), plain_label(role="error"), plain_label(role="advice")
        self.snippets = Snippets()
        self.mark, self.outcome = QLabel(), plain_label()
        self.outcome.setAccessibleName("Outcome")
        self.outcome.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedHeight(6)
        self.export_button, self.close_button = QPushButton("&Export…", default=True), QPushButton("Close")
        self.export_button.setProperty("role", "primary")
        self._lay_out()
        self.resize(900, 560)
        self.formats.currentRowChanged.connect(self._show_choice)
        self.int8.toggled.connect(self.choice_changed)
        self.export_button.clicked.connect(self.export_wanted)
        self.close_button.clicked.connect(self.reject)
        self.choose(choices[0].suffix)
        self.show_preview(Preview())
        self.show_outcome("")

    @property
    def choice(self) -> Choice:
        return self._choices[self.formats.currentRow()]

    @property
    def wants_int8(self) -> bool:
        return self.choice.takes_int8 and self.int8.isChecked()

    def choose(self, suffix: str) -> None:
        self.formats.setCurrentRow(next(row for row, each in self._choices.items() if each.suffix == suffix))

    def show_preview(self, preview: Preview) -> None:
        for label, text in (
            (self.files, preview.files),
            (self.sizes, preview.sizes),
            (self.obstacles, preview.obstacles),
            (self.advice, preview.advice),
        ):
            label.setText(text)
            label.setVisible(bool(text))
        self.snippets.show_texts(preview.texts)
        self.snippets.setVisible(bool(preview.texts))
        self.export_button.setEnabled(bool(preview.files) and not preview.obstacles and not self.is_working)

    def show_progress(self, doing: str, done: int = 0, total: int = 0) -> None:
        self._set_working(True)
        self.outcome.setText(doing)
        self.outcome.show()
        self.mark.hide()
        self.bar.setRange(0, total)
        self.bar.setValue(done)

    def show_outcome(self, text: str, mood: Mood = "plain") -> None:
        self._set_working(False)
        self.mark.setPixmap(icon(*_MARKS[mood]).pixmap(18))
        self.outcome.setText(text)
        self.outcome.setVisible(bool(text))
        self.mark.setVisible(bool(text))

    def reject(self) -> None:
        if self.is_working:
            self.cancel_wanted.emit()
        else:
            super().reject()

    def _set_working(self, working: bool) -> None:
        if working != self.is_working:
            self.is_working = working
            for control in (self.formats, self.int8, self.export_button):
                control.setEnabled(not working)
            self.close_button.setText("Cancel" if working else "Close")
            self.close_button.setFocus()
        self.bar.setVisible(working)

    def _show_choice(self, row: int) -> None:
        if row in self._choices:
            self.title.setText(f"{self.choice.title} ({self.choice.suffix})")
            self.purpose.setText(self.choice.purpose)
            self.int8.setVisible(self.choice.takes_int8)
            self.choice_changed.emit()

    def _list(self, choices: Sequence[Choice]) -> None:
        height, bold = round(1.7 * self.fontMetrics().height()), self.font()
        bold.setBold(True)
        for place, choice in enumerate(choices):
            if not place or choice.group != choices[place - 1].group:
                heading = QListWidgetItem(choice.group, self.formats)
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
                heading.setFont(bold)
                heading.setSizeHint(QSize(0, height))
            self._choices[self.formats.count()] = choice
            QListWidgetItem(glyph_icon(choice.icon, _ink), choice.title, self.formats).setSizeHint(QSize(0, height))
        self.formats.setFixedWidth(60 + max(self.fontMetrics().horizontalAdvance(each.title) for each in choices))

    def _lay_out(self) -> None:
        about, outcome, buttons = QVBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for widget in (self.title, self.purpose, self.files, self.int8, self.sizes, self.obstacles, self.advice):
            about.addWidget(widget)
        about.addWidget(self.snippets, 1)
        about.addStretch()
        outcome.addWidget(self.mark, alignment=Qt.AlignmentFlag.AlignTop)
        outcome.addWidget(self.outcome, 1)
        about.addLayout(outcome)
        about.addWidget(self.bar)
        buttons.addStretch()
        buttons.addWidget(self.export_button)
        buttons.addWidget(self.close_button)
        about.addLayout(buttons)
        row = QHBoxLayout(self)
        row.setSpacing(14)
        about.setSpacing(8)
        row.addWidget(self.formats)
        row.addLayout(about, 1)


def _ink(mode: QIcon.Mode) -> str:
    theme = current_theme()
    return {QIcon.Mode.Selected: theme.on_accent, QIcon.Mode.Disabled: theme.muted}.get(mode, theme.text)
