"""Looking inside the network: the views of its layers, and what the canvas shows of them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from layerloom.app.window.features import Command, Feature, Panel
from layerloom.app.window.views.film import Film
from layerloom.app.window.views.on_canvas import OnCanvas
from layerloom.app.window.views.pins import Pins
from layerloom.app.window.views.saving import save_view
from layerloom.app.window.views.view_feed import ViewFeed
from layerloom.core.looking.gradients import DECADES
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.picture_panel import PicturePanel
from layerloom.widgets.views.pictures.numbers import rows_of
from layerloom.widgets.views.sheet_image import Press
from layerloom.widgets.views.training_views import TrainingViews

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class LiveViews(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.views = TrainingViews()
        self.feed = ViewFeed(window.document, window.stage, self.views, window.training.engine, self)
        self.on_canvas = self.feed.on_canvas = OnCanvas(window.canvas, self)
        self.on_canvas.changed.connect(self.feed.refresh)
        self._pins = Pins(window.document, self.views, self)
        self.views.refused.connect(self.message)
        self.views.save_wanted.connect(self._save)

    def panels(self) -> Iterable[Panel]:
        return [Panel("layer", "Inside the layer", self.views, "bottom right", pages=("network", "results"))]

    def commands(self) -> Iterable[Command]:
        yield Command(
            "inside", "Look &inside the layer", self._reveal, ["Ctrl+Shift+I"], "magnify-scan", menu="View/views"
        )
        yield Command("pin_view", "Pin the layer's &outputs", self._pin, icon="pin-outline", menu="View/views")
        on_canvas = self.on_canvas
        yield Command(
            "node_pictures",
            "Show outputs on the &nodes",
            on_canvas.toggle_pictures,
            menu="View/views",
            checked=lambda: on_canvas.shows_pictures,
        )
        yield Command(
            "tint_wires",
            "Tint the wires by &gradient",
            self._toggle_tint,
            menu="View/views",
            checked=lambda: on_canvas.tints_wires,
        )

    def film(self, width: int, height: int) -> Film:
        """Of the docked views, pinned ones included."""
        return Film(self.feed.scene(), self.views.panels, Press(self.views.font(), current_theme()), width, height)

    def shutdown(self) -> None:
        self.feed.shutdown()
        self.views.close_enlarged()

    def _toggle_tint(self) -> None:
        self.on_canvas.toggle_tint()
        if self.on_canvas.tints_wires:
            self.message.emit(
                f"The thickest wire has the largest gradient, and the thinnest one {10**DECADES:,} times smaller. "
                "It takes a complete network and data."
            )

    def _reveal(self) -> None:
        self._window.reveal("layer")
        self.views.setFocus()

    def _pin(self) -> None:
        self._window.reveal("layer")
        self.views.pin(self.views.outputs)

    def _save(self, panel: PicturePanel) -> None:
        save_view(self._window.dialogs, self, panel.title.text(), image=panel.image(), rows=rows_of(panel.picture))
