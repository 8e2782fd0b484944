"""What data is loaded, and the ways to change it."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QProgressBar, QPushButton

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.readers.samples import SAMPLES
from layerloom.core.settings import Configurable, Setting
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.form import SettingsForm
from layerloom.widgets.inspector.page import Column, Notices
from layerloom.widgets.text import count, plain_label, plain_tip
from layerloom.widgets.theme import icon

NO_DATA = "No data yet. Choose a .npz file or a folder of IDX files, or try a sample."
_MOST_CLASSES = 10
_MOST_PROBLEMS = 5


@dataclass(frozen=True)
class _Split(Configurable):
    validation: Annotated[
        float,
        Setting(
            "The share of the training samples that is held back, to show how the network does on unseen data.",
            minimum=0,
            below=1,
            label="Validation share",
        ),
    ] = 0.1


class DataPanel(Column):
    """It asks for data by its signals. Whoever loads the data reports back through `show_state`."""

    file_wanted = Signal()
    folder_wanted = Signal()
    sample_wanted = Signal(str)
    fit_wanted = Signal()

    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self._loading = self._failure = ""
        self.source = plain_label()
        self.summary = plain_label(role="muted")
        self.busy = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self.busy.setFixedHeight(6)
        self.problems = Notices()
        self.file_button = _button("File…", "Load a .npz file, or an IDX file with its companions.")
        self.folder_button = _button("Folder…", "Load a folder that holds a data set, such as MNIST's four IDX files.")
        self.sample_button = _button("Sample", "Load one of the data sets that come with Layerloom.")
        self.samples = self._list_samples()
        self.fit_button = _button(
            "Fit the network to the data", "Set the input's shape, the last layer's size and the loss to suit the data."
        )
        self.fit_button.setIcon(icon("mdi6.auto-fix"))
        self.split = SettingsForm(_Split())
        buttons = QHBoxLayout()
        for button in (self.file_button, self.folder_button, self.sample_button):
            buttons.addWidget(button)
        self.file_button.clicked.connect(self.file_wanted)
        self.folder_button.clicked.connect(self.folder_wanted)
        self.add_heading("Data")
        self.add(self.source, self.busy, self.summary, self.problems)
        self.column.addLayout(buttons)
        self.add(self.fit_button, self.split)
        self.fit_button.clicked.connect(self.fit_wanted)
        self.split.changed.connect(self._change_split)
        self.refresh()

    def show_state(self, loading: str, failure: str) -> None:
        """`loading` is the source being read, and `failure` why the project's data can't be. Each may be blank."""
        self._loading, self._failure = loading, failure
        self.refresh()

    def refresh(self) -> None:
        recipe, dataset = self._document.project.data, self._document.dataset
        if self._loading:
            self.source.setText(f"Loading {source_name(self._loading)}…")
        else:
            self.source.setText(source_name(recipe.source) if recipe else NO_DATA)
        self.source.setToolTip(plain_tip(recipe.source) if recipe else "")
        self.busy.setVisible(bool(self._loading))
        self.summary.setText(_describe(dataset) if dataset else "")
        self.summary.setToolTip(plain_tip(", ".join((dataset and dataset.schema.classes) or ())[:2000]))
        self.summary.setVisible(dataset is not None)
        self.problems.show_notices([(self._failure, "error")] if self._failure else _notices(dataset))
        self.fit_button.setEnabled(dataset is not None and bool(self._document.project.graph.nodes))
        self.split.setEnabled(recipe is not None)
        self.split.show_settings(_Split(recipe.validation) if recipe else _Split())

    def _list_samples(self) -> dict[str, QAction]:
        menu = QMenu(self, toolTipsVisible=True)
        actions = {source: menu.addAction(sample.title) for source, sample in SAMPLES.items()}
        for source, action in actions.items():
            action.setData(source)
            action.setToolTip(plain_tip(SAMPLES[source].description))
            action.setStatusTip(SAMPLES[source].description)
        menu.triggered.connect(self._ask_for_sample)
        self.sample_button.setMenu(menu)
        return actions

    def _ask_for_sample(self, action: QAction) -> None:
        self.sample_wanted.emit(action.data())

    def _change_split(self, split: _Split, label: str) -> None:
        project = self._document.project
        if project.data:
            self._document.edit(replace(project, data=replace(project.data, validation=split.validation)), label)


def source_name(source: str) -> str:
    if source in SAMPLES:
        return f"Sample: {SAMPLES[source].title}"
    return PurePath(source).name or source


def _button(text: str, tip: str) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(plain_tip(tip))
    return button


def _size(shape: Shape) -> str:
    return count(shape[0], "number") if len(shape) == 1 else format_shape(shape)


def _describe(dataset: Dataset) -> str:
    splits = {"train": dataset.train, "validation": dataset.validation, "test": dataset.test}
    sample = SAMPLES.get(dataset.recipe.source) if dataset.recipe else None
    lines = [sample.description] if sample else []
    lines.append(", ".join(f"{len(split):,} {use}" for use, split in splits.items() if split))
    lines.append("Each sample is " + " and ".join(_size(part.shape) for part in dataset.schema.inputs))
    if not dataset.schema.targets:
        lines.append("It has no labels, so an output must aim at the input")
    for target in dataset.schema.targets:
        if target.classes:
            names = ", ".join(target.classes[:_MOST_CLASSES]) + (", …" if len(target.classes) > _MOST_CLASSES else "")
            lines.append(f"{len(target.classes):,} classes: {names}")
        else:
            lines.append(f"Each target is {_size(target.shape)}")
    return "\n".join(lines)


def _notices(dataset: Dataset | None) -> list[tuple[str, str]]:
    problems = dataset.problems if dataset else ()
    lines = [f"{source_name(problem.where)}: {problem.message}" for problem in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"And {count(len(problems) - _MOST_PROBLEMS, 'more problem')}.")
    return [(line, "advice") for line in lines]
