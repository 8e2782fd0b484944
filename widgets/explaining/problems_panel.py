"""The list of errors and advice."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from layerloom.core.graph.problems import Problem
from layerloom.core.wording import counted
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.fix_offer import FixOffer
from layerloom.widgets.explaining.labels import IconLabel, mark_of, worded
from layerloom.widgets.explaining.while_shown import WhileShown, pause_for
from layerloom.widgets.inspector.page import Column, tab_through
from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import current_theme

MOST_ROWS = 20
_GO_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class ProblemRow(QWidget):
    """A click, or Enter, goes to the problem's layer or wire."""

    def __init__(self, findings: Findings) -> None:
        super().__init__()
        self._findings = findings
        self.problem = Problem(None, "")
        self.is_current = False
        self._mark = IconLabel(*mark_of(self.problem))
        self.message = plain_label()
        self.offer = FixOffer(findings, self)
        grid = QGridLayout(self)
        grid.setContentsMargins(6, 4, 6, 4)
        grid.setVerticalSpacing(3)
        grid.addWidget(self._mark, 0, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self.message, 0, 1)
        grid.addWidget(self.offer, 1, 1)
        grid.setColumnStretch(1, 1)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_problem(self, problem: Problem) -> None:
        self.problem = problem
        self._mark.show_icon(*mark_of(problem))
        self.message.setText(worded(problem, self._findings.document.analysis.graph))
        self.setAccessibleName(f"{problem.severity.capitalize()}: {self.message.text()}")
        self.setStatusTip("Click to go there." if problem.layer else "")
        self.offer.offer_for(problem)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._go()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _GO_KEYS:
            self._go()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        fill = theme.error_fill if self.problem.is_error else theme.advice_fill
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(QColor(fill if self.is_current else theme.window))
            painter.setPen(QColor(theme.accent if self.hasFocus() else fill if self.is_current else theme.window))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)

    def _go(self) -> None:
        if self.problem in self._findings.problems():
            self._findings.go_to(self.problem)


class ProblemGroup(Column):
    """Rows are reused, so that an edit makes no widgets."""

    def __init__(self, findings: Findings, title: str) -> None:
        super().__init__()
        self._findings, self._title = findings, title
        self._rows: list[ProblemRow] = []
        self.heading, self.rest = plain_label(role="heading"), plain_label(role="muted")
        self.column.setSpacing(2)
        self.add(self.heading, self.rest)

    @property
    def rows(self) -> list[ProblemRow]:
        return [row for row in self._rows if not row.isHidden()]

    def show_problems(self, problems: Sequence[Problem]) -> None:
        shown = problems[:MOST_ROWS]
        while len(self._rows) < len(shown):
            self._rows.append(ProblemRow(self._findings))
            self.column.insertWidget(len(self._rows), self._rows[-1])
        for number, row in enumerate(self._rows):
            row.setVisible(number < len(shown))
            if number < len(shown):
                row.show_problem(shown[number])
            else:
                row.offer.offer_for(None)
        self.heading.setText(self._title.format(f"{len(problems):,}"))
        self.rest.setText(f"And {counted(len(problems) - len(shown), 'more problem')}. F4 goes through them all.")
        self.rest.setVisible(len(problems) > len(shown))
        self.setVisible(bool(problems))


class ProblemsPanel(QScrollArea):
    def __init__(self, findings: Findings) -> None:
        super().__init__()
        self._findings, document = findings, findings.document
        self.errors = ProblemGroup(findings, "Errors ({}): these stop training")
        self.advice = ProblemGroup(findings, "Advice ({}): this doesn't stop training")
        self.all_clear = plain_label(
            "No problems. If an edit breaks the network, this list says why, and offers a fix.", "muted"
        )
        self._content = Column(margin=8)
        self._content.add(self.all_clear, self.errors, self.advice)
        self._content.column.addStretch()
        self.setWidget(self._content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Problems")
        for widget in (self.all_clear, self.errors, self.advice):
            widget.hide()
        changes = document.analysis_changed, document.project_changed
        WhileShown(self._content, self._refresh, *changes, pause=lambda: pause_for(document.analysis))
        WhileShown(self._content, self._mark_current, document.selection_changed, findings.current_changed)

    def _refresh(self) -> None:
        problems = self._findings.problems()
        self.errors.show_problems([problem for problem in problems if problem.is_error])
        self.advice.show_problems([problem for problem in problems if not problem.is_error])
        self.all_clear.setVisible(not problems)
        tab_through(self, self._content)
        self._mark_current()

    def _mark_current(self) -> None:
        rows = self.errors.rows + self.advice.rows
        current = self._findings.current() if rows else None
        for row in rows:
            if row.is_current != (row.problem == current):
                row.is_current = not row.is_current
                row.update()
                if row.is_current and row is not rows[0]:
                    self.ensureWidgetVisible(row, 0, 4)
