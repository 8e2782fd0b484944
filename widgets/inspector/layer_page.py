"""The inspector's page for one layer."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.graph.analysis import Analysis, LayerFacts
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.base import Layer
from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.values import Value
from layerloom.core.weights import fitting_weights
from layerloom.widgets.canvas.placement import placed
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.inspector.form import Form, SettingsForm
from layerloom.widgets.inspector.grid_editor import GridEditor
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.text import count, plain_label, plain_tip, unwrapped
from layerloom.widgets.theme import icon

_HOLDS_WEIGHTS = (
    "This layer has trained or loaded weights. The rules above apply once you reset them, "
    "or start afresh (unless it is frozen, or they came from a file)."
)


class LayerPage(Column):
    """Serves one layer for its whole life, so that nothing typed for one can reach another."""

    delete_wanted = Signal()
    reset_wanted = Signal()

    def __init__(self, document: Editable, layer_id: str) -> None:
        super().__init__()
        self._document, self.layer_id = document, layer_id
        layer = document.project.graph.node(layer_id).layer
        self.layer_class = type(layer)
        self.problems = Notices()
        self.name = TextEditor(self._check_name)
        self.naming = Form()
        self.naming.add_row("name", "Name", self.name, "What the layer is called, here and in exported weights.")
        self.form = SettingsForm(layer, _headings(layer))
        if not layer.fields():
            self.form.hide()
        self.weights_note = plain_label(_HOLDS_WEIGHTS, "muted")
        self.reset_button = QPushButton(icon("mdi6.restore"), "Reset weights…")
        self.reset_button.setToolTip(plain_tip("Give this layer untrained weights again. The others keep theirs."))
        self.facts = plain_label()
        self.delete_button = QPushButton(icon("mdi6.trash-can-outline"), "Delete layer")
        self.add_heading(layer.title)
        # Problems go below, so that the fields stay put as they come and go.
        self.add(plain_label(unwrapped(layer.help()), "muted"), self.naming, self.form, self.problems)
        self.add(self.weights_note, self.reset_button)
        self.add_section("Sizes")
        self.add(self.facts, self.delete_button)
        self.name.entered.connect(self._rename)
        self.form.changed.connect(self._configure)
        self.delete_button.clicked.connect(self.delete_wanted)
        self.reset_button.clicked.connect(self.reset_wanted)
        document.weights_changed.connect(self._show_weights)
        self.refresh()

    def refresh(self) -> None:
        node, analysis = self._document.project.graph.node(self.layer_id), self._document.analysis
        self.name.show_value(node.name)
        self.form.show_settings(node.layer)
        self.problems.show_notices([(problem.message, problem.severity) for problem in analysis.problems_of(node.id)])
        facts = analysis.facts.get(node.id)
        self.facts.setText(_describe(facts) if facts else "They appear once the layer gets an input that fits.")
        shapes = _arriving(analysis, node.id)
        for name, editor in self.form.editors.items():
            if isinstance(editor, GridEditor):
                editor.needed = None if shapes is None else node.layer.grid_size(name, *shapes)
        self._show_weights()

    def _show_weights(self) -> None:
        document = self._document
        facts = document.analysis.facts.get(self.layer_id)
        held = self.layer_id in fitting_weights(document.analysis, document.weights)
        self.reset_button.setVisible(bool(facts and facts.weights))
        self.reset_button.setEnabled(held)
        self.weights_note.setVisible(held)

    def _check_name(self, text: str) -> str:
        return self._document.project.graph.rename(self.layer_id, text.strip()).node(self.layer_id).name

    def _rename(self, name: str) -> None:
        self._edit(self._document.project.graph.rename(self.layer_id, name), "rename")

    def _configure(self, layer: Layer, label: str) -> None:
        self._edit(self._document.project.graph.replace_layer(self.layer_id, layer), label)

    def _edit(self, graph: Graph, label: str) -> None:
        if graph != self._document.project.graph:
            self._document.edit(replace(placed(self._document.project), graph=graph), label)


def _headings(layer: Layer) -> dict[str, str]:
    """The settings that all layers with weights share go under a heading of their own."""
    return {Weighted.fields()[0].name: "Weights"} if isinstance(layer, Weighted) else {}


def _arriving(analysis: Analysis, layer_id: str) -> list[Shape] | None:
    """The shapes on the wires into a layer. Unlike its facts, they are known even if it refuses them."""
    shapes = [shape for wire in analysis.graph.wires_into(layer_id) if (shape := analysis.shape_on(wire))]
    return shapes if len(shapes) == len(analysis.graph.node(layer_id).layer.input_ports) else None


def _describe(facts: LayerFacts) -> str:
    lines = [f"Takes {_shapes(facts.inputs)}"] if facts.inputs else []
    lines.append(f"Gives {_shapes(facts.values)}")
    if facts.weights:
        fixed = sum(weight.free_size for weight in facts.weights) - facts.parameters
        lines.append(count(facts.parameters, "parameter") + (f" to learn, {fixed:,} fixed" if fixed else ""))
        lines += [f"    {weight.name}: {format_shape(weight.shape)}" for weight in facts.weights]
    return "\n".join(lines)


def _shapes(values: Sequence[Value]) -> str:
    return " and ".join(format_shape(value.shape) for value in values)
