"""An export's inputs and outputs in words for a person, and as metadata for a program."""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from layerloom.core.arrays import format_shape
from layerloom.core.data.encoding import Feature
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.formats.exporting.signature import BOX_COLUMNS, ExportedInput, ExportedOutput, Signature, is_scaled
from layerloom.core.formats.project.data_json import schema_document
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import rebuilds_input
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.wording import quoted

_COARSE = 1e-3  # of a column's spread
_FITS = {"stretch": "Stretch", "crop": "Resize and crop the middle", "pad": "Resize and pad with zeros"}


def describe(signature: Signature, analysis: Analysis) -> list[str]:
    """Lines of printable text, with users' names in JSON's quotes. A format must still escape its own comment marks."""
    lines = [line for each in signature.inputs for line in _input_lines(each)]
    return lines + [line for each in signature.outputs for line in _output_lines(each, analysis)]


def metadata(signature: Signature, analysis: Analysis) -> dict[str, str]:
    """All but the description are JSON. `preprocessing` is the project's schema, as in project.json."""
    inputs = [
        {"name": each.name, "shape": each.shape, "array": each.part.name, "layers": _names(analysis, each.layers)}
        for each in signature.inputs
    ]
    outputs = [{"name": each.name, "shape": each.shape, "classes": each.classes} for each in signature.outputs]
    found: dict[str, object] = {"inputs": inputs, "outputs": outputs}
    if analysis.schema:
        found["preprocessing"] = schema_document(analysis.schema)
    if classes := next((each.classes for each in signature.outputs if each.classes), None):
        found["classes"] = classes
    return {"description": "\n".join(describe(signature, analysis))} | _as_json(found)


def cautions(signature: Signature) -> Iterator[str]:
    """An export takes float32, whose seven digits may be too few for a column, such as one of timestamps."""
    for each in signature.inputs:
        if columns := each.columns:
            steps = np.spacing(np.abs(columns.origin))
            for slot in np.flatnonzero(steps * np.abs(each.scaling.scale) > _COARSE):
                name = quoted(each.part.features[columns.source[slot]].column)
                yield f"Float32 holds the column {name} only to the nearest {steps[slot]:.2g}, which can alter results."


def in_quotes(text: str) -> str:
    """As a JSON string on one line. Accents stay, and whatever can't be printed is escaped."""
    return "".join(
        each if each.isprintable() else json.dumps(each)[1:-1] for each in json.dumps(text, ensure_ascii=False)
    )


def _as_json(found: Mapping[str, object]) -> dict[str, str]:
    return {key: json.dumps(value) for key, value in found.items()}


def _names(analysis: Analysis, layers: Sequence[str]) -> list[str]:
    return [analysis.graph.node(layer).name for layer in layers]


def _heading(side: str, each: ExportedInput | ExportedOutput) -> str:
    values = f"float32 value{'s' * (each.size > 1)}"
    return f"{side} {in_quotes(each.name)}: {format_shape(each.shape)} {values} for each sample."


def _input_lines(each: ExportedInput) -> Iterator[str]:
    yield _heading("Input", each)
    media, features = each.part.media, each.part.features
    if sound := each.sound:
        yield f"  {sound.seconds:.4g} s of mono PCM sound at {sound.rate} Hz, from -1 to 1 (16-bit samples / 32768)."
        yield "  Of a longer sound, pass the loudest stretch; after a shorter one, pass zeros."
        yield (
            f"  The log-mel step is included: {sound.bands} bands from {sound.low:g} to {sound.high:g} Hz, "
            f"a Hann window of {sound.window} samples, every {sound.hop}."
        )
    elif isinstance(media, PictureFormat):
        order = f"{media.channels} channels" if media.planes else "grey" if media.channels == 1 else "red, green, blue"
        span = f"from 0 to {media.full_scale:g}"
        units = {"uint8": span, "uint16": f"as stored ({span} in training)"}.get(media.depth, "as stored")
        yield f"  A picture, channels first ({order}), top row first, with values {units}."
        yield f"  {_FITS[media.fit]} to {media.height} high and {media.width} wide beforehand (bilinear, antialiased)."
    elif features:
        rows = each.size // len(features)
        by_columns = "columns × rows: all of one column, then all of the next"
        layout = by_columns if each.axis == 0 else "rows × columns: one whole row, then the next"
        if rows > 1:
            yield f"  A window of {rows} rows, oldest first, as {layout}."
            yield "  Take the rows at the same rate as in the log that it was trained on."
        yield "  Numbers are in the table's own units, or NaN if they are missing."
        if any(feature.kind == "category" for feature in features):
            yield "  A category is its index, or -1 for none of them."
        yield from (f"    {place}: {_column(feature)}" for place, feature in enumerate(features))
    elif each.part.scaling.scale == (1 / 255,):
        yield "  Values from 0 to 255" + (", channels first." if len(each.shape) == 3 else ".")
    elif is_scaled(each.scaling):
        yield "  Values in the training data's own units."
    yield "  Scaling is included: pass raw values." if is_scaled(each.scaling) else "  Values are used as they are."


def _column(feature: Feature) -> str:
    name = in_quotes(feature.column)
    if feature.kind == "category":
        listed = ", ".join(f"{place} {in_quotes(each)}" for place, each in enumerate(feature.categories))
        return f"{name}, a category: {listed}"
    what = "a date, as days since 1970-01-01" if feature.kind == "date" else "a number"
    return f"{name}, {what}; NaN stands for {feature.fill:.10g}"


def _output_lines(each: ExportedOutput, analysis: Analysis) -> Iterator[str]:
    yield _heading("Output", each)
    if boxes := each.boxes:
        height, width = boxes.picture
        yield f"  A row for each box, best first: {', '.join(BOX_COLUMNS)}. Spare rows have the class -1."
        yield f"  Corners are in pixels of the input, which is {height} high and {width} wide."
        if boxes.classes:
            yield f"  Boxes under a confidence of {boxes.confidence:g} are left out, and so is the weaker of two of"
            yield f"  one class that overlap by more than {boxes.overlap:g}.{' The classes:' * bool(each.classes)}"
        else:
            yield "  They are proposals, after suppression, and all of the class 0."
    elif each.classes:
        last = next((one for one in analysis.lowered.operations if each.value in one.outputs), None)
        what = "probability" if isinstance(last, SoftmaxOver) else "score"
        yield f"  A {what} for each class; the largest wins. The classes:"
    elif each.target:
        table = analysis.schema and analysis.schema.table
        column = table.target if table and not rebuilds_input(analysis.graph.node(each.layer)) else None
        yield f"  In the units of {in_quotes(column) if column else 'the targets that it was trained on'}."
    yield from (f"    {place}: {in_quotes(name)}" for place, name in enumerate(each.classes or ()))
