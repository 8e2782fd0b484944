"""The inspector's page for several layers, which edits the settings that they share."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QPushButton

from layerloom.core.drawing.placement import placed
from layerloom.core.errors import SettingError
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.graph.wiring import Wiring
from layerloom.core.layers.base import Layer
from layerloom.core.layers.weighted import Weighted
from layerloom.core.settings import Field
from layerloom.core.wording import counted
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.editors import MIXED
from layerloom.widgets.inspector.form import Form, spoken
from layerloom.widgets.inspector.grid_editor import GridEditor
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.sweeps.marks import RangeMarks
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import icon

WEIGHTS_HEADING = {Weighted.fields()[0].name: "Weights"}


def shared_fields(kinds: Sequence[type[Layer]]) -> list[Field]:
    """Those of one name that one editor can serve. A grid belongs to its own layer's sizes."""

    def sort_of(field: Field) -> tuple[object, ...]:
        typed = field.kind in ("integer", "sizes", "number")
        return field.name, typed or field.kind, field.words if field.kind == "choice" else ()

    others = [{sort_of(field) for field in kind.fields()} for kind in kinds[1:]]
    fields = kinds[0].fields() if kinds else ()
    return [field for field in fields if field.kind != "grid" and all(sort_of(field) in each for each in others)]


class SharedForm(Form):
    """`changed` carries the changed layers by id, and words for the undo menu."""

    changed = Signal(object, str)

    def __init__(self, nodes: Sequence[Node], folded: set[str]) -> None:
        super().__init__()
        self._nodes = nodes
        self._fields = shared_fields(list(dict.fromkeys(type(node.layer) for node in nodes)))
        own = self._fields and self._fields[0].name not in WEIGHTS_HEADING
        self._add_fields(self._fields, WEIGHTS_HEADING if own else {}, folded)

    def show_layers(self, nodes: Sequence[Node]) -> None:
        self._nodes, unusual = nodes, {}
        for field in self._fields:
            value, *others = {getattr(node.layer, field.name) for node in nodes}
            editor = self.editors[field.name]
            assert not isinstance(editor, GridEditor)
            if others:
                editor.show_mixed()
            else:
                editor.show_value(value)
            if others or value != field.default:
                unusual[field.name] = f"{field.label.lower()} {MIXED if others else spoken(field, value)}"
        self._show_state(
            [name for name in self.editors if not any(node.layer.applies(name) for node in nodes)], unusual
        )

    def _parse(self, field: Field, parse: Callable[[str], object], text: str) -> object:
        layers = self._changed(field, lambda own: own.parse(text))
        return getattr(layers[self._nodes[0].id], field.name)

    def _enter(self, field: Field, value: object) -> None:
        try:
            layers = self._changed(field, lambda _: value)
        except SettingError as error:
            self.show_layers(self._nodes)
            self._refuse(field.name, str(error))
        else:
            self._refuse(field.name, "")
            self.changed.emit(layers, f"change {field.label.lower()} of {counted(len(layers), 'layer')}")

    def _changed(self, field: Field, value_for: Callable[[Field], object]) -> dict[str, Layer]:
        layers = {}
        for node in self._nodes:
            own = next(each for each in node.layer.fields() if each.name == field.name)
            try:
                layers[node.id] = node.layer.replace(**{field.name: value_for(own)})
            except SettingError as error:
                raise SettingError(f"“{node.name}” can't take that, so no layer was changed. {error}") from None
        return layers


class SeveralPage(Column):
    """Serves one selection for its whole life. `kinds` narrows the editing to the layers of one kind."""

    delete_wanted = Signal()
    rebuilt = Signal()

    def __init__(self, document: Editable, folded: set[str], marks: RangeMarks) -> None:
        super().__init__()
        self._marks = marks
        self._document, self._folded, self._explaining = document, folded, False
        self.layer_ids = document.selection
        self._kinds = Counter(type(node.layer) for node in self._selected() if node.layer.fields())
        self.totals, self.note = plain_label(role="muted"), plain_label(role="muted")
        self.kinds = QComboBox()
        self.kinds.setAccessibleName("Layers to edit")
        self.kinds.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.kinds.addItem(f"All {self._kinds.total():,} that have settings")
        self.kinds.addItems([f"{kind.title} ({number:,})" for kind, number in self._kinds.items()])
        if len(self._kinds) > 1 and not shared_fields(list(self._kinds)):
            self.kinds.setCurrentIndex(1 + list(self._kinds).index(self._kinds.most_common(1)[0][0]))
        self.form = self._make_form()
        self.delete_button = QPushButton(
            icon("mdi6.trash-can-outline"), f"Delete {counted(len(self.layer_ids), 'layer')}"
        )
        self.add_heading(counted(len(self.layer_ids), "layer"))
        self.add(self.totals, self.kinds, self.note, self.form, self.delete_button)
        if len(self._kinds) < 2:
            self.kinds.hide()
        self.kinds.currentIndexChanged.connect(self._narrow)
        self.delete_button.clicked.connect(self.delete_wanted)
        self.refresh()

    def refresh(self) -> None:
        known = self._document.analysis.facts
        facts = [known[key] for key in self.layer_ids if key in known]
        parameters, operations = sum(each.parameters for each in facts), sum(each.multiply_adds for each in facts)
        sizes = f"{counted(parameters, 'parameter')}, {counted(operations, 'operation')}"
        self.totals.setText(sizes if len(facts) == len(self.layer_ids) else "Sizes appear once every input fits.")
        nodes = self._edited()
        self.form.show_layers(nodes)
        if self.form.editors:
            self.note.setText(f"A change here goes to {counted(len(nodes), 'layer')}.")
        else:
            self.note.setText("They share no setting. Choose one kind above." if nodes else "They have no settings.")

    def explain(self, shown: bool) -> None:
        self._explaining = shown
        self.form.explain(shown)

    def _selected(self) -> list[Node]:
        return [self._document.project.graph.node(key) for key in self.layer_ids]

    def _edited(self) -> list[Node]:
        chosen = self.kinds.currentIndex()
        kinds = {list(self._kinds)[chosen - 1]} if chosen else self._kinds
        return [node for node in self._selected() if type(node.layer) in kinds]

    def _make_form(self) -> SharedForm:
        form = SharedForm(self._edited(), self._folded)
        edited = tuple(node.id for node in self._edited())
        form.offer_ranges(self._marks, lambda: edited)
        form.explain(self._explaining)
        form.changed.connect(self._configure)
        return form

    def _narrow(self) -> None:
        old, self.form = self.form, self._make_form()
        self.column.replaceWidget(old, self.form)
        old.hide()
        old.deleteLater()
        self.refresh()
        self.rebuilt.emit()

    def _configure(self, layers: dict[str, Layer], label: str) -> None:
        project = placed(self._document.project)
        nodes = tuple(
            replace(node, layer=layers[node.id]) if node.id in layers else node for node in project.graph.nodes
        )
        if nodes != project.graph.nodes:
            unwired = Wiring(nodes)  # a layer may have lost ports
            graph = Graph(nodes, tuple(wire for wire in project.graph.wires if unwired.judge(wire) is None))
            self._document.edit(replace(project, graph=graph), label)
