"""Help for every layer and its settings, written from their declarations."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QTextBrowser, QTreeWidgetItem, QWidget

from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.registry import layer_kinds
from layerloom.widgets.palette import Palette
from layerloom.widgets.text import plain_tip


class LayerReference(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Layer reference")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.index, self.page = Palette(), QTextBrowser()
        self.index.tree.setDragEnabled(False)
        self.page.document().setDocumentMargin(14)
        row = QHBoxLayout(self)
        row.addWidget(self.index, 1)
        row.addWidget(self.page, 2)
        self.resize(860, 600)
        self.index.tree.currentItemChanged.connect(self._show)
        self.index.tree.setCurrentItem(next(iter(self.index.items.values())))

    def _show(self, current: QTreeWidgetItem | None) -> None:
        for kind, item in self.index.items.items():
            if item is current:
                self.page.setHtml(_page(layer_kinds()[kind]()))


def _page(layer: Layer) -> str:
    ports = f"Inputs: {_names(layer.input_ports)}. Outputs: {_names(layer.output_ports)}."
    parts = [f"<h2>{html.escape(layer.title)}</h2>", plain_tip(layer.help(), ports)]
    for field in layer.fields():
        allowed = "" if field.kind in ("switch", "grid") else f" It takes {field.allowed}."
        default = ("on" if field.default else "off") if field.kind == "switch" else field.format(field.default)
        about = html.escape(f"{field.setting.help}{allowed} Default: {default}.")
        parts.append(f"<p><b>{html.escape(field.label)}</b><br>{about}</p>")
    return "".join(parts)


def _names(ports: tuple[Port, ...]) -> str:
    return ", ".join(port.name for port in ports) or "none"
