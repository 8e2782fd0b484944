"""Reading a sample that was typed into a form."""

import math
import re
from collections.abc import Mapping

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.errors import DataError
from layerloom.core.data.inputs import Inputs
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.model import Model
from layerloom.core.results.columns import value_names

_MOST_COLUMNS, _MOST_NUMBERS = 200, 16
_LARGEST = float(np.finfo(np.float32).max)


def file_column(schema: Schema) -> str | None:
    return schema.table.file if schema.table and any(part.media for part in schema.inputs) else None


def can_type(schema: Schema) -> bool:
    flat = [len(part.shape) == 1 for part in schema.inputs]
    return all(flat) or (any(flat) and file_column(schema) is not None)


def is_one_field(part: InputSchema) -> bool:
    """Whether it has too many values for a field each."""
    return len(part.features) > _MOST_COLUMNS if part.features else part.shape[0] > _MOST_NUMBERS


def field_names(part: InputSchema) -> list[str]:
    """For an input with no stored columns."""
    return value_names(part.name, 1 if is_one_field(part) else part.shape[0])


def typed_inputs(model: Model, schema: Schema, cells: Mapping[str, str]) -> Inputs:
    """`cells` has each field's text, by the field's name."""
    if not any(part.features for part in schema.inputs):
        return model.gather({part.name: _plain_input(part, cells)[None] for part in schema.inputs})
    row = dict(cells)
    for part in schema.inputs:
        if part.features and is_one_field(part):
            text = row.pop(part.name)
            values = text.split(next((mark for mark in "\t;," if mark in text), None))
            if len(values) != len(part.features):
                raise DataError(f"The row needs {len(part.features):,} values, not {len(values):,}.")
            row |= {feature.column: value.strip() for feature, value in zip(part.features, values, strict=True)}
    return model.gather_row(row)


def _plain_input(part: InputSchema, cells: Mapping[str, str]) -> Array:
    if not is_one_field(part):
        return np.array([_number(cells[name], name) for name in field_names(part)], np.float32)
    text = cells[part.name].strip("[](),; \t\n")
    words = re.split(r"[\s;]+" if re.search(r"[\t;]", text) else r"[\s,]+", text) if text else []
    if len(words) != part.shape[0]:
        raise DataError(f"“{part.name}” needs {part.shape[0]:,} numbers, not {len(words):,}.")
    return np.array([_number(word, part.name) for word in words], np.float32)


def _number(text: str, name: str) -> float:
    """A comma is a decimal mark, unless it could just as well part thousands."""
    if not (text := text.strip()):
        raise DataError(f"“{name}” needs a number.")
    if re.fullmatch(r"[-−+]?[1-9]\d{0,2},\d{3}", text):
        raise DataError(f"“{name}”: {text} can be read in two ways. Leave out the comma, or use a point.")
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not abs(number) <= _LARGEST:
        raise DataError(f"“{name}”: “{text}” is not a number that the network can take.")
    return number
