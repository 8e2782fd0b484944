"""The settings that the user has marked as ranges. They are no part of the project, which a sweep leaves alone."""

from collections.abc import Iterable
from typing import TypeAlias

from PySide6.QtCore import QObject, Signal

from layerloom.core.project import Project
from layerloom.core.sweeps.ranges import Range, make_range

Layers: TypeAlias = tuple[str, ...]  # their ids, or none for training


class RangeMarks(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._texts: dict[tuple[Layers, str], str] = {}

    def text(self, layers: Layers, setting: str) -> str | None:
        """Also if these layers share the range with others."""
        return next((self._texts[key] for key in self._touching(layers, setting) if set(layers) <= set(key[0])), None)

    def mark(self, layers: Layers, setting: str, text: str) -> None:
        """A range that covers these layers gets the text. Any that covers only some of them gives way."""
        touching = self._touching(layers, setting)
        own = next((key for key in touching if set(layers) <= set(key[0])), (layers, setting))
        self._texts = {key: each for key, each in self._texts.items() if key == own or key not in touching} | {
            own: text
        }
        self.changed.emit()

    def unmark(self, layers: Layers, setting: str) -> None:
        for key in self._touching(layers, setting):
            del self._texts[key]
        self.changed.emit()

    def reset(self, ranges: Iterable[Range] = ()) -> None:
        self._texts = {(chosen.layers, chosen.setting): chosen.text for chosen in ranges}
        self.changed.emit()

    def ranges(self, project: Project) -> list[Range]:
        """A deleted layer's mark waits, in case undo brings the layer back."""
        found = []
        for (layers, setting), text in self._texts.items():
            there = [
                key for key in layers if key in project.graph and setting in project.graph.node(key).layer.settings()
            ]
            if there or not layers:
                found.append(make_range(project, setting, text, there))
        return found

    def _touching(self, layers: Layers, setting: str) -> list[tuple[Layers, str]]:
        return [key for key in self._texts if key[1] == setting and (key[0] == layers or set(key[0]) & set(layers))]
