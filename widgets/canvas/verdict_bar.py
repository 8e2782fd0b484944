"""The line under the canvas that says whether the network can train, and if not, why."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QToolButton, QWidget

from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.weighted import Weighted
from layerloom.core.templates import fit_to_data
from layerloom.widgets.editable import Editable
from layerloom.widgets.memory import memory_estimate, memory_refusal
from layerloom.widgets.text import count, plain_label, plain_tip
from layerloom.widgets.theme import icon, themes


class VerdictBar(QWidget):
    """Shows the most pressing problem, or the selected layer's. `layer_wanted` asks to see the next that has one."""

    layer_wanted = Signal(str)
    fit_wanted = Signal()

    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self._mark = QLabel()
        self.message = plain_label()
        # A height that followed the text would shift the canvas under the pointer.
        self.message.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.next_button = QToolButton()
        self.next_button.setToolTip("Select the next layer that has a problem")
        self.fit_button = QPushButton("Fit to the data")
        self.fit_button.setProperty("role", "primary")
        self.fit_button.setToolTip("Set the input's shape, the last layer's size and the loss to suit the data")
        self.fit_button.clicked.connect(self.fit_wanted)
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(8, 1, 4, 1)
        self.row.addWidget(self._mark)
        self.row.addWidget(self.message, 1)
        self.row.addWidget(self.fit_button)
        self.row.addWidget(self.next_button)
        self.next_button.clicked.connect(self._ask_for_next)
        document.analysis_changed.connect(self._refresh)
        document.analysis_changed.connect(self._offer_fit)
        document.project_changed.connect(self._refresh)
        document.selection_changed.connect(self._refresh)
        themes().changed.connect(self._refresh)
        self._refresh()
        self._offer_fit()

    def _problems(self) -> list[Problem]:
        problems = self._document.analysis.problems
        return sorted(problems, key=lambda problem: (not problem.is_error, problem.layer is not None))

    def _troubled_layers(self) -> list[str]:
        return list(dict.fromkeys(problem.layer for problem in self._problems() if problem.layer))

    def _refresh(self) -> None:
        analysis, problems = self._document.analysis, self._problems()
        if not analysis.order:
            text, mark = "There are no layers yet.", icon("mdi6.information-outline", "muted")
        elif analysis.errors:
            whole = " ".join(problem.message for problem in analysis.problems_of(None))
            selected = [problem for problem in analysis.errors if problem.layer in self._document.selection]
            text, mark = whole or (selected or problems)[0].message, icon("mdi6.alert-circle", "error")
        elif refusal := memory_refusal(self._document):
            text, mark = refusal, icon("mdi6.alert-circle", "error")
        else:
            size = f"{count(len(analysis.network), 'layer')}, {count(analysis.parameters, 'parameter')}"
            if frozen := sum(
                isinstance(node.layer, Weighted) and not node.layer.trainable for node in analysis.network
            ):
                size += f" to learn ({count(frozen, 'layer')} frozen)"
            text, mark = f"The network is complete: {size}.", icon("mdi6.check-circle", "success")
            if problems:
                text, mark = f"{text} {problems[0].message}", icon("mdi6.lightbulb-on-outline", "advice")
            else:
                text += f" Training takes about {memory_estimate(self._document)} of memory."
        self.message.setText(text)
        self.message.setToolTip(plain_tip(*(problem.message for problem in problems[:8])))
        self._mark.setPixmap(mark.pixmap(18, 18))
        layers = self._troubled_layers()
        self.next_button.setText(f"{count(len(layers), 'layer')} to check ▸")
        self.next_button.setVisible(bool(layers))

    def _offer_fit(self) -> None:
        self.fit_button.setVisible(self._fitting_helps())

    def _fitting_helps(self) -> bool:
        analysis, dataset = self._document.analysis, self._document.dataset
        if dataset is None or not analysis.errors:
            return False
        try:
            graph = fit_to_data(analysis.graph, dataset.schema)
        except LayerloomError:  # the data needs more than a setting allows
            return False
        return graph != analysis.graph and len(analyse(graph, dataset.schema).errors) < len(analysis.errors)

    def _ask_for_next(self) -> None:
        layers = self._troubled_layers()
        at = max((number for number, layer in enumerate(layers) if layer in self._document.selection), default=-1)
        self.layer_wanted.emit(layers[(at + 1) % len(layers)])
