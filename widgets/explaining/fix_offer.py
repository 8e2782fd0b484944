"""A problem's best fix as a button, with the others in a menu beside it."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QSizePolicy, QToolButton, QWidget

from layerloom.core.graph.fixes import Fix
from layerloom.core.graph.problems import Problem
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.labels import ICON_SIDE, FittedLabel, IconLabel
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

_PADDING = 7


class WrappingButton(QPushButton):
    """Its words wrap where there is no room for them on one line. One that can't grow taller cuts them short."""

    def __init__(self, *, grows: bool) -> None:
        super().__init__()
        self.words = plain_label() if grows else FittedLabel()
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(_PADDING, 2, _PADDING, 2)
        self._row.setSpacing(_PADDING)
        self._row.addWidget(IconLabel("mdi6.auto-fix", "accent"))
        self._row.addWidget(self.words, 1)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)

    def show_words(self, text: str) -> None:
        if isinstance(self.words, FittedLabel):
            self.words.show_text(text)
        else:
            self.words.setText(text)
        self.setAccessibleName(text)
        self.setToolTip(plain_tip(text))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        metrics = self.words.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.accessibleName()) + ICON_SIDE + 4 * _PADDING, metrics.height() + 8)

    def minimumSizeHint(self) -> QSize:
        return QSize(6 * ICON_SIDE, self.sizeHint().height())


class FixOffer(QWidget):
    """Hidden while there is no fix."""

    def __init__(self, findings: Findings, parent: QWidget, *, grows: bool = True) -> None:
        super().__init__(parent)
        self._findings = findings
        self._problem: Problem | None = None
        self.fixes: tuple[Fix, ...] = ()
        self.button = WrappingButton(grows=grows)
        self.more = QToolButton()
        self.more.setIcon(icon("mdi6.dots-horizontal"))
        self.more.setToolTip("Other fixes")
        self.more.setAccessibleName("Other fixes")
        self.more.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.menu = QMenu(self)
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(2)
        self.row.addWidget(self.button, 1000)
        self.row.addWidget(self.more)
        self.row.addStretch(1)
        self.button.clicked.connect(self._take_first)
        self.more.clicked.connect(self._list_others)
        self.menu.triggered.connect(self._take)
        findings.fixes_found.connect(self._take_news)
        self.hide()

    def offer_for(self, problem: Problem | None) -> None:
        self._problem = problem
        self._show(self._findings.fixes(problem) if problem else ())

    def _take_news(self) -> None:
        # A problem of an earlier analysis may linger in a panel that is out of sight.
        if self._problem and not self.fixes and self._problem in self._findings.document.analysis.problems:
            self._show(self._findings.fixes(self._problem))

    def _show(self, fixes: tuple[Fix, ...] | None) -> None:
        self.fixes = fixes or ()
        if fixes:
            self.button.show_words(fixes[0].title)
            self.more.setVisible(len(fixes) > 1)
        self.setVisible(bool(fixes))

    def _list_others(self) -> None:
        self.menu.clear()
        for number, fix in enumerate(self.fixes[1:], 1):
            self.menu.addAction(fix.title.replace("&", "&&")).setData(number)
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _take_first(self) -> None:
        for fix in self.fixes[:1]:
            self._findings.apply(fix)

    def _take(self, action: QAction) -> None:
        if action.data() < len(self.fixes):
            self._findings.apply(self.fixes[action.data()])
