"""What the window says about training."""

import logging
from collections.abc import Sequence

from layerloom.app.window.document import Document
from layerloom.core.errors import LayerloomError
from layerloom.core.training.diagnosis import Diagnosis, RolledBackError
from layerloom.core.training.figures import EpochFigures
from layerloom.core.wording import counted
from layerloom.widgets.memory import memory_refusal
from layerloom.widgets.views.pictures.captions import format_number

NOTHING_TO_LEARN = "The network has nothing to learn. Add a dense or convolution layer, or make a layer trainable."


def explain(error: Exception) -> str:
    if isinstance(error, LayerloomError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use smaller layers or a smaller batch."
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Layerloom met an error of its own ({type(error).__name__}: {error})."


def obstacle(document: Document) -> str | None:
    """Why the document can't be trained, if it can't."""
    if errors := document.analysis.errors:
        others = len(errors) - 1
        more = f" ({others} more {'problem is' if others == 1 else 'problems are'} left.)" if others else ""
        return f"The network can't be trained yet. {errors[0].message}{more}"
    if document.dataset is None:
        if document.project.data is None:
            return "There is no data to train on. Load some on the Data page."
        return "The data is still loading, or is not at hand. The Data page says which."
    if document.analysis.parameters == 0:
        return NOTHING_TO_LEARN
    return memory_refusal(document)


def began(origin: str) -> str:
    """`origin` says where the weights came from, unless they are fresh."""
    return f"Training {f'on from {origin}' if origin else 'afresh'}. Click a layer to look inside it."


def scores(epoch: EpochFigures) -> str:
    if score := epoch.validation_score:
        return f"validation {score[0]} {score[1]:.1%}"
    if epoch.validation_loss is not None:
        return f"validation loss {format_number(epoch.validation_loss)}"
    return f"loss {format_number(epoch.loss)}" if epoch.accuracy is None else f"accuracy {epoch.accuracy:.1%}"


def ending(epochs: Sequence[EpochFigures], planned: int, kept: int) -> str:
    """How a run that wasn't interrupted ended. `kept` is the epoch whose weights it ends with."""
    done, best = epochs[-1].epoch, scores(next(epoch for epoch in epochs if epoch.epoch == kept))
    if kept == done < planned:
        return f"Converged, after epoch {done:,} of {planned:,}: {best}."
    if done < planned:
        return f"Stopped early, after epoch {done:,} of {planned:,}. Kept the best weights, of epoch {kept:,}: {best}."
    trained = f"Trained for {counted(done, 'epoch')}"
    return f"{trained}: {best}." if kept == done else f"{trained}. Kept the best weights, of epoch {kept:,}: {best}."


def rolled_back(error: RolledBackError) -> str:
    where = f"step {error.good_step:,}, its last good one" if error.good_step else "its start"
    return f"{error} The run is back at {where}."


def remedy(diagnosis: Diagnosis) -> str:
    """The words on the button."""
    if not diagnosis.remedy:
        return "Stop, and show the data" if diagnosis.cause == "data" else "Stop, and show the layer"
    clipping = "Clip the gradient, lower" if "clip" in diagnosis.remedy else "Lower"
    return f"{clipping} the rate to {diagnosis.remedy['learning_rate']:g} and go on"


def duration(seconds: float) -> str:
    whole = max(1, round(seconds))
    if whole < 60:
        return f"{whole} s"
    if whole < 3600:
        return f"{whole // 60} min {whole % 60} s" if whole < 600 else f"{whole // 60} min"
    return f"{whole // 3600:,} h {whole // 60 % 60} min"


def outdated(changes: list[str]) -> str:
    if not changes:
        return ""
    parts = " and ".join(filter(None, (", ".join(changes[:-1]), changes[-1])))
    return f"This run keeps the {parts} that it began with. Stop and train again to use your changes."
