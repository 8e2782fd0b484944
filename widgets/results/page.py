"""The Results page: a view of all the samples, a list of some of them, and the evidence for one."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from layerloom.core.formats.project.project_file import SUFFIX
from layerloom.core.results.network import Question
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.results.boxes.panes import BoxPanes
from layerloom.widgets.results.evidence_panes import AnswerPane, EvidencePane, answer_names
from layerloom.widgets.results.judged import Judged
from layerloom.widgets.results.overview import Overview
from layerloom.widgets.results.pane import Chooser, Pane
from layerloom.widgets.results.plots import ProjectionPane
from layerloom.widgets.results.predict_bar import PredictBar
from layerloom.widgets.results.try_pane import DIGITS_TIP, TryPane
from layerloom.widgets.results.wording import tab_titles
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

OVERVIEW, FIGURES, PROJECTION, TRY_IT = range(4)


class ResultsPage(QWidget):
    """`picked` carries a split and a sample's place in it, and `dropped` a list of paths."""

    picked = Signal(object, int)
    dropped = Signal(object)
    save_wanted = Signal(object)
    wishes_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.judged: Judged | None = None
        self.overview = overview = Overview()
        self.matrix, self.errors, self.figures = overview.matrix, overview.errors, overview.figures
        self.samples, self.headline, self.verdict = overview.samples, overview.headline, overview.verdict
        self.projection, self.trying = ProjectionPane(), TryPane()
        self.answer, self.evidence, self.boxes = AnswerPane(), EvidencePane(), BoxPanes()
        self.busy = QLabel()
        self.busy.setProperty("role", "muted")
        overview.line.setContentsMargins(10, 0, 10, 0)
        overview.line.addWidget(self.busy)
        self._has_classes, self.finds_boxes = True, False
        self._left, self._middle, self._body = QStackedWidget(), QStackedWidget(), QStackedWidget()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.setSpacing(3)
        column.addLayout(self._make_controls())
        column.addLayout(overview.line)
        self.warnings = Notices()
        column.addWidget(self.warnings)
        column.addWidget(self._body, 1)
        self._body.addWidget(self._make_panes())
        self._body.addWidget(self._make_obstacle())
        self._body.addWidget(self.boxes)
        self.setAcceptDrops(True)
        self._connect()
        self._show_tab()

    @property
    def is_trying(self) -> bool:
        return self.tabs.currentIndex() == TRY_IT

    def minimumSizeHint(self) -> QSize:
        return QSize(640, 240)

    def show_obstacle(self, text: str) -> None:
        """Why there is no network to judge or to try."""
        self.show_notice("")
        self.obstacle.setText(text)
        self.finds_boxes = False
        self.predict_bar.offer(finds_boxes=False)
        self.warnings.show_notices([])
        self._body.setCurrentIndex(1)

    def show_question(self, question: Question) -> None:
        self._has_classes = bool(question.classes)
        boxes, self.finds_boxes = question.boxes, question.boxes is not None
        for tab, title in enumerate(tab_titles(question)):
            if title != self.tabs.tabText(tab):
                self.tabs.setTabText(tab, title)
        self.predict_bar.offer(finds_boxes=self.finds_boxes)
        values = [] if question.classes or boxes else answer_names(question)
        self.errors.value.offer((name, place) for place, name in enumerate(values))
        self.errors.value.setVisible(len(values) > 1)
        self.obstacle.clear()
        self._body.setCurrentIndex(2 if boxes else 0)
        self._show_tab()

    def show_notice(self, text: str) -> None:
        """Why there are no results."""
        self.judged = None
        self.overview.show_notice(text)
        self.projection.show_notice(text)
        self.boxes.show_notice(text)

    def show_judged(self, judged: Judged, where: str) -> None:
        self.judged = judged
        self.overview.show_judged(judged, where)

    def mark(self, sample: int | None) -> None:
        for view in (self.samples, self.projection.plot, *self.errors.plots):
            view.mark(sample)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_samples_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _samples_in(event.mimeData()):
            event.accept()
            self.dropped.emit(paths)

    def _make_controls(self) -> QHBoxLayout:
        self.tabs = QTabBar()
        self.tabs.setExpanding(False)
        self.tabs.setAccessibleName("Views of the results")
        for title in ("Confusion matrix", "Precision and recall", "Projection", "Try it"):
            self.tabs.addTab(title)
        self.split = Chooser("Samples to judge on", letters=16)
        self.output = Chooser("Output to judge")
        self.layer = Chooser("Layer to look inside", "The layer that the views below look inside.", 14)
        self.output.hide()
        self.predict_bar = PredictBar()
        row = QHBoxLayout()
        row.setContentsMargins(0, 0, 8, 0)
        row.addWidget(self.tabs)
        row.addStretch(1)
        for widget in (self.output, self.split, self.layer, self.predict_bar):
            row.addWidget(widget)
        return row

    def _make_panes(self) -> QSplitter:
        for pane in (self.matrix, self.errors, self.figures, self.projection, self.trying):
            self._left.addWidget(pane)
        self._middle.addWidget(self.samples)
        self._middle.addWidget(self.answer)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=2)
        for widget in (self._left, self._middle, self.evidence):
            splitter.addWidget(widget)
        splitter.setSizes([4000, 3350, 2650])
        return splitter

    def _make_obstacle(self) -> QWidget:
        self.obstacle = plain_label(role="muted")
        self.obstacle.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.digits = QPushButton(icon("mdi6.numeric"), "Or train a digit reader, and draw for it")
        self.digits.setToolTip(plain_tip(DIGITS_TIP))
        holder = Column(24)
        holder.column.addStretch(1)
        holder.add(self.obstacle)
        holder.column.addWidget(self.digits, 0, Qt.AlignmentFlag.AlignCenter)
        holder.column.addStretch(1)
        return holder

    def _connect(self) -> None:
        for pane in self.findChildren(Pane):
            pane.save_wanted.connect(self.save_wanted)
        for picked in (self.samples.picked, self.errors.picked, self.projection.plot.picked):
            picked.connect(self._pick)
        self.tabs.currentChanged.connect(self._show_tab)
        self.tabs.currentChanged.connect(self.wishes_changed)
        self.boxes.wishes_changed.connect(self.wishes_changed)
        evidence = self.evidence
        for each in (
            self.split,
            self.output,
            self.errors.value,
            self.projection.layer,
            evidence.method,
            evidence.explained,
        ):
            each.chosen.connect(self.wishes_changed)

    def _show_tab(self) -> None:
        panes = (self.matrix if self._has_classes else self.errors, self.figures, self.projection, self.trying)
        self._left.setCurrentWidget(panes[self.tabs.currentIndex()])
        self._middle.setCurrentWidget(self.answer if self.is_trying else self.samples)
        self.boxes.show_tab(self.tabs.currentIndex())

    def _pick(self, sample: int) -> None:
        if self.judged:
            self.picked.emit(self.judged.split, sample)


def _samples_in(data: QMimeData) -> list[Path]:
    """A project is left for the window to open."""
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    return [] if any(path.suffix.lower() == SUFFIX for path in paths) else paths
