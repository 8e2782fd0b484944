"""The commands that check, compare and reset weights."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from layerloom.app.window.checks.compare_dialog import CompareDialog
from layerloom.app.window.checks.gradient_dialog import GradientDialog
from layerloom.app.window.checks.gradient_run import GradientRun
from layerloom.app.window.dialogs import CANCEL, Dialogs, Role
from layerloom.app.window.document import Document
from layerloom.app.window.training.controls import TrainingControls
from layerloom.app.window.training.wording import NOTHING_TO_LEARN
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.memory import require_memory
from layerloom.core.wording import counted


class WeightTools(QObject):
    """`dialog` is the one that is open, if any."""

    message = Signal(str)

    def __init__(self, document: Document, training: TrainingControls, dialogs: Dialogs, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._training, self._dialogs, self._window = document, training, dialogs, window
        self._runs: list[GradientRun] = []
        self.dialog: QDialog | None = None

    def check_gradients(self) -> None:
        document = self._document
        try:
            document.analysis.program()
            if not document.analysis.parameters:
                raise LayerloomError(NOTHING_TO_LEARN)
            require_memory(document.analysis, 1, itemsize=8)  # now, rather than after compiling
        except LayerloomError as error:
            self._dialogs.show_error("The gradients can't be checked.", str(error))
            return
        self._training.sync_weights()
        run = GradientRun(document.analysis, document.weights, document.project.training.seed)
        self._runs = [*(each for each in self._runs if each.thread.is_alive()), run]
        self._open(GradientDialog(run, self._training.float64_engine, self._window))

    def compare_weights(self) -> None:
        try:
            self._document.analysis.program()
            require_memory(self._document.analysis, 1)
        except LayerloomError as error:
            self._dialogs.show_error("The weights can't be compared.", str(error))
            return
        kinds = "Projects and weights (*.layerloom *.safetensors *.npz *.txt)"
        if path := self._dialogs.choose_file("Compare weights with", kinds):
            self._training.sync_weights()
            self._open(CompareDialog(self._document.model(), path, self._window))

    def reset_weights(self) -> None:
        """Of the selected layers."""
        document = self._document
        self._training.sync_weights()
        layers = [layer for layer in document.selection if layer in document.weights]
        if not layers:
            return
        which = (
            f"“{document.project.graph.node(layers[0]).name}”" if len(layers) == 1 else counted(len(layers), "layer")
        )
        explanation = (
            "What was trained or loaded there is lost, and Undo does not bring it back. Other layers keep theirs."
        )
        if self._training.is_running:
            explanation += " The run stops first."
        answers = {"Reset": Role.DestructiveRole, CANCEL: Role.RejectRole}
        if self._dialogs.ask(f"Reset the weights of {which}?", explanation, answers) != CANCEL:
            self._training.end_now()
            document.forget_weights(layers)
            self.message.emit(f"Reset the weights of {which}.")

    def shutdown(self) -> None:
        if self.dialog:
            self.dialog.reject()
        for run in self._runs:
            if run.thread.is_alive():
                run.thread.join()

    def _open(self, dialog: QDialog) -> None:
        self.dialog = dialog
        dialog.finished.connect(self._closed)
        dialog.open()

    def _closed(self) -> None:
        if self.dialog:
            self.dialog.deleteLater()
            self.dialog = None
