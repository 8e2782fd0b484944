"""Data that was read with no network in view takes N×A×B for grey pictures. A network may know better."""

from collections.abc import Sequence
from dataclasses import replace

from layerloom.core.arrays import Shape
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.fitting import fit_input


def with_sequences(data: Dataset, input_shapes: Sequence[Shape]) -> Dataset:
    """The data as if read with these shapes, in which each channel of a sequence has a scaling of its own."""
    shapes = {
        part.name: part.shape[1:]
        for part in data.schema.inputs
        if len(part.shape) == 3 and part.shape[0] == 1 and part.shape not in input_shapes
        if part.shape[1:] in input_shapes
    }
    if not shapes:
        return data

    def convert(split: Split) -> Split:
        return replace(split, inputs={name: x[:, 0] if name in shapes else x for name, x in split.inputs.items()})

    train = convert(data.train)
    validation, test = (None if split is None else convert(split) for split in (data.validation, data.test))
    inputs = tuple(
        replace(fit_input(part.name, train.inputs[part.name], train.rows), media=part.media)
        if part.name in shapes
        else part
        for part in data.schema.inputs
    )
    return replace(data, schema=replace(data.schema, inputs=inputs), train=train, validation=validation, test=test)
