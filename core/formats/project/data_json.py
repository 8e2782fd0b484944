"""The data's recipe and preprocessing in project.json, and back."""

import math
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.encoding import Feature, TableLayout
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.recipe import ColumnChoice, DecimalMark
from layerloom.core.data.schema import BoxSchema, InputSchema, Scaling, Schema, TargetSchema, Task
from layerloom.core.data.sources import is_path
from layerloom.core.formats.records import Record, Sizes, as_record, parse_json

_Source = Annotated[str, Field(pattern=r"^[^\x00]+$")]


class DataRecord(Record):
    source: _Source
    validation: Annotated[float, Field(ge=0, lt=1)] = 0.1
    task: Task | None = None
    fingerprint: str = ""
    target: str | None = None
    group: str | None = None
    image_size: tuple[int, int] | None = None
    image_fit: Literal["stretch", "crop", "pad"] = "stretch"
    clip_seconds: float | None = None
    columns: tuple[ColumnChoice, ...] = ()
    joined: _Source | None = None
    second_input: bool = False
    window: int | None = None
    stride: int | None = None
    split_seed: int = 0
    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    match_case: bool = False
    finds_clocks: bool = False

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        DataRecipe(**self.choices())
        return self

    def choices(self) -> dict[str, Any]:
        # A log from before `finds_clocks` keeps the inputs that its network was drawn for.
        return dict(self) | {"finds_clocks": self.finds_clocks or not self.window}


class ArrayRecord(Record):
    name: str
    shape: Sizes
    scale: tuple[float, ...] = (1.0,)
    offset: tuple[float, ...] = (0.0,)
    axis: Literal[0, -1] = 0
    beyond_unit: bool = False

    @model_validator(mode="after")
    def _check_scaling(self) -> Self:
        if not {len(self.scale), len(self.offset)} <= {1, self.shape[self.axis]} or 0 in self.scale:
            raise ValueError("scale and offset need one number each, or one per channel, and no scale may be 0")
        return self


class InputRecord(ArrayRecord):
    features: tuple[Feature, ...] = ()
    picture: PictureFormat | None = None
    sound: SoundFormat | None = None

    @model_validator(mode="after")
    def _check_encoding(self) -> Self:
        media = self.picture or self.sound
        if sum(map(bool, (self.features, self.picture, self.sound))) > 1:
            raise ValueError("an input comes from columns, pictures or sounds, and not from several of them")
        if media and math.prod(media.shape) != math.prod(self.shape):
            raise ValueError("the shape must be that of the pictures or sounds")
        if self.features and sum(feature.size for feature in self.features) != self.shape[self.axis]:
            raise ValueError("the shape must be the number of values that the columns give")
        return self


class TargetRecord(ArrayRecord):
    classes: tuple[str, ...] | None = None
    boxes: BoxSchema | None = None

    @model_validator(mode="after")
    def _check_boxes(self) -> Self:
        if self.boxes and (self.classes is not None or self.shape[1:] != (5,)):
            raise ValueError("a target of boxes has five numbers for each box, and names its classes under “boxes”")
        if self.boxes and not (0 < len(self.boxes.classes) == len(set(self.boxes.classes)) and self.boxes.scale > 0):
            raise ValueError("boxes need classes whose names differ, and a scale above 0")
        return self

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if self.classes is not None and not self.shape == (len(self.classes),) == (len(set(self.classes)),):
            raise ValueError("the shape must be the number of classes, and their names must differ")
        return self


class SchemaRecord(Record):
    inputs: Annotated[list[InputRecord], Field(min_length=1)]
    targets: list[TargetRecord]
    table: TableLayout | None = None

    @model_validator(mode="after")
    def _check_windows(self) -> Self:
        window, stride = (self.table.window, self.table.stride) if self.table else (None, None)
        if window is not None and not (window in self.inputs[0].shape and stride and stride > 0):
            raise ValueError("a window needs a stride, and must be as long as the input")
        return self


def recipe_document(recipe: DataRecipe, folder: Path) -> dict[str, Any]:
    """`folder` is where the file will be; the data's path is stored relative to it."""
    # What was not chosen is left out, so that a project opens in any Layerloom that has what it uses.
    unused = {each.name for each in fields(recipe) if each.kw_only and getattr(recipe, each.name) == each.default}
    document = {name: value for name, value in asdict(recipe).items() if name not in unused}
    document.pop("finds_clocks", None)
    if recipe.window and recipe.finds_clocks:
        document["finds_clocks"] = True
    return document | {name: _relative(document[name], folder) for name in ("source", "joined") if name in document}


def read_recipe(record: DataRecord, folder: Path) -> DataRecipe:
    paths: dict[str, Any] = {
        "source": _absolute(record.source, folder),
        "joined": record.joined and _absolute(record.joined, folder),
    }
    return DataRecipe(**record.choices() | paths)


def schema_document(schema: Schema) -> dict[str, Any]:
    """The schema as plain values, for JSON."""

    def entry(part: InputSchema | TargetSchema) -> dict[str, Any]:
        return {"name": part.name, "shape": part.shape, **asdict(part.scaling), "beyond_unit": part.beyond_unit}

    def encoding(part: InputSchema) -> dict[str, Any]:
        if part.media:
            return {"picture" if isinstance(part.media, PictureFormat) else "sound": asdict(part.media)}
        return {"features": [asdict(feature) for feature in part.features]} if part.features else {}

    def meaning(part: TargetSchema) -> dict[str, Any]:
        return {"classes": part.classes} | ({"boxes": asdict(part.boxes)} if part.boxes else {})

    return {
        "inputs": [entry(part) | encoding(part) for part in schema.inputs],
        "targets": [entry(part) | meaning(part) for part in schema.targets],
    } | ({"table": asdict(schema.table)} if schema.table else {})


def read_schema(record: SchemaRecord) -> Schema:
    def scaling(part: ArrayRecord) -> Scaling:
        return Scaling(part.scale, part.offset, part.axis)

    return Schema(
        tuple(
            InputSchema(
                x.name, x.shape, scaling(x), beyond_unit=x.beyond_unit, features=x.features, media=x.picture or x.sound
            )
            for x in record.inputs
        ),
        tuple(
            TargetSchema(y.name, y.shape, y.classes, scaling(y), beyond_unit=y.beyond_unit, boxes=y.boxes)
            for y in record.targets
        ),
        record.table,
    )


def decode_schema(text: str, place: str) -> Schema:
    """From the metadata of an export."""
    return read_schema(as_record(SchemaRecord, parse_json(text.encode(errors="replace"), place), place))


def _relative(source: str, folder: Path) -> str:
    if not is_path(source):
        return source
    try:
        relative = Path(os.path.relpath(source, folder)).as_posix()
    except ValueError:  # Windows has no path from one drive to another.
        return Path(source).as_posix()
    return relative if is_path(relative) else f"./{relative}"


def _absolute(source: str, folder: Path) -> str:
    return os.path.normpath(folder / source) if is_path(source) else source
