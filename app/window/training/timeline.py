"""The timeline's strip and commands."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from layerloom.app.window.features import Command
from layerloom.app.window.training.browser import RunBrowser
from layerloom.app.window.training.controls import TrainingControls
from layerloom.app.window.training.errands import Errands
from layerloom.app.window.training.exports import write_gif
from layerloom.app.window.training.past_runs import PastRuns
from layerloom.app.window.training.travel import ShownRun
from layerloom.core.errors import LayerloomError
from layerloom.core.wording import counted
from layerloom.widgets.runs.timeline_strip import TimelineStrip
from layerloom.widgets.theme import icon

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

FILM_SIZE = 800, 450
_MENU = "Train/timeline/Time&line"
_BUTTONS = {"best_moment": "Best", "now": "Now", "train_from_here": "Train from here", "save_film": "GIF"}


class TimelineControls(QObject):
    message = Signal(str)
    changed = Signal()  # which commands can be used

    def __init__(
        self, window: "MainWindow", controls: TrainingControls, past: PastRuns, browser: RunBrowser, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._window, self._travel, self._past, self._browser = window, controls.travel, past, browser
        self._controls = controls
        self._state: tuple[bool, ...] = ()
        self._closing = threading.Event()
        self.strip = TimelineStrip()
        self.errands = Errands("Film", self)
        self.errands.failed.connect(self._film_failed)
        self.strip.chosen.connect(self._travel.go_to)
        for signal in (self._travel.changed, browser.changed, self.strip.slider.sliderReleased):
            signal.connect(self._show)
        QTimer.singleShot(0, self, self._add_buttons)  # the commands have their actions by then
        self._show()

    def commands(self) -> Iterator[Command]:
        travel, command = self._travel, partial(Command, menu=_MENU)
        has_moments, in_past = (lambda: travel.steps), (lambda: travel.step is not None)
        yield command(
            "play_film", "&Play as a film", travel.toggle_film, icon="movie-play-outline", enabled=has_moments
        )
        yield command("earlier_moment", "&Earlier moment", travel.go_back, ["Ctrl+["], enabled=has_moments)
        yield command("later_moment", "&Later moment", travel.go_forward, ["Ctrl+]"], enabled=in_past)
        yield command(
            "best_moment", "Go to the &best epoch", self._to_best, icon="star-outline", enabled=self._has_best
        )
        yield command("now", "Back to &now", partial(travel.go_to, None), icon="skip-next", enabled=in_past)
        yield command(
            "train_from_here",
            "&Train on from this moment, as a new run",
            self._branch,
            icon="source-branch",
            enabled=in_past,
        )
        yield command(
            "save_film", "Save the film as a &GIF…", self._save_film, icon="download-outline", enabled=self._can_film
        )

    def shutdown(self) -> None:
        self._closing.set()
        self.errands.shutdown()

    def _add_buttons(self) -> None:
        actions = self._window.menus.actions
        self.strip.add_button(actions["play_film"], "Play", first=True)
        for name, text in _BUTTONS.items():
            actions[name].setToolTip(actions[name].text().replace("&", ""))
            self.strip.add_button(actions[name], text)

    @property
    def _name(self) -> str:
        return self._browser.shown.name if self._browser.shown else "This run"

    def _has_best(self) -> bool:
        return self._travel.shown is not None and self._travel.shown.best_step in self._travel.steps

    def _can_film(self) -> bool:
        return bool(self._travel.steps) and not self.errands.is_busy

    def _show(self) -> None:
        travel = self._travel
        shown, steps, step = travel.shown, travel.steps, travel.step
        self.strip.show_moments(steps, step)
        if shown is None:
            text = "Train, then drag back through the run."
        elif step is not None:
            text = f"{self._name}: {_caption(shown, step)}"
        elif self._controls.run:
            text = f"Now. {self._name} has {counted(len(steps), 'kept moment')}."
        else:  # which need not be those that the selected run ended on
            text = f"The project's weights. {self._name} has {counted(len(steps), 'moment')}."
        self.strip.label.set_text(text)
        state = (travel.is_playing, step is None, bool(steps), self._has_best(), self._can_film())
        if state != self._state:
            if self._state and state[0] != self._state[0]:
                action = self._window.menus.actions["play_film"]
                action.setIcon(icon("mdi6.pause" if travel.is_playing else "mdi6.movie-play-outline"))
                action.setIconText("Hold" if travel.is_playing else "Play")
            self._state = state
            self.changed.emit()

    def _to_best(self) -> None:
        if self._travel.shown:
            self._travel.go_to(self._travel.shown.best_step)

    def _branch(self) -> None:
        if self._travel.shown and self._travel.step is not None:
            self._past.train_from(self._travel.shown, self._travel.step, self._name)

    def _save_film(self) -> None:
        window, shown = self._window, self._travel.shown
        path = window.dialogs.choose_destination("Save the film", window.document.name, {".gif": "Animated GIF"})
        if path is None or shown is None:
            return
        film, dataset = window.views.film(*FILM_SIZE), window.document.dataset

        def frames() -> Iterator[QImage]:
            for step in shown.timeline.steps:
                with suppress(LayerloomError):  # a run that goes on may have thinned it away
                    yield film.frame(shown.subject(step, dataset), _caption(shown, step), step)

        def done(written: bool) -> None:
            self.message.emit(
                f"Saved {path}." if written else "No moment of this run could be read, so there is no film."
            )
            self._show()

        self.message.emit(f"Making a film of {counted(len(shown.timeline.steps), 'moment')}…")
        self.errands.run(partial(write_gif, path, frames(), self._closing.is_set), done)
        self._show()

    def _film_failed(self, reason: str) -> None:
        self._show()
        self._window.dialogs.show_error("The film was not saved.", reason)


def _caption(shown: ShownRun, step: int) -> str:
    epoch = f"{shown.history.place_of(step):,.1f}".removesuffix(".0")
    return f"step {step:,} · epoch {epoch}" + (" · the best" if step == shown.best_step else "")
