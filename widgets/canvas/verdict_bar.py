"""The line under the canvas that says whether the network can train, and if not, why, and how to mend it."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QToolButton, QWidget

from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.templates import fit_to_data
from layerloom.core.wording import counted
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.fix_offer import FixOffer
from layerloom.widgets.explaining.labels import FittedLabel, IconLabel, mark_of, worded
from layerloom.widgets.explaining.while_shown import WhileShown, pause_for
from layerloom.widgets.memory import memory_estimate

_EMPTY = "mdi6.information-outline", "muted"
_OFFER_CHARACTERS = 38
_DATA_CAUSES = ("input-shape", "output-size", "loss", "class-weights", "box-classes")


class VerdictBar(QWidget):
    """Shows the current problem with its fix. Where the data misfits in several ways, it offers to mend them all."""

    fit_wanted = Signal()

    def __init__(self, findings: Findings) -> None:
        super().__init__()
        self._findings, self._document = findings, findings.document
        self._mark = IconLabel(*_EMPTY)
        self.message = FittedLabel()
        self.offer = FixOffer(findings, self, grows=False)
        self.offer.setMaximumWidth(_OFFER_CHARACTERS * self.fontMetrics().horizontalAdvance("x"))
        self._fit_type()
        self.next_button = QToolButton()
        self.next_button.setAccessibleName("Next problem")
        self.next_button.setToolTip("Go to the next problem (F4)")
        self.fit_button = QPushButton("Fit to the data")
        self.fit_button.setProperty("role", "primary")
        self.fit_button.setToolTip("Set the input's shape, the last layer's size and the loss to suit the data")
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(8, 1, 4, 1)
        self.row.addWidget(self._mark)
        self.row.addWidget(self.message, 1)
        for widget in (self.offer, self.fit_button, self.next_button):
            self.row.addWidget(widget)
        self.fit_button.hide()
        self.fit_button.clicked.connect(self.fit_wanted)
        self.next_button.clicked.connect(self._go_on)
        document = self._document
        changes = document.analysis_changed, document.project_changed, document.selection_changed
        WhileShown(self, self._refresh, *changes, findings.current_changed)
        WhileShown(self, self._offer_fit, document.analysis_changed, pause=lambda: pause_for(document.analysis))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_type()

    def _fit_type(self) -> None:
        # A height that followed the text would shift the canvas under the pointer.
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 10)

    def _refresh(self) -> None:
        analysis, problems, problem = self._document.analysis, self._findings.problems(), self._findings.current()
        if not analysis.order:
            text, mark, problems = "There are no layers yet.", _EMPTY, []
        elif problem:
            text, mark = worded(problem, analysis.graph), mark_of(problem)
            if not problems[0].is_error:
                text = f"Ready to train, with advice: {text}"
        else:
            size = f"{counted(len(analysis.network), 'layer')}, {counted(analysis.parameters, 'parameter')}"
            if frozen := sum(node.layer.frozen for node in analysis.network):
                size += f" to learn ({counted(frozen, 'layer')} frozen)"
            text = f"The network is complete: {size}. Training takes about {memory_estimate(self._document)} of memory."
            mark = "mdi6.check-circle", "success"
        self.message.show_text(text)
        self._mark.show_icon(*mark)
        self.offer.offer_for(problem if self.fit_button.isHidden() else None)
        self.next_button.setText(f"{problems.index(problem) + 1} of {len(problems):,} ▸" if problem in problems else "")
        self.next_button.setVisible(bool(problems))

    def _offer_fit(self) -> None:
        if self._fitting_helps() == self.fit_button.isHidden():
            self.fit_button.setHidden(not self.fit_button.isHidden())
            self._refresh()

    def _fitting_helps(self) -> bool:
        analysis, dataset = self._document.analysis, self._document.dataset
        if dataset is None or sum(error.cause in _DATA_CAUSES for error in analysis.errors) < 2:
            return False
        try:
            graph = fit_to_data(analysis.graph, dataset.schema)
        except LayerloomError:  # the data needs more than a setting allows
            return False
        return len(analyse(graph, dataset.schema, analysis).errors) < len(analysis.errors) - 1

    def _go_on(self) -> None:
        self._findings.go_to_next()
