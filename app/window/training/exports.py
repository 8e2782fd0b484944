"""Taking a run away: its timeline as a film, and its figures as a table. Both are made off the window's thread."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from PySide6.QtGui import QImage

from layerloom.core.formats.atomic import atomic_write
from layerloom.core.runs.reading import Run

_FRAME_MS, _LAST_FRAME_MS = 200, 1500
FIGURE_TITLES = (
    "run",
    "step",
    "epoch",
    "loss",
    "accuracy",
    "learning_rate",
    "epoch_loss",
    "epoch_accuracy",
    "validation_loss",
    "validation_accuracy",
)
_BOX_TITLES = "validation_map50", "validation_recall50"  # only for detectors


def write_gif(path: Path, frames: Iterable[QImage], is_cancelled: Callable[[], bool]) -> bool:
    """Whether it was written."""
    from PIL import Image

    pictures = []
    for frame in frames:
        if is_cancelled():
            return False
        rgb = frame.convertToFormat(QImage.Format.Format_RGB888)
        picture = Image.frombytes(
            "RGB", (rgb.width(), rgb.height()), bytes(rgb.constBits()), "raw", "RGB", rgb.bytesPerLine()
        )
        pictures.append(picture.quantize(dither=Image.Dither.NONE))
    if pictures:
        times = [_FRAME_MS] * (len(pictures) - 1) + [_LAST_FRAME_MS]
        with atomic_write(path) as file:
            pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=times, loop=0)
    return bool(pictures)


def figure_rows(runs: Iterable[Run]) -> Iterator[Sequence[object]]:
    """A row for each step. The last of each epoch also has that epoch's figures."""
    known = {run: run.epochs() for run in runs}
    ends = [end for epochs in known.values() for end in epochs]
    boxes = [title for title in _BOX_TITLES if any(getattr(end, title) is not None for end in ends)]
    yield *FIGURE_TITLES, *boxes
    for run in known:
        record, name = run.record(), run.name
        steps, per_epoch = run.steps()[: record.step], record.steps_per_epoch
        epochs = {epoch.epoch * per_epoch: epoch for epoch in known[run]}
        for step, numbers in enumerate(zip(steps["loss"], steps["accuracy"], run.rates(len(steps)), strict=True), 1):
            end = epochs.get(step)
            means = (end.loss, end.accuracy, end.validation_loss, end.validation_accuracy) if end else (None,) * 4
            found = (getattr(end, title, None) for title in boxes)
            cells = ("" if each is None or math.isnan(each) else str(each) for each in (*numbers, *means, *found))
            yield name, step, (step - 1) // per_epoch + 1, *cells
