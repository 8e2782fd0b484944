"""Choosing the pictures and the weights that a pretrained project starts from."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from layerloom.app.window.data.attempt import Attempt
from layerloom.app.window.data.keeper import DataKeeper
from layerloom.app.window.dialogs import Dialogs
from layerloom.app.window.working_dialog import WorkingDialog
from layerloom.core.data.dataset import Dataset
from layerloom.core.drawing.placement import placed
from layerloom.core.model import Model
from layerloom.core.transfer.fetching import REPOSITORY, RESNET18, weights_address, weights_path
from layerloom.core.transfer.pretrained import (
    CLASSIFIER,
    fitting_size,
    objection_to,
    pretrained_templates,
    start_pretrained,
)
from layerloom.core.wording import counted, quote_some
from layerloom.widgets.data.controls import Picker, button
from layerloom.widgets.data.state import recipe_name
from layerloom.widgets.text import plain_label

_WHY = (
    "ResNet-18 has learned from a million photographs what edges, textures and shapes look like. It stays frozen, and "
    "only a new head learns from your pictures. That needs far fewer of them, and far less time."
)
_INVITATION = "Choose a folder with a subfolder for each class, or a folder and then its spreadsheet."


class PretrainedDialog(WorkingDialog):
    """Once it is accepted, `started` is the new project, with its data."""

    def __init__(self, data: Dataset | None, keeper: DataKeeper, dialogs: Dialogs, parent: QWidget) -> None:
        super().__init__("Start from pretrained ResNet-18", "Start", parent)
        self._keeper, self._dialogs, self._data = keeper, dialogs, data
        self._file: Path | None = None
        self._last = Attempt(data.recipe if data else None)
        self.started: tuple[Model, Dataset | None] | None = None
        self.pictures, self.weights, self.plan = plain_label(), plain_label(), plain_label(role="muted")
        self.folder_button = button(
            "Folder…", "A folder with a subfolder of pictures for each class.", "folder-open-outline"
        )
        self.table_button = button("File…", "A spreadsheet of file names and labels, or arrays.", "file-table-outline")
        self.file_button = button("", "A .safetensors or .npz file of ResNet-18, named as in torchvision or timm.")
        self.network, self._network_title = Picker("Network"), QLabel("Network")
        self._lay_out()
        self.folder_button.clicked.connect(self._choose_folder)
        self.table_button.clicked.connect(self._choose_table)
        self.file_button.clicked.connect(self._choose_weights)
        self.go_button.clicked.connect(self._start)
        self.show_failure("")
        self._take(data)
        self.refresh()

    def read(self, paths: list[Path]) -> None:
        """A sheet joins the folder that came last, or a folder the sheet, as on the Data page."""
        self._last = attempt = Attempt(None, paths=paths, last=self._last.recipe)
        self.work("Reading the pictures", attempt.read, self._take)

    def refresh(self) -> None:
        data, idle = self._data, not self.progress.is_working
        for control in (self.folder_button, self.table_button, self.file_button, self.network):
            control.setEnabled(idle)
        is_suited = self.network.count() > 0
        self.go_button.setEnabled(idle and is_suited)
        (self.go_button if is_suited else self.folder_button).setDefault(True)
        (self.go_button if is_suited else self.folder_button).setFocus()
        for widget in (self.network, self._network_title):
            widget.setVisible(self.network.count() > 1)
        self.pictures.setText(_describe(data) if data else _INVITATION)
        self.plan.setText(_plan(data) if data and is_suited else "")
        must_fetch = self._file is None and not weights_path().is_file()
        self.go_button.setText("Download and start" if must_fetch else "Start")
        self.file_button.setText("Use the published ones" if self._file else "Use a local file…")
        fetching = f"{RESNET18.megabytes} MB will be downloaded from {urlsplit(weights_address()).hostname}, once."
        where = fetching if must_fetch else "They are on this computer already."
        self.weights.setText(self._file.name if self._file else f"{REPOSITORY} (Apache 2.0 licence). {where}")

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(12)
        grid.setColumnStretch(1, 1)
        for row, title in enumerate((QLabel("Pictures"), self._network_title, QLabel("Weights"))):
            title.setProperty("role", "heading")
            grid.addWidget(title, row, 0)
        grid.addWidget(self.pictures, 0, 1)
        grid.addWidget(self.folder_button, 0, 2)
        grid.addWidget(self.table_button, 0, 3)
        grid.addWidget(self.network, 1, 1)
        grid.addWidget(self.weights, 2, 1)
        grid.addWidget(self.file_button, 2, 2, 1, 2)
        self.column.setSpacing(10)
        self.column.addWidget(plain_label(_WHY, "explanation"))
        self.column.addLayout(grid)
        for widget in (self.plan, self.failure):
            self.column.addWidget(widget)
        self.column.addStretch()
        for part in (self.progress, self.buttons):
            self.column.addWidget(part)
        self.resize(680, 280)

    def _choose_folder(self) -> None:
        if path := self._keeper.pick_folder("Choose a folder of pictures"):
            self.read([path])

    def _choose_table(self) -> None:
        if path := self._keeper.pick_file():
            self.read([path])

    def _choose_weights(self) -> None:
        title, kinds = "Choose the weights of ResNet-18", "Weights (*.safetensors *.npz)"
        self._file = None if self._file else self._dialogs.choose_file(title, kinds)
        self.refresh()

    def _take(self, data: Dataset | None) -> None:
        self._data, names = data, pretrained_templates(data.schema) if data else []
        self.network.offer({name: name for name in names}, next(iter(names), None))
        if data and not names:
            self.show_failure(f"ResNet-18 {_lack(data)}")

    def _start(self) -> None:
        self.work("Starting", partial(_made, self._data, self.network.value, self._file), self._finish)

    def _finish(self, started: tuple[Model, Dataset | None]) -> None:
        self.started = started
        self.accept()


def _made(data: Dataset | None, template: str, file: Path | None) -> tuple[Model, Dataset | None]:
    model, data = start_pretrained(data, template, file)
    return replace(model, project=placed(model.project)), data


def _lack(data: Dataset) -> str | None:
    if data.table is not None and not data.schema.inputs[0].media:
        return "needs pictures. If this spreadsheet names some, choose their folder too."
    if not data.schema.targets:
        return "needs labels. Sort the pictures into a subfolder for each class, or choose a spreadsheet of them."
    return objection_to(data.schema, CLASSIFIER)


def _describe(data: Dataset) -> str:
    samples = counted(sum(map(len, data.splits.values())), "sample")
    return f"{recipe_name(data.recipe)}: {samples}." if data.recipe else f"{samples}."


def _plan(data: Dataset) -> str:
    (height, width), source, classes = fitting_size(data), data.schema.inputs[0], data.schema.classes
    column = data.schema.table and data.schema.table.target
    learns = quote_some(classes, 5) if classes else "to predict your numbers"
    learns += f" (the column “{column}”)" if column else ""
    channels = source.shape[0]
    kind = "grey pictures" if channels == 1 else f"{channels} channels"
    adapted = "" if channels == 3 else f" The first convolution is adapted to {kind}."
    group = data.schema.table and data.schema.table.group
    grouped = f" Each “{group}” stays in one split." if group else ""
    return f"The new head will learn {learns}, from pictures of {height}×{width}.{grouped}{adapted}"
