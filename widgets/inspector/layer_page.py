"""The inspector's page for one layer."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from layerloom.core.arrays import format_shape
from layerloom.core.graph.analysis import LayerFacts
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.base import Layer
from layerloom.core.program.values import Value
from layerloom.widgets.canvas.placement import placed
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.inspector.form import Form, SettingsForm
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.text import count, plain_label
from layerloom.widgets.theme import icon


class LayerPage(Column):
    """Serves one layer for its whole life, so that nothing typed for one can reach another."""

    delete_wanted = Signal()

    def __init__(self, document: Editable, layer_id: str) -> None:
        super().__init__()
        self._document, self.layer_id = document, layer_id
        layer = document.project.graph.node(layer_id).layer
        self.layer_class = type(layer)
        self.problems = Notices()
        self.name = TextEditor(self._check_name)
        self.naming = Form()
        self.naming.add_row("name", "Name", self.name, "What the layer is called, here and in exported weights.")
        self.form = SettingsForm(layer)
        if not layer.fields():
            self.form.hide()
        self.facts = plain_label()
        self.delete_button = QPushButton(icon("mdi6.trash-can-outline"), "Delete layer")
        self.add_heading(layer.title)
        # Problems go below, so that the fields stay put as they come and go.
        self.add(plain_label(_unwrapped(layer.help()), "muted"), self.naming, self.form, self.problems)
        self.add_heading("Sizes")
        self.add(self.facts, self.delete_button)
        self.name.entered.connect(self._rename)
        self.form.changed.connect(self._configure)
        self.delete_button.clicked.connect(self.delete_wanted)
        self.refresh()

    def refresh(self) -> None:
        node, analysis = self._document.project.graph.node(self.layer_id), self._document.analysis
        self.name.show_value(node.name)
        self.form.show_settings(node.layer)
        self.problems.show_notices([(problem.message, problem.severity) for problem in analysis.problems_of(node.id)])
        facts = analysis.facts.get(node.id)
        self.facts.setText(_describe(facts) if facts else "They appear once the layer gets an input that fits.")

    def _check_name(self, text: str) -> str:
        return self._document.project.graph.rename(self.layer_id, text.strip()).node(self.layer_id).name

    def _rename(self, name: str) -> None:
        self._edit(self._document.project.graph.rename(self.layer_id, name), "rename")

    def _configure(self, layer: Layer, label: str) -> None:
        self._edit(self._document.project.graph.replace_layer(self.layer_id, layer), label)

    def _edit(self, graph: Graph, label: str) -> None:
        if graph != self._document.project.graph:
            self._document.edit(replace(placed(self._document.project), graph=graph), label)


def _unwrapped(text: str) -> str:
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))


def _describe(facts: LayerFacts) -> str:
    lines = [f"Takes {_shapes(facts.inputs)}"] if facts.inputs else []
    lines.append(f"Gives {_shapes(facts.values)}")
    if facts.weights:
        fixed = sum(weight.size for weight in facts.weights) - facts.parameters
        lines.append(count(facts.parameters, "parameter") + (f" to learn, {fixed:,} fixed" if fixed else ""))
        lines += [f"    {weight.name}: {format_shape(weight.shape)}" for weight in facts.weights]
    return "\n".join(lines)


def _shapes(values: Sequence[Value]) -> str:
    return " and ".join(format_shape(value.shape) for value in values)
