"""Adopting a trial: its settings as one undo step, and its weights unless the user would rather keep their own."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.dialogs import CANCEL, Role
from layerloom.app.window.training.start import has_trained_weights
from layerloom.core.arrays import Weights
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import LayerloomError
from layerloom.core.project import Project
from layerloom.core.sweeps.adopting import Adoption, adoption
from layerloom.core.sweeps.ranges import with_values
from layerloom.core.sweeps.record import SweepRecord, Trial
from layerloom.core.sweeps.starting import same_samples

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

REPLACE, SETTINGS_ONLY = "Replace the weights", "Settings only"


class Adopter(QObject):
    message = Signal(str)

    def __init__(self, window: "MainWindow", parent: QObject) -> None:
        super().__init__(parent)
        self._window, self._document = window, window.document
        self._adopted: Weights | None = None  # these are safe in their run, so replacing them needs no question

    def adopt(self, record: SweepRecord, trial: Trial) -> None:
        project, library = self._document.project, self._window.training.library
        try:
            with_values(project, record.ranges, trial.values)
        except LayerloomError as error:
            self._window.dialogs.show_error(f"Trial {trial.number} can't be adopted.", str(error))
        else:
            work = partial(adoption, placed(project), record, trial, library.folders)
            library.errands.run(work, partial(self._take, project, trial.number))

    def _take(self, before: Project, number: int, found: Adoption) -> None:
        document, training = self._document, self._window.training
        if document.project != before:
            self.message.emit(f"The project has just changed, so trial {number} was not adopted. Try again.")
            return
        recipe = document.dataset.recipe if document.dataset else document.project.data
        if found.trained and not same_samples(recipe, found.trained.data):
            found = Adoption(found.project, lack="Its weights were trained on other data, or on another split.")
        weights = found.weights
        if weights and (
            training.is_running or (document.weights is not self._adopted and has_trained_weights(document))
        ):
            explanation = (
                f"Trial {number} has trained weights of its own. Undo brings back the project's settings, but not its "
                f"weights.{' The run in progress would stop.' * training.is_running}"
            )
            answers = {SETTINGS_ONLY: Role.AcceptRole, REPLACE: Role.DestructiveRole, CANCEL: Role.RejectRole}
            answer = self._window.dialogs.ask("Replace the trained weights?", explanation, answers)
            if answer == CANCEL:
                return
            weights = weights if answer == REPLACE else None
        if weights and found.trained:
            training.end_now()
        document.edit(replace(found.project, schema=document.project.schema), f"adopt trial {number}")
        if weights and found.trained:
            document.set_weights(weights, found.trained.schema)
            self._adopted = document.weights
            self.message.emit(f"Adopted the settings and weights of trial {number}.")
        else:
            self.message.emit(
                " ".join(f"Adopted the settings of trial {number}. {found.lack} Train to use them.".split())
            )
