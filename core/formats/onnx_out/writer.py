"""The ONNX export, and its check with onnxruntime."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from layerloom.core.arrays import Array
from layerloom.core.extras import lack_of
from layerloom.core.formats.exporting.job import Job, NotCheckedError, Obstacle, Rendered, RunError, Writer
from layerloom.core.formats.exporting.lowered import lacking, lowered_layers
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.formats.onnx_out.operations import OPERATIONS
from layerloom.core.formats.onnx_out.preprocessing import sound_numbers
from layerloom.core.graph.analysis import Analysis

# Protocol Buffers stop at 2 GiB, and the nodes need some of that.
_MOST_NUMBERS = 530_000_000


def _render(job: Job) -> Rendered:
    from layerloom.core.formats.onnx_out.document import onnx_model

    return Rendered({job.path.name: onnx_model(job).SerializeToString()})


def _obstacles(analysis: Analysis, int8: bool) -> list[Obstacle]:
    found = lacking(lowered_layers(analysis), OPERATIONS, "ONNX")
    sounds = [each.sound for each in signature_of(analysis).inputs if each.sound]
    if analysis.numbers[0] + sum(map(sound_numbers, sounds)) > _MOST_NUMBERS:
        found.append(Obstacle(None, "Its weights are more than the 2 GB that one ONNX file can hold."))
    return found


def _usage(path: Path, analysis: Analysis, int8: bool) -> str:
    signature = signature_of(analysis)
    names_classes = signature.outputs[0].classes and not signature.outputs[0].boxes
    lines = [*["import json", ""] * bool(names_classes), "import numpy as np", "import onnxruntime", ""]
    lines += [f"session = onnxruntime.InferenceSession({path.name!r})", "outputs = session.run(None, {"]
    lines += [
        f"    {each.name!r}: np.zeros({(1, *each.shape)}, np.float32),  # your samples" for each in signature.inputs
    ]
    lines += ["})", "print(outputs[0])"]
    if names_classes:
        lines += ["classes = json.loads(session.get_modelmeta().custom_metadata_map['classes'])"]
        lines += ["print(classes[outputs[0][0].argmax()])"]
    return "\n".join(lines)


def _run(job: Job, folder: Path, inputs: Sequence[Array]) -> Sequence[Array]:
    if lack := lack_of("verify"):
        raise NotCheckedError(lack)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # An export reports to nobody.
    try:
        onnxruntime = import_module("onnxruntime")
    except ImportError as error:
        raise NotCheckedError(f"onnxruntime can't be loaded: {error}") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        content = (folder / job.path.name).read_bytes()
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        return list(session.run(None, dict(zip((each.name for each in session.get_inputs()), inputs, strict=True))))
    except Exception as error:  # Its errors have no common base.
        raise RunError(str(error)) from None


WRITER = Writer(_render, _usage, _obstacles, _run)
