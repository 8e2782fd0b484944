"""Making a project from another program's model, or from a graph alone."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from layerloom.core.arrays import Shape
from layerloom.core.drawing.placement import placed
from layerloom.core.errors import SettingError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.graph_json import read_drawing
from layerloom.core.layers.ends import Input
from layerloom.core.model import Model

ONNX, JSON = ".onnx", ".json"

InputShapes: TypeAlias = Sequence[int] | Mapping[str, Sequence[int]] | None


@dataclass(frozen=True)
class Imported:
    """`notes` are sentences for the user. `difference` is the largest from onnxruntime, if the two were compared."""

    model: Model
    notes: tuple[str, ...]
    difference: float | None = None


def import_model(path: str | os.PathLike[str], input_shape: InputShapes = None) -> Model:
    """Reads an ONNX model, or a graph that was exported as .json.

    Where an ONNX file leaves lengths open, `input_shape` gives a sample's shape, or one for each input by name.
    """
    return read_import(Path(path), input_shape).model


def read_import(path: Path, input_shape: InputShapes = None, *, compare: bool = True) -> Imported:
    named = input_shape if isinstance(input_shape, Mapping) else {} if input_shape is None else {"": input_shape}
    shapes = {name: Input(tuple(shape)).shape for name, shape in named.items()}
    if path.suffix.lower() == JSON:
        if shapes:
            raise SettingError(f"{path}: a graph's input layers have their shapes already.")
        return Imported(Model(placed(read_drawing(path))), ("A graph has no weights, so it needs training.",))
    if path.suffix.lower() != ONNX:
        raise FileError(
            f"{path}: only {ONNX} and {JSON} files hold a network. Weights are loaded into a project that has one."
        )
    from layerloom.core.formats.onnx_in.importer import read_onnx

    try:
        found = read_onnx(path, shapes, compare=compare)
    except MemoryError:
        raise FileError(f"{path}: this computer has too little free memory to import it.") from None
    project = replace(placed(found.project), keeps_scaling=True)
    return Imported(Model(project, found.weights, found.weights), found.notes, found.difference)


def parse_shape(text: str) -> Shape:
    """A sample's shape as a person types it, such as 3x224x224."""
    shape: Shape = Input.fields()[0].parse(text)
    return shape
