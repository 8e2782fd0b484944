"""The canvas and the palette, with their commands."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature, Key, Panel
from layerloom.core.layers.registry import plugin_problems
from layerloom.core.layers.weighted import Weighted
from layerloom.widgets.canvas.canvas import Canvas
from layerloom.widgets.palette import Palette

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Editing(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._document = window.document
        self.palette = Palette(plugin_problems())
        self.canvas = Canvas(window.document)
        self.palette.chosen.connect(self.canvas.add_layer)
        self.canvas.drawing.selectionChanged.connect(self.commands_changed)

    def panels(self) -> Iterable[Panel]:
        return [Panel("layers", "Layers", self.palette, "left")]

    def commands(self) -> Iterable[Command]:
        canvas, drawn = self.canvas, lambda: self._document.project.graph.nodes
        return [
            Command("find", "&Add a layer…", self.palette.start_search, [Key.Find], "magnify", menu="Edit/layers"),
            Command(
                "delete",
                "&Delete",
                canvas.delete_selection,
                ["Del", "Backspace"],
                "trash-can-outline",
                menu="Edit/layers",
                enabled=lambda: canvas.has_selection,
                scope=canvas,
            ),
            Command("select_all", "&Select all", canvas.select_all, [Key.SelectAll], menu="Edit/layers", enabled=drawn),
            Command(
                "freeze",
                "Free&ze or unfreeze",
                canvas.toggle_frozen,
                icon="lock-outline",
                menu="Edit/weights",
                enabled=self._has_weighted_selection,
            ),
            Command(
                "tidy",
                "&Tidy up the layout",
                canvas.tidy,
                ["Ctrl+L"],
                "view-grid-outline",
                menu="Arrange/arrange",
                enabled=drawn,
            ),
            Command(
                "zoom_in", "Zoom &in", canvas.zoom_in, [Key.ZoomIn, "Ctrl+="], "magnify-plus-outline", menu="View/zoom"
            ),
            Command("zoom_out", "Zoom &out", canvas.zoom_out, [Key.ZoomOut], "magnify-minus-outline", menu="View/zoom"),
            Command(
                "zoom_to_fit", "Zoom to &fit", canvas.zoom_to_fit, ["Ctrl+0"], "fit-to-screen-outline", menu="View/zoom"
            ),
        ]

    def _has_weighted_selection(self) -> bool:
        graph = self._document.project.graph
        return any(isinstance(graph.node(layer).layer, Weighted) for layer in self._document.selection)
