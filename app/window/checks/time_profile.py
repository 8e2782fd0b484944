"""The command that shows, on the canvas, where a training step's time goes."""

from concurrent.futures import Future

from PySide6.QtCore import QObject, Signal

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.dialogs import Dialogs
from layerloom.app.window.document import Document
from layerloom.app.window.training.engine_start import EngineStart
from layerloom.app.window.training.wording import explain, obstacle
from layerloom.core.training.profile import Profile, profile_layers
from layerloom.widgets.canvas.marks import format_time
from layerloom.widgets.canvas.scene import CanvasScene

_REFUSAL = "The layers can't be timed."


class TimeProfile(QObject):
    """The figures stay until the command is given again, or the network or its data changes."""

    message = Signal(str)

    def __init__(self, document: Document, scene: CanvasScene, engine: EngineStart, dialogs: Dialogs) -> None:
        super().__init__(document)
        self._document, self._scene, self._engine, self._dialogs = document, scene, engine, dialogs
        self._job = BackgroundJob(self)
        for signal in (document.graph_changed, document.dataset_changed, document.replaced):
            signal.connect(self.hide)

    def toggle(self) -> None:
        project, data = self._document.project, self._document.dataset
        reason = obstacle(self._document) or self._engine.failure
        if self._scene.costs:
            self.hide()
        elif reason or data is None:
            self._dialogs.show_error(_REFUSAL, reason or "")
        elif not self._engine.is_ready:
            self.message.emit("The engine is still starting. Try again in a moment.")
        else:
            self.message.emit("Timing the layers…")
            self._job.start(lambda: profile_layers(project, data), self._show)

    def hide(self) -> None:
        self._job.abandon()
        self._scene.show_costs({}, 1.0)

    def _show(self, outcome: Future[Profile]) -> None:
        try:
            profile = outcome.result()
        except Exception as error:
            self._dialogs.show_error(_REFUSAL, explain(error))
            return
        self._scene.show_costs(profile.layers, profile.total)
        self.message.emit(
            f"Training takes {format_time(profile.total)} a sample on one core, "
            f"{profile.optimiser / profile.total:.0%} of it in the optimiser. "
            "A layer with no bar is free, or is counted in the one before."
        )
