"""The inspector: the selected layer or, with none, the data and the training settings."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QToolButton

from layerloom.core.training.settings import TrainingSettings
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.data_panel import DataPanel
from layerloom.widgets.inspector.editors import TextEditor
from layerloom.widgets.inspector.form import SettingsForm
from layerloom.widgets.inspector.layer_page import LayerPage
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import count, plain_label
from layerloom.widgets.theme import icon

_TRAINING_HEADINGS = {
    "epochs": "Training",
    "schedule": "Rate over time",
    "weight_decay": "Restraint",
    "flip": "Augmentation",
    "precision": "Running",
}


class Inspector(QScrollArea):
    delete_wanted = Signal()
    reset_wanted = Signal()

    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self.layer_page: LayerPage | None = None
        self.back_button = QToolButton()
        self.back_button.setText("Data and training")
        self.back_button.setIcon(icon("mdi6.chevron-left"))
        self.back_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.back_button.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.explain_button = QToolButton()
        self.explain_button.setCheckable(True)
        self.explain_button.setText("Explain")
        self.explain_button.setIcon(icon("mdi6.help-circle-outline"))
        self.explain_button.setToolTip("Show what each setting does, and what it takes")
        self.explain_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.several = plain_label(role="muted")
        self.data = DataPanel(document)
        self.training = SettingsForm(document.project.training, _TRAINING_HEADINGS)
        self.project_page = Column()
        self.project_page.add(self.data)
        self.project_page.add(self.training, plain_label("Click a layer to change its settings.", "muted"))
        self._pages = Column(margin=10)
        top = QHBoxLayout()
        top.setSpacing(0)
        top.addWidget(self.back_button)
        top.addStretch()
        top.addWidget(self.explain_button)
        self._pages.column.addLayout(top)
        self._pages.add(self.several, self.project_page)
        self._pages.column.addStretch()
        self.setWidget(self._pages)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Inspector")

        self.back_button.clicked.connect(self._deselect)
        self.explain_button.toggled.connect(self._explain)
        self.training.changed.connect(self._change_training)
        document.replaced.connect(self._abandon_typing)
        for signal in (document.project_changed, document.analysis_changed, document.selection_changed):
            signal.connect(self._refresh)
        self._refresh()

    def start_renaming(self) -> None:
        if self.layer_page:
            self.layer_page.name.setFocus()
            self.layer_page.name.selectAll()

    def _refresh(self) -> None:
        selection = self._document.selection
        self._show_layer(selection[0] if len(selection) == 1 else None)
        self.back_button.setVisible(bool(selection))
        self.several.setVisible(len(selection) > 1)
        self.several.setText(
            f"{count(len(selection), 'layer')} are selected. Drag one to move them all, or press Delete. "
            "Click one to see its settings."
        )
        self.project_page.setVisible(not selection)
        self.data.refresh()
        self.training.show_settings(self._document.project.training)

    def _show_layer(self, layer_id: str | None) -> None:
        page = self.layer_page
        wanted = layer_id and (layer_id, type(self._document.project.graph.node(layer_id).layer))
        if page and (page.layer_id, page.layer_class) == wanted:
            page.refresh()
            return
        self.layer_page = None
        if page:
            page.hide()
            page.deleteLater()
        if layer_id:
            self.layer_page = LayerPage(self._document, layer_id)
            self.layer_page.delete_wanted.connect(self.delete_wanted)
            self.layer_page.reset_wanted.connect(self.reset_wanted)
            self.layer_page.form.explain(self.explain_button.isChecked())
            self._pages.column.insertWidget(1, self.layer_page)

    def _abandon_typing(self) -> None:
        for editor in self.project_page.findChildren(TextEditor):
            editor.abandon()

    def _explain(self, shown: bool) -> None:
        for form in (self.data.split, self.training, *([self.layer_page.form] if self.layer_page else [])):
            form.explain(shown)

    def _deselect(self) -> None:
        self._document.select(())

    def _change_training(self, training: TrainingSettings, label: str) -> None:
        self._document.edit(replace(self._document.project, training=training), label)
