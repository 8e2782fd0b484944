"""Help for every layer and its settings, written from their declarations."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.registry import layer_kinds
from layerloom.widgets.families import family_icon
from layerloom.widgets.inspector.form import spoken
from layerloom.widgets.text import plain_tip, unwrapped
from layerloom.widgets.theme import icon

_NOTHING_FOUND = "No layer's help has all those words. Try fewer, or say what you want, such as “overfitting”."
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class LayerReference(QDialog):
    """Opens at `kind`. The search reads all of the help, and lists the layers that are named so first."""

    def __init__(self, parent: QWidget, kind: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Layer reference")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.search = QLineEdit(placeholderText="Search the help", clearButtonEnabled=True)
        self.search.addAction(icon("mdi6.magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.index, self.page = QListWidget(), QTextBrowser()
        self.index.setIconSize(QSize(16, 16))
        self.found: list[type[Layer]] = []
        self.page.document().setDocumentMargin(14)
        for widget, name in ((self.search, "Search the help"), (self.index, "Layers"), (self.page, "Help")):
            widget.setAccessibleName(name)
        grid = QGridLayout(self)
        grid.addWidget(self.search, 0, 0)
        grid.addWidget(self.index, 1, 0)
        grid.addWidget(self.page, 0, 1, 2, 1)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 2)
        self.resize(860, 600)
        self.search.textChanged.connect(self._list)
        self.index.currentRowChanged.connect(self._show)
        self._list("")
        if kind in layer_kinds():
            self.index.setCurrentRow(self.found.index(layer_kinds()[kind]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := _STEPS.get(Qt.Key(event.key()))) and self.found:
            self.index.setCurrentRow((self.index.currentRow() + step) % len(self.found))
        else:
            super().keyPressEvent(event)

    def _list(self, text: str) -> None:
        words = text.lower().split()
        ranks = {layer: rank for layer in layer_kinds().values() if (rank := _rank(layer, words)) is not None}
        self.index.clear()
        self.found = sorted(ranks, key=ranks.__getitem__)
        for layer in self.found:
            QListWidgetItem(family_icon(layer.family), layer.title, self.index)
        self.page.setPlainText(_NOTHING_FOUND)
        self.index.setCurrentRow(0)

    def _show(self, row: int) -> None:
        if row >= 0:
            self.page.setHtml(_page(self.found[row]()))


def _rank(layer: type[Layer], words: list[str]) -> int | None:
    """How far into its help one must read to have met all the words."""
    if " ".join(words) == layer.title.lower():
        return -1
    settings = " ".join(f"{field.label} {field.explanation} {' '.join(field.words)}" for field in layer.fields())
    parts = (
        layer.title,
        f"{layer.kind} {layer.family} {layer.keywords}",
        f"{layer.help()} {layer.when_to_use}",
        settings,
    )
    read = ""
    for rank, part in enumerate(parts):
        read += f" {part.lower()}"
        if all(word in read for word in words):
            return rank
    return None


def _page(layer: Layer) -> str:
    ports = f"Inputs: {_names(layer.input_ports)}. Outputs: {_names(layer.output_ports)}."
    parts = [f"<h2>{html.escape(layer.title)}</h2>", plain_tip(unwrapped(layer.help()), ports)]
    for heading, text in (("When to use it", layer.when_to_use), ("Formula", layer.formula)):
        if text:
            parts.append(f"<h3>{heading}</h3><p>{'<br>'.join(map(html.escape, text.splitlines()))}</p>")
    if layer.fields():
        parts.append("<h3>Settings</h3>")
    for field in layer.fields():
        allowed = "" if field.kind in ("switch", "grid") else f" It takes {field.allowed}."
        about = html.escape(f"{field.explanation}{allowed} Default: {spoken(field, field.default)}.")
        parts.append(f"<p><b>{html.escape(field.label)}</b><br>{about}</p>")
    return "".join(parts)


def _names(ports: tuple[Port, ...]) -> str:
    return ", ".join(port.name for port in ports) or "none"
