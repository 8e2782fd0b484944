"""The settings that the user has marked as ranges. They are part of the project, so they are saved and undone."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from PySide6.QtCore import QObject, Signal

from layerloom.core.project import Mark, Project
from layerloom.core.sweeps.ranges import Range, make_range
from layerloom.widgets.editable import Editable

Layers: TypeAlias = tuple[str, ...]  # their ids, or none for training


class RangeMarks(QObject):
    changed = Signal()

    def __init__(self, document: Editable, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._document, self._marks = document, document.project.marks
        document.project_changed.connect(self._follow)

    def text(self, layers: Layers, setting: str) -> str | None:
        """Also if these layers share the range with others."""
        return mark.text if (mark := self._covering(layers, setting)) else None

    def mark(self, layers: Layers, setting: str, text: str) -> None:
        """A range that covers these layers gets the text. Any that covers only some of them gives way."""
        if old := self._covering(layers, setting):
            self._edit((replace(old, text=text) if each is old else each for each in self._marks), "change a range")
        else:
            self._edit((*self._others(layers, setting), Mark(layers, setting, text)), "mark a range")

    def unmark(self, layers: Layers, setting: str) -> None:
        self._edit(self._others(layers, setting), "remove a range")

    def ranges(self, project: Project) -> list[Range]:
        """Without the marks of layers that have been deleted."""
        found = []
        for mark in self._marks:
            nodes = [project.graph.node(key) for key in mark.layers if key in project.graph]
            there = [node.id for node in nodes if mark.setting in node.layer.settings()]
            if there or (not mark.layers and mark.setting in project.training.settings()):
                found.append(make_range(project, mark.setting, mark.text, there))
        return found

    def _covering(self, layers: Layers, setting: str) -> Mark | None:
        touching = (mark for mark in self._marks if _touches(mark, layers, setting))
        return next((mark for mark in touching if set(layers) <= set(mark.layers)), None)

    def _others(self, layers: Layers, setting: str) -> list[Mark]:
        return [mark for mark in self._marks if not _touches(mark, layers, setting)]

    def _edit(self, marks: Iterable[Mark], label: str) -> None:
        self._document.edit(replace(self._document.project, marks=tuple(marks)), label)

    def _follow(self) -> None:
        if (marks := self._document.project.marks) != self._marks:
            self._marks = marks
            self.changed.emit()


def _touches(mark: Mark, layers: Layers, setting: str) -> bool:
    return mark.setting == setting and (mark.layers == layers or not set(mark.layers).isdisjoint(layers))
