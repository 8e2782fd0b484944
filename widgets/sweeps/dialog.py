"""Asks what a sweep should try, and how."""

from functools import partial
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QMenu,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from layerloom.core.errors import LayerloomError
from layerloom.core.project import Project
from layerloom.core.settings import Configurable
from layerloom.core.sweeps.planning import Wish
from layerloom.core.sweeps.ranges import Range, field_of
from layerloom.core.sweeps.record import Method
from layerloom.core.sweeps.values import MOST_TRIALS, suggested
from layerloom.core.wording import counted
from layerloom.widgets.buttons import quiet_button
from layerloom.widgets.sweeps.marks import Layers, RangeMarks
from layerloom.widgets.sweeps.range_editor import RangeEditor
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import icon

_METHODS = {
    "grid": "Grid: every combination",
    "random": "Random",
    "adaptive": "Adaptive: learns where to look, and stops poor trials early",
}
_FOLDS = (0, 3, 5, 10)
_HELP = "List the values, as in 32, 64, 128, or give a span, as in 0.0001..0.01."
_NO_RANGES = "Add a setting to vary: the learning rate is a good first one."


class SweepDialog(QDialog):
    """It edits the `marks` themselves. `fold_words` name folds of this data, as in “grouped folds”."""

    def __init__(self, project: Project, marks: RangeMarks, fold_words: str, where: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._project, self._marks, self._where = project, marks, where
        self._chosen_method: Method | None = None
        self._chosen_trials: int | None = None
        self.editors: dict[str, RangeEditor] = {}
        self._refusals: dict[str, str] = {}
        self.setWindowTitle("Sweep")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._list = QScrollArea(widgetResizable=True)
        self._list.setFrameShape(QScrollArea.Shape.NoFrame)
        self._list.setAccessibleName("Settings to vary")
        self.add = QPushButton(icon("mdi6.plus"), "Add a setting", autoDefault=False)
        self.add.setMenu(QMenu(self.add))
        self._offer(self.add.menu().addMenu("Training"), project.training, ())
        for node in (node for node in project.graph.nodes if node.layer.fields()):
            self._offer(self.add.menu().addMenu(node.name.replace("&", "&&")), node.layer, (node.id,))
        self.method, self.trials, self.folds = QComboBox(), QSpinBox(minimum=1, maximum=MOST_TRIALS), QComboBox()
        self.method.addItems(list(_METHODS.values()))
        self.folds.addItems([f"{folds} {fold_words}" if folds else "The validation split" for folds in _FOLDS])
        self.summary, self.refusal = plain_label(role="muted"), plain_label(role="error")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.start = buttons.addButton("Start", QDialogButtonBox.ButtonRole.AcceptRole)
        self.start.setProperty("role", "primary")
        form = QFormLayout()
        widget: QWidget
        for title, widget in (("Method", self.method), ("Trials", self.trials), ("Judge on", self.folds)):
            widget.setAccessibleName(title)
            form.addRow(title, widget)
        column = QVBoxLayout(self)
        for widget in (plain_label("Settings to vary", "heading"), plain_label(_HELP, "muted"), self._list):
            column.addWidget(widget, int(widget is self._list))
        column.addWidget(self.add, 0, Qt.AlignmentFlag.AlignLeft)
        column.addSpacing(8)
        column.addLayout(form)
        for widget in (self.summary, self.refusal, buttons):
            column.addWidget(widget)
        self.method.activated.connect(self._choose_method)
        self.trials.valueChanged.connect(self._choose_trials)
        self.folds.currentIndexChanged.connect(self._judge)
        buttons.accepted.connect(self._start)
        buttons.rejected.connect(self.reject)
        marks.changed.connect(self._show_ranges)
        self._show_ranges()
        self.resize(36 * self.fontMetrics().height(), 26 * self.fontMetrics().height())

    @property
    def wish(self) -> Wish:
        folds = _FOLDS[self.folds.currentIndex()]
        return Wish(self._marks.ranges(self._project), folds, self._chosen_method, self._chosen_trials)

    def _offer(self, menu: QMenu, owner: Configurable, layers: Layers) -> None:
        def fill() -> None:
            for field in owner.fields() if menu.isEmpty() else ():
                if field.kind != "grid":
                    text = suggested(field, getattr(owner, field.name))
                    menu.addAction(field.label, partial(self._marks.mark, layers, field.name, text))

        menu.aboutToShow.connect(fill)

    def _show_ranges(self) -> None:
        ranges = self._marks.ranges(self._project)
        if [chosen.name for chosen in ranges] != list(self.editors) or not self._list.widget():
            rows, self.editors, self._refusals = QWidget(), {}, {}
            grid = QGridLayout(rows)
            grid.setContentsMargins(0, 0, 0, 0)
            for row, chosen in enumerate(ranges):
                for place, widget in enumerate(self._row(chosen)):
                    grid.addWidget(widget, row, place)
            grid.setRowStretch(len(ranges), 1)
            if old := self._list.takeWidget():
                old.deleteLater()  # its button may be the one that was clicked
            self._list.setWidget(rows)
        for chosen in ranges:
            self.editors[chosen.name].show_value(chosen.text)
        self._judge()

    def _row(self, chosen: Range) -> tuple[QWidget, ...]:
        label = QLabel(self.fontMetrics().elidedText(chosen.name, Qt.TextElideMode.ElideMiddle, 220))
        label.setTextFormat(Qt.TextFormat.PlainText)
        editor = self.editors[chosen.name] = RangeEditor(field_of(self._project, chosen), chosen.name)
        editor.entered.connect(partial(self._marks.mark, chosen.layers, chosen.setting))
        editor.refused.connect(partial(self._refuse, chosen.name))
        remove = quiet_button(f"Don't vary {chosen.name}", "close")
        remove.clicked.connect(lambda: self._marks.unmark(chosen.layers, chosen.setting))
        return label, editor, remove

    def _refuse(self, name: str, reason: str) -> None:
        self._refusals[name] = reason and f"{name}: {reason}"
        self._judge()

    def _choose_method(self, place: int) -> None:
        self._chosen_method, self._chosen_trials = get_args(Method)[place], None
        self._judge()

    def _choose_trials(self, number: int) -> None:
        self._chosen_trials = number
        self._judge()

    def _judge(self) -> None:
        wish, refusal, summary = self.wish, next(filter(None, self._refusals.values()), ""), _NO_RANGES
        try:
            method, trials = wish.settle(self._project) if wish.ranges else ("grid", 0)
        except LayerloomError as error:
            refusal, summary = refusal or str(error), ""
        else:
            self.method.setCurrentIndex(get_args(Method).index(method))
            if trials and self._chosen_trials is None:
                self.trials.blockSignals(True)
                self.trials.setValue(trials)
                self.trials.blockSignals(False)
            if trials:
                summary = (
                    f"{counted(trials * max(1, wish.folds), 'run')} on {self._where}. "
                    "The project stays as it is until you adopt a trial."
                )
        self.summary.setText(summary)
        self.refusal.setText(refusal)
        self.refusal.setVisible(bool(refusal))
        self.start.setEnabled(bool(wish.ranges) and not refusal)

    def _start(self) -> None:
        for editor in list(self.editors.values()):
            editor.commit()
        if self.start.isEnabled():
            self.accept()
