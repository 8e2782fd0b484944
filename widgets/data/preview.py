"""Exactly what the network is fed, beside the augmentation that shapes it."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QWidget

from layerloom.core.arrays import Array, format_shape
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import InputSchema
from layerloom.core.program.augmentation import Augmentation, is_picture
from layerloom.core.program.boxes.moving import moved_boxes
from layerloom.core.results.columns import slot_names, value_names
from layerloom.core.training.feeding import fed_samples
from layerloom.core.training.settings import AUGMENTATION_SETTINGS, TrainingSettings
from layerloom.core.wording import counted
from layerloom.widgets.data.controls import Picker, button, scrolling
from layerloom.widgets.data.grids import Cell, CellGrid, Tile, TileGrid
from layerloom.widgets.data.labelled import boxes_in_words, tile_shape, with_true_boxes
from layerloom.widgets.data.looks import Look
from layerloom.widgets.data.roster import answer, short_name
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.form import SettingsForm
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label

COLUMNS = 4
_MOST_SAMPLES = 12
_MOST_NUMBERS = 1 << 22


class Job(Protocol):
    def start(self, work: Callable[[], Any], then: Callable[[Future[Any]], None]) -> None: ...


@dataclass(frozen=True, eq=False)
class Drawn:
    """Some training `rows`, as each of `versions` feeds them. With augmentation, the first version is without it.

    `boxes` holds each version's, if the data has any.
    """

    data: Dataset
    rows: Array
    versions: list[dict[str, Array]]
    boxes: list[Array]

    @classmethod
    def of(cls, data: Dataset, augmentation: Augmentation, seed: int, turn: int) -> "Drawn":
        steps = range(turn * COLUMNS + 1, (turn + 1) * COLUMNS) if augmentation else ()
        numbers = sum(math.prod(part.shape) for part in data.schema.inputs) * (1 + len(steps))
        wanted = max(1, min(_MOST_SAMPLES, _MOST_NUMBERS // numbers, len(data.train)))
        rows = np.random.default_rng(turn).choice(data.train.rows, wanted, replace=False)
        plain = fed_samples(data, rows, Augmentation())
        versions = [plain, *(fed_samples(data, rows, augmentation, seed, step) for step in steps)]
        if not data.schema.boxes:
            return cls(data, rows, versions, [])
        boxes, (channels, height, width) = (
            data.train.targets[data.schema.targets[0].name][rows],
            data.schema.inputs[0].shape,
        )
        draws = (augmentation.draw(seed, np.array([step]), len(rows), (channels, height, width))[0] for step in steps)
        return cls(data, rows, versions, [boxes, *(moved_boxes(boxes, each, (height, width)) for each in draws)])

    def __len__(self) -> int:
        return len(self.rows) * len(self.versions)

    def fed(self, part: InputSchema, place: int) -> tuple[Array, int, int]:
        """The values, their row and their version."""
        sample, version = divmod(place, len(self.versions))
        return self.versions[version][part.name][sample], int(self.rows[sample]), version


class _AugmentationForm(SettingsForm):
    def show_only(self, names: tuple[str, ...]) -> None:
        self._show_state([name for name in self.editors if name not in names], {})


class Preview(QWidget):
    def __init__(self, document: Editable, job: Job) -> None:
        super().__init__()
        self._document, self._job = document, job
        self._turn = 0
        self._asked: object = None
        self.drawn: Drawn | None = None
        self.tiles, self.numbers = TileGrid("Samples as they are fed"), CellGrid("Numbers as they are fed")
        self.caption = plain_label(role="muted")
        self.channel = Picker("Channel to show")
        self.again_button = button("Draw again", "Shows other samples, with other random changes.", "dice-5-outline")
        self.form = _AugmentationForm(document.project.training)
        left, right = Column(), Column()
        left.add(self.caption)
        left.column.addWidget(self.tiles, 2)
        left.column.addWidget(self.numbers, 1)
        right.add(self.again_button, self.channel, plain_label("Augmentation", "heading"), self.form)
        right.add(plain_label("Random changes to training samples, so that few go further.", "muted"))
        right.column.addStretch()
        side = scrolling(right)
        side.setFixedWidth(13 * self.fontMetrics().height())
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(left, 1)
        row.addWidget(side)
        self.again_button.clicked.connect(self._draw_again)
        self.channel.picked.connect(self._paint)
        self.form.changed.connect(self._change_training)

    def refresh(self) -> None:
        data, training = self._document.dataset, self._document.project.training
        if data is None:
            return
        has_pictures = any(is_picture(part.shape) for part in data.schema.inputs)
        self.form.show_settings(training)
        self.form.show_only(AUGMENTATION_SETTINGS if has_pictures else ("noise",))
        augmentation = training.make_augmentation() if has_pictures else Augmentation(noise=training.noise)
        if (asked := (data, augmentation, training.seed, self._turn)) != self._asked:
            self._asked = asked
            self._job.start(partial(Drawn.of, *asked), self._adopt)

    def _draw_again(self) -> None:
        self._turn += 1
        self.refresh()

    def _change_training(self, training: TrainingSettings, label: str) -> None:
        self._document.edit(replace(self._document.project, training=training), label)

    def _adopt(self, made: Future[Drawn]) -> None:
        earlier, self.drawn = self.drawn, made.result()
        if earlier is None or earlier.data is not self.drawn.data:
            shape = self.drawn.data.schema.inputs[0].shape
            channels = shape[0] if is_picture(shape) else 1
            self.channel.offer(
                {None: "All channels", **{each: f"Channel {each + 1}" for each in range(channels)}}, None
            )
            self.channel.setVisible(channels > 1)
        self._paint()

    def _paint(self) -> None:
        if (drawn := self.drawn) is None:
            return
        parts = drawn.data.schema.inputs
        pictured = next((part for part in parts if len(part.shape) > 1), None)
        listed = next((part for part in parts if len(part.shape) == 1), None)
        self.tiles.setVisible(pictured is not None)
        self.numbers.setVisible(listed is not None)
        self.caption.setText(" ".join(_describe(part, drawn) for part in (pictured, listed) if part))
        if pictured:
            self._show_tiles(drawn, pictured)
        if listed:
            self._show_numbers(drawn, listed)

    def _show_tiles(self, drawn: Drawn, part: InputSchema) -> None:
        data, channel = drawn.data, self.channel.value
        look = Look.of(part, data.train.inputs[part.name], data.train.rows).scaled()

        def tile(place: int, side: int) -> Tile:
            values, row, version = drawn.fed(part, place)
            name = "augmented" if version else short_name(data.train, row)
            tip = f"{data.train.origins.label(row)}: from {values.min():.3g} to {values.max():.3g}"
            image, title = look.image(values, side, channel), answer(data, data.train, row)
            if data.schema.boxes:
                boxes = drawn.boxes[version][place // len(drawn.versions)]
                image, title = (
                    with_true_boxes(image, data.schema, boxes),
                    boxes_in_words(boxes, data.schema.boxes.classes),
                )
            return Tile(image, title, name, tip)

        self.tiles.shape = tile_shape(data.schema)
        self.tiles.show_tiles(len(drawn), tile, COLUMNS if len(drawn.versions) > 1 else 0)

    def _show_numbers(self, drawn: Drawn, part: InputSchema) -> None:
        def cell(place: int, column: int) -> Cell:
            return Cell(f"{drawn.fed(part, place)[0][column]:.3f}", is_number=True)

        def row_title(place: int) -> str:
            _, row, version = drawn.fed(part, place)
            return "augmented" if version else short_name(drawn.data.train, row)

        self.numbers.show_cells(_titles(part), len(drawn), cell, row_title)


def _titles(part: InputSchema) -> list[str]:
    names = slot_names(part, "\n= ")
    return names if len(names) == part.shape[0] else value_names(part.name, part.shape[0])


def _describe(part: InputSchema, drawn: Drawn) -> str:
    low, high = (end([end(each[part.name]) for each in drawn.versions]) for end in (np.min, np.max))
    size = counted(part.shape[0], "number") if len(part.shape) == 1 else f"{format_shape(part.shape)} numbers"
    text = f"The network gets {size}, here from {low:.3g} to {high:.3g}."
    if isinstance(part.media, SoundFormat):
        return f"{text} Time runs across, and pitch up."
    if any(feature.categories for feature in part.features):
        return f"{text} Each category has a number of its own."
    return text
