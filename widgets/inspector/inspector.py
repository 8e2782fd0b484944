"""The inspector: the selected layers or, with none, the data and the training settings."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QScrollArea

from layerloom.core.training.settings import TrainingSettings
from layerloom.widgets.buttons import tool_button
from layerloom.widgets.editable import Editable
from layerloom.widgets.explaining.findings import Findings
from layerloom.widgets.explaining.while_shown import WhileShown
from layerloom.widgets.inspector.data_panel import DataPanel
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.inspector.folds import Section
from layerloom.widgets.inspector.form import SettingsForm
from layerloom.widgets.inspector.layer_page import LayerPage
from layerloom.widgets.inspector.page import Column, tab_through
from layerloom.widgets.inspector.several_page import SeveralPage
from layerloom.widgets.sweeps.marks import RangeMarks
from layerloom.widgets.text import plain_label

_TRAINING_HEADINGS = {
    "epochs": "Training",
    "schedule": "Rate over time",
    "weight_decay": "Against overfitting",
    "flip": "Augmentation",
    "precision": "Running",
}
_FOLDED_AT_FIRST = ("Rate over time", "Against overfitting", "Augmentation", "Running", "Weights")


class Inspector(QScrollArea):
    """`left` says that Escape was pressed with nothing to cancel."""

    delete_wanted = Signal()
    reset_wanted = Signal()
    left = Signal()

    def __init__(self, document: Editable, findings: Findings | None = None) -> None:
        super().__init__()
        self._document, self._findings = document, findings or Findings(document, self)
        self._folded = set(_FOLDED_AT_FIRST)
        self._page: LayerPage | SeveralPage | None = None
        self._layer_pages: dict[type, LayerPage] = {}
        self._subject: list[tuple[str, type]] = []
        self.back_button = tool_button("Data and training", "Show the data and the training settings", "chevron-left")
        self.back_button.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.explain_button = tool_button(
            "Explain", "Show what each setting does, and what it takes", "help-circle-outline"
        )
        self.explain_button.setCheckable(True)
        self.data = DataPanel(document)
        self.data_section = Section("Data", self._folded)
        self.data_section.body.add(self.data)
        self.training = SettingsForm(document.project.training, _TRAINING_HEADINGS, self._folded)
        self.marks = RangeMarks(document, self)
        self.training.offer_ranges(self.marks)
        self.project_page = Column()
        self.project_page.add(self.data_section, self.training)
        self._hint = plain_label("Click a layer to edit it.", "muted")
        self._pages = Column(margin=10)
        self._pages.column.setContentsMargins(10, 2, 10, 10)
        top = QHBoxLayout()
        top.setSpacing(0)
        top.addWidget(self.back_button)
        top.addWidget(self._hint, 1000)
        top.addStretch(1)
        top.addWidget(self.explain_button)
        self._pages.column.addLayout(top)
        self._pages.add(self.project_page)
        self._pages.column.addStretch()
        self.setWidget(self._pages)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Inspector")

        self.back_button.clicked.connect(self._deselect)
        self.explain_button.toggled.connect(self._explain)
        self.training.changed.connect(self._change_training)
        document.replaced.connect(self._abandon_typing)
        self._showing = WhileShown(
            self._pages,
            self._refresh,
            document.project_changed,
            document.analysis_changed,
            document.selection_changed,
            document.weights_changed,
            self._findings.fields_found,
        )

    @property
    def layer_page(self) -> LayerPage | None:
        return self._page if isinstance(self._page, LayerPage) else None

    @property
    def several_page(self) -> SeveralPage | None:
        return self._page if isinstance(self._page, SeveralPage) else None

    def focus_settings(self) -> None:
        """Puts the keyboard in the first setting of the selection, or of training."""
        self._showing.catch_up()
        page = self.layer_page
        editor = (self._page.form if self._page else self.training).first_editor() or (page and page.name)
        target = editor or self.back_button
        target.setFocus(Qt.FocusReason.TabFocusReason)
        if isinstance(target, QLineEdit):
            target.selectAll()
        self.ensureWidgetVisible(target)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        graph = self._document.project.graph
        subject: list[tuple[str, type]] = [(key, type(graph.node(key).layer)) for key in self._document.selection]
        self.back_button.setVisible(bool(subject))
        self._hint.setVisible(not subject)
        self.project_page.setVisible(not subject)
        if subject != self._subject:
            self._subject = subject
            self._turn_page()
        elif self._page:
            self._page.refresh()
        if not subject:
            self.data.refresh()
            self.training.show_settings(self._document.project.training)

    def _turn_page(self) -> None:
        old, self._page = self._page, None
        if old:
            old.hide()  # first, so that a field which loses the focus enters nothing
        if isinstance(old, SeveralPage):
            old.deleteLater()
        if not self._subject:
            return
        self._page = page = self._page_for(*self._subject[0]) if len(self._subject) == 1 else self._page_for_several()
        page.explain(self.explain_button.isChecked())
        page.show()
        self._order_tabs()
        self.verticalScrollBar().setValue(0)

    def _page_for(self, layer_id: str, kind: type) -> LayerPage:
        if kind not in self._layer_pages:
            page = self._layer_pages[kind] = LayerPage(self._findings, layer_id, self._folded)
            page.form.offer_ranges(self.marks, lambda: (page.layer_id,))
            page.reset_wanted.connect(self.reset_wanted)
            page.problems.grew.connect(self._order_tabs)
            self._adopt(page)
        self._layer_pages[kind].serve(layer_id)
        return self._layer_pages[kind]

    def _page_for_several(self) -> SeveralPage:
        page = SeveralPage(self._document, self._folded, self.marks)
        page.rebuilt.connect(self._order_tabs)
        self._adopt(page)
        return page

    def _adopt(self, page: LayerPage | SeveralPage) -> None:
        page.delete_wanted.connect(self.delete_wanted)
        self._pages.column.insertWidget(1, page)

    def _order_tabs(self) -> None:
        if self._page:
            tab_through(self.explain_button, self._page)

    def _abandon_typing(self) -> None:
        for editor in self.findChildren(TextEditor):
            editor.abandon()

    def _explain(self, shown: bool) -> None:
        for form in (self.data.split, self.training):
            form.explain(shown)
        if self._page:
            self._page.explain(shown)

    def _deselect(self) -> None:
        self._document.select(())

    def _change_training(self, training: TrainingSettings, label: str) -> None:
        self._document.edit(replace(self._document.project, training=training), label)
