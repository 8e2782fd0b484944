"""The RAM and flash that the network would need as C."""

from typing import TYPE_CHECKING

from layerloom.app.window.features import Feature

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Budget(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
