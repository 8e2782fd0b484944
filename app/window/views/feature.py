"""The views of a layer's weights and outputs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from layerloom.app.window.features import Feature, Panel
from layerloom.app.window.views.view_feed import ViewFeed
from layerloom.widgets.views.training_views import TrainingViews

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class LiveViews(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self.views = TrainingViews()
        self.feed = ViewFeed(window.document, window.stage, self.views, window.training.engine, self)

    def panels(self) -> Iterable[Panel]:
        return [Panel("layer", "Inside the layer", self.views, "bottom right", pages=("network", "results"))]

    def shutdown(self) -> None:
        self.feed.shutdown()
