"""The inspector's page for one layer."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QPushButton

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.drawing.placement import placed
from layerloom.core.graph.analysis import LayerFacts
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.problems import Problem
from layerloom.core.graph.summary import layer_bytes
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.detection import Anchors
from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.values import Value
from layerloom.core.weights import fitting_weights
from layerloom.core.wording import counted, size_in_words
from layerloom.widgets.canvas.port_tips import shape_and_type
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.fix_offer import FixOffer
from layerloom.widgets.inspector.anchors_panel import AnchorsPanel
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.inspector.folds import Section
from layerloom.widgets.inspector.form import Form, SettingsForm
from layerloom.widgets.inspector.grid_editor import GridEditor
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.inspector.several_page import WEIGHTS_HEADING
from layerloom.widgets.memory import itemsize
from layerloom.widgets.text import plain_label, plain_tip, unwrapped
from layerloom.widgets.theme import icon

_HOLDS_WEIGHTS = (
    "This layer has trained or loaded weights. Its starting rules apply once you reset them, "
    "or start afresh (unless it is frozen, or they came from a file)."
)


class LayerProblems(Column):
    """A layer's problems, each with its fix."""

    grew = Signal()

    def __init__(self, findings: Findings) -> None:
        super().__init__()
        self._findings = findings
        self.shown: list[tuple[str, str]] = []
        self.offers: list[FixOffer] = []
        self._labels: list[QLabel] = []

    def show_problems(self, problems: Sequence[Problem]) -> None:
        while len(self.offers) < len(problems):
            self._labels.append(plain_label())
            self.offers.append(FixOffer(self._findings, self))
            self.add(self._labels[-1], self.offers[-1])
            self.grew.emit()
        self.shown = [(problem.message, problem.severity) for problem in problems]
        for number, (label, offer) in enumerate(zip(self._labels, self.offers, strict=True)):
            problem = problems[number] if number < len(problems) else None
            if problem:
                label.setText(problem.message)
                if label.property("role") != problem.severity:
                    label.setProperty("role", problem.severity)
                    label.style().unpolish(label)
                    label.style().polish(label)
            label.setVisible(problem is not None)
            offer.offer_for(problem)
        self.setVisible(bool(problems))


class LayerPage(Column):
    """Serves layers of one class, since making its editors anew for each would be slow."""

    delete_wanted = Signal()
    reset_wanted = Signal()

    def __init__(self, findings: Findings, layer_id: str, folded: set[str]) -> None:
        super().__init__()
        self._findings, self._document, self.layer_id = findings, findings.document, layer_id
        layer = self._document.project.graph.node(layer_id).layer
        self.problems = LayerProblems(findings)
        self.name = TextEditor(self._check_name)
        self.naming = Form()
        self.naming.add_row("name", "Name", self.name, "What the layer is called, here and in exported weights.")
        self.form = SettingsForm(layer, WEIGHTS_HEADING if isinstance(layer, Weighted) else {}, folded)
        self.weights_note = plain_label(_HOLDS_WEIGHTS, "muted")
        self.reset_button = QPushButton(icon("mdi6.restore"), "Reset weights…")
        self.reset_button.setToolTip(plain_tip("Give this layer untrained weights again. The others keep theirs."))
        self.facts = plain_label()
        self.sizes, self.about = Section("Sizes", folded), Section("When to use it", folded)
        self.sizes.body.add(self.facts)
        self.about.body.add(plain_label(layer.when_to_use))
        self.maths = Section("Formula", folded)
        self.maths.body.add(*map(plain_label, layer.formula.splitlines()))
        self.delete_button = QPushButton(icon("mdi6.trash-can-outline"), "Delete layer")
        self.add_heading(layer.title)
        # Problems go below, so that the fields stay put as they come and go.
        self.add(plain_label(unwrapped(layer.help()), "muted"), self.naming, self.form)
        self.anchors = AnchorsPanel(self._document) if isinstance(layer, Anchors) else None
        self.add(*filter(None, [self.anchors]), self.problems)
        self.add(self.sizes, self.about, self.maths, self.weights_note, self.reset_button, self.delete_button)
        for widget, content in (
            (self.form, layer.fields()),
            (self.about, layer.when_to_use),
            (self.maths, layer.formula),
        ):
            if not content:
                widget.hide()
        self.name.entered.connect(self._rename)
        self.form.changed.connect(self._configure)
        self.delete_button.clicked.connect(self.delete_wanted)
        self.reset_button.clicked.connect(self.reset_wanted)

    def serve(self, layer_id: str) -> None:
        """Nothing that was typed or refused for one layer reaches the next."""
        self.layer_id = layer_id
        for form in (self.naming, self.form):
            form.abandon()
        for heading in (*self.form.headings.values(), self.sizes.heading, self.about.heading, self.maths.heading):
            heading.recall()
        self.refresh()

    def refresh(self) -> None:
        document = self._document
        node, analysis = document.project.graph.node(self.layer_id), document.analysis
        self.name.show_value(node.name)
        self.form.show_settings(node.layer)
        if self.anchors:
            self.anchors.show_layer(node.id)
        self.problems.show_problems(analysis.problems_of(node.id))
        if facts := analysis.facts.get(node.id):
            fields = self._findings.receptive_fields()
            # While it is being worked out its line stays, so that nothing below it jumps.
            seen = "…" if fields is None and "\nSees " in self.facts.text() else (fields or {}).get(node.id)
            self.facts.setText(describe(facts, itemsize(document), seen, node.outputs))
        else:
            self.facts.setText("They appear once the layer gets an input that fits.")
        self.sizes.heading.show_gist(_shapes(facts.values) if facts else "")
        shapes = analysis.arriving(node.id)
        for name, editor in self.form.editors.items():
            if isinstance(editor, GridEditor):
                editor.needed = None if shapes is None else node.layer.grid_size(name, *shapes)
        own = {node.id: document.weights[node.id]} if node.id in document.weights else {}
        held = bool(own) and node.id in fitting_weights(analysis, own)
        self.reset_button.setVisible(bool(facts and facts.weights))
        self.reset_button.setEnabled(held)
        self.weights_note.setVisible(held)

    def explain(self, shown: bool) -> None:
        self.form.explain(shown)

    def _check_name(self, text: str) -> str:
        return self._document.project.graph.rename(self.layer_id, text.strip()).node(self.layer_id).name

    def _rename(self, name: str) -> None:
        self._edit(self._document.project.graph.rename(self.layer_id, name), "rename")

    def _configure(self, layer: Layer, label: str) -> None:
        self._edit(self._document.project.graph.replace_layer(self.layer_id, layer), label)

    def _edit(self, graph: Graph, label: str) -> None:
        if graph != self._document.project.graph:
            self._document.edit(replace(placed(self._document.project), graph=graph), label)


def describe(
    facts: LayerFacts, itemsize: int = 4, receptive_field: Shape | str | None = None, ports: Sequence[Port] = ()
) -> str:
    lines = [f"Takes {_shapes(facts.inputs)}"] if facts.inputs else []
    lines.append(f"Gives {_shapes(facts.values)}")
    if len(ports) > 1:
        lines += [f"    {port.name}: {shape_and_type(value)}" for port, value in zip(ports, facts.values, strict=True)]
    if facts.weights:
        fixed = sum(weight.free_size for weight in facts.weights) - facts.parameters
        lines.append(counted(facts.parameters, "parameter") + (f" to learn, {fixed:,} fixed" if fixed else ""))
        lines += [f"    {weight.name}: {format_shape(weight.shape)}" for weight in facts.weights]
    if facts.multiply_adds:
        lines.append(f"{counted(facts.multiply_adds, 'operation')} a sample")
    lines.append(f"{size_in_words(layer_bytes(facts, itemsize))} for its {'weights and ' * bool(facts.weights)}output")
    if receptive_field and facts.inputs:
        seen = receptive_field if isinstance(receptive_field, str) else format_shape(receptive_field)
        lines.append(f"Sees {seen} of the input (receptive field)")
    return "\n".join(lines)


def _shapes(values: Sequence[Value]) -> str:
    *others, last = ["a count" if value.type == "count" else format_shape(value.shape) for value in values]
    return f"{', '.join(others)} and {last}" if others else last
