"""What the editing widgets need of the open document."""

from collections.abc import Iterable
from typing import Protocol

from PySide6.QtCore import SignalInstance

from layerloom.core.arrays import Weights
from layerloom.core.data.dataset import Dataset
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Project


class Editable(Protocol):
    analysis: Analysis
    dataset: Dataset | None
    selection: tuple[str, ...]
    weights: Weights

    @property
    def project(self) -> Project: ...
    @property
    def project_changed(self) -> SignalInstance: ...
    @property
    def analysis_changed(self) -> SignalInstance: ...
    @property
    def selection_changed(self) -> SignalInstance: ...
    @property
    def weights_changed(self) -> SignalInstance: ...
    @property
    def replaced(self) -> SignalInstance: ...
    def edit(self, project: Project, label: str) -> None: ...
    def select(self, layers: Iterable[str]) -> None: ...
