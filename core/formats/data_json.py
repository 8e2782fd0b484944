"""The data's recipe and preprocessing in project.json, and back."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.readers.samples import SAMPLE_PREFIX
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.formats.records import Record, Sizes


class DataRecord(Record):
    source: Annotated[str, Field(pattern=r"^[^\x00]+$")]
    validation: Annotated[float, Field(ge=0, lt=1)] = 0.1
    task: Literal["classification", "regression"] | None = None
    fingerprint: str = ""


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


class TargetRecord(ArrayRecord):
    classes: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if self.classes is not None and not self.shape == (len(self.classes),) == (len(set(self.classes)),):
            raise ValueError("the shape must be the number of classes, and their names must differ")
        return self


class SchemaRecord(Record):
    inputs: Annotated[list[ArrayRecord], Field(min_length=1)]
    targets: list[TargetRecord]


def recipe_document(recipe: DataRecipe, folder: Path) -> dict[str, Any]:
    """`folder` is where the file will be; the data's path is stored relative to it."""
    return asdict(replace(recipe, source=_relative(recipe.source, folder)))


def read_recipe(record: DataRecord, folder: Path) -> DataRecipe:
    return DataRecipe(_absolute(record.source, folder), record.validation, record.task, record.fingerprint)


def schema_document(schema: Schema) -> dict[str, Any]:
    """The schema as plain values, for JSON."""

    def entry(part: InputSchema | TargetSchema) -> dict[str, Any]:
        return {"name": part.name, "shape": part.shape, **asdict(part.scaling), "beyond_unit": part.beyond_unit}

    return {
        "inputs": [entry(part) for part in schema.inputs],
        "targets": [entry(part) | {"classes": part.classes} for part in schema.targets],
    }


def read_schema(record: SchemaRecord) -> Schema:
    def scaling(part: ArrayRecord) -> Scaling:
        return Scaling(part.scale, part.offset, part.axis)

    return Schema(
        tuple(InputSchema(x.name, x.shape, scaling(x), beyond_unit=x.beyond_unit) for x in record.inputs),
        tuple(TargetSchema(y.name, y.shape, y.classes, scaling(y), beyond_unit=y.beyond_unit) for y in record.targets),
    )


def _relative(source: str, folder: Path) -> str:
    if source.startswith(SAMPLE_PREFIX):
        return source
    try:
        relative = Path(os.path.relpath(source, folder)).as_posix()
    except ValueError:  # Windows has no path from one drive to another.
        return Path(source).as_posix()
    return f"./{relative}" if relative.startswith(SAMPLE_PREFIX) else relative


def _absolute(source: str, folder: Path) -> str:
    return source if source.startswith(SAMPLE_PREFIX) else os.path.normpath(folder / source)
