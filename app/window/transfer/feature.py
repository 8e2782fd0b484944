"""Starting from weights that were trained elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from layerloom.app.window.dialogs import CANCEL, Role
from layerloom.app.window.features import Command, Feature
from layerloom.app.window.training.start import has_trained_weights
from layerloom.core.data.sources import is_path
from layerloom.core.formats.weights.sources import WEIGHT_SUFFIXES, looks_like_weights
from layerloom.core.transfer.tuning import to_unfreeze, unfrozen
from layerloom.core.wording import counted

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow
    from layerloom.app.window.transfer.pretrained_dialog import PretrainedDialog
    from layerloom.app.window.transfer.weights_dialog import WeightsDialog
    from layerloom.app.window.working_dialog import WorkingDialog

_KINDS = f"Weights ({' '.join(f'*{suffix}' for suffix in WEIGHT_SUFFIXES)})"


class Transfer(Feature):
    """`dialog` is the one that is open, if any."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.dialog: WorkingDialog | None = None
        window.document.about_to_be_replaced.connect(self.shutdown)

    def commands(self) -> Iterator[Command]:
        document = self._document
        yield Command(
            "pretrained", "Start from &pretrained ResNet-18…", self.start, icon="school-outline", menu="File/new"
        )
        yield Command(
            "load_weights",
            "&Load weights…",
            self._choose_weights,
            icon="import",
            menu="File/weights",
            enabled=lambda: document.project.graph.nodes,
        )
        yield Command(
            "unfreeze",
            "Unf&reeze to fine-tune…",
            self.unfreeze,
            icon="snowflake-melt",
            menu="Train/steer",
            enabled=lambda: to_unfreeze(document.project.graph),
        )

    def taker_of(self, paths: Sequence[Path]) -> Callable[[], object] | None:
        if len(paths) == 1 and looks_like_weights(paths[0], self._document.analysis):
            return partial(self.preview, paths[0], may_be_data=paths[0].suffix.lower() in (".npz", ".txt"))
        return None

    def shutdown(self) -> None:
        if self.dialog:
            self.dialog.reject()

    def start(self) -> None:
        """On the user's own pictures, if those are loaded."""
        from layerloom.app.window.transfer.pretrained_dialog import PretrainedDialog

        window, data = self._window, self._document.dataset
        if data and (len(data.schema.inputs[0].shape) != 3 or window.workspace.page == "start"):
            data = data if data.recipe and is_path(data.recipe.source) and data.schema.inputs[0].media else None
        dialog = PretrainedDialog(data, window.data.keeper, window.dialogs, window)
        self._open(dialog, partial(self._adopt, dialog))

    def preview(self, path: Path, *, may_be_data: bool = False) -> None:
        from layerloom.app.window.transfer.weights_dialog import WeightsDialog

        self._window.training.sync_weights()
        dialog = WeightsDialog(self._document, path, self._window, may_be_data=may_be_data)
        dialog.data_wanted.connect(partial(self._window.data.take_drop, [path]))
        self._open(dialog, partial(self._load, dialog))

    def unfreeze(self) -> None:
        window, document = self._window, self._document
        window.training.sync_weights()
        project, layers = unfrozen(document.project), counted(len(to_unfreeze(document.project.graph)), "layer")
        training, is_trained = project.training, has_trained_weights(document)
        explanation = (
            f"They learn too, for {counted(training.epochs, 'epoch')} at the low rate of {training.learning_rate:g}, "
            "which refines what they know. Batch normalisation stays frozen. Every epoch will be slower than the first "
            "was."
        )
        if not is_trained:
            explanation += "\n\nThe head has not been trained yet. Fine-tuning works best after that."
        answers = {"Unfreeze": Role.AcceptRole, CANCEL: Role.RejectRole}
        now = {"Unfreeze and continue training": Role.AcceptRole} if is_trained else {}
        if (answer := window.dialogs.ask(f"Unfreeze {layers}?", explanation, now | answers)) == CANCEL:
            return
        window.training.end_now()
        document.edit(unfrozen(document.project), "unfreeze")
        self.message.emit(f"Unfroze {layers}, and lowered the learning rate to {training.learning_rate:g}.")
        if answer in now:
            window.training.train(afresh=False)

    def _choose_weights(self) -> None:
        if path := self._window.dialogs.choose_file("Load weights", _KINDS):
            self.preview(path)

    def _open(self, dialog: "WorkingDialog", then: Callable[[], None]) -> None:
        def closed(accepted: int) -> None:
            self.dialog = None
            if accepted:
                then()
            dialog.deleteLater()

        self.shutdown()
        self.dialog = dialog
        dialog.finished.connect(closed)
        dialog.open()

    def _load(self, dialog: "WeightsDialog") -> None:
        assert dialog.plan is not None
        (project, match), document = dialog.plan, self._document
        self._window.training.end_now()
        document.edit(replace(document.project, graph=project.graph), "connect every channel")
        document.set_weights(match.weights, match.schema, given=match.weights)
        self.message.emit(f"Loaded the weights of {counted(len(match.weights), 'layer')} from {dialog.path.name}.")

    def _adopt(self, dialog: "PretrainedDialog") -> None:
        assert dialog.started is not None
        (model, data), window, document = dialog.started, self._window, self._document
        window.training.sync_weights()
        # A network that was only proposed for these pictures is no work of the user's.
        is_proposal = window.data.network.template and not (document.path or document.weights or document.project.notes)
        if not (is_proposal or window.files.may_discard()):
            self.message.emit(f"Kept “{document.name}”.")
            return
        source = model.project.data.source if model.project.data else ""
        model = replace(model, project=replace(model.project, budget=document.project.budget)) if is_proposal else model
        document.replace(model, dataset=data, name=Path(source).stem if source and is_path(source) else "pretrained")
        if source and is_path(source):
            document.mark_unsaved()  # how the user's files are joined and read is work too
        window.reveal("network")
        pace = "" if model.project.training.make_augmentation() else ": only the first epoch is slow"
        self.message.emit(f"ResNet-18 is frozen, with a new head. Press Train, or choose Train ▸ Cross-validate{pace}.")
