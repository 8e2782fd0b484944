"""A whole network as the text of a Python module."""

import zlib
from textwrap import indent

from layerloom.core.formats.exporting.description import describe, in_quotes
from layerloom.core.formats.exporting.job import Job
from layerloom.core.formats.exporting.lowered import lowered_layers
from layerloom.core.formats.torch_out.boxes import yolo_boxes
from layerloom.core.formats.torch_out.layers import add_layer
from layerloom.core.formats.torch_out.operations import reshaped
from layerloom.core.formats.torch_out.preprocessing import postprocess, preprocess
from layerloom.core.formats.torch_out.script import Script, items
from layerloom.core.program.values import Value, Weight

_HEADING = '"""A network from Layerloom. `load()` returns it with its weights, ready to predict for a batch."""'

_IMPORTS = """from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file
from torch import nn"""

_LOAD = """def load(weights=Path(__file__).with_suffix(".safetensors")):
    with safe_open(weights, "pt") as file:
        if (file.metadata() or {{}}).get("stamp") not in (None, "{stamp}"):
            raise ValueError(f"{{weights}} is from another export than this module. Export again.")
    network = Network()
    network.load_state_dict(load_file(weights))
    return network.eval()"""


def module_source(job: Job) -> tuple[str, str, dict[Weight, str]]:
    """The text, the stamp by which it knows its own weights, and each weight's name in the module's state."""
    script, signature, arguments = Script(), job.signature, {}
    same: dict[Value, Value] = {}
    for each in signature.inputs:
        arguments[raw := Value(each.shape)] = each.name
        ready = preprocess(script, each, raw)
        for layer in each.layers:
            (value,) = job.analysis.facts[layer].values
            if value.shape == ready.shape:
                same[value] = ready
            else:
                script.say([value], reshaped(ready, value.shape), [ready])
    for lowered in lowered_layers(job.analysis):
        add_layer(script, lowered)
    results = [(yolo_boxes if each.boxes else postprocess)(script, each) for each in signature.outputs]
    names, lines, returned = script.forward(arguments, results, same)
    network = [
        "class Network(nn.Module):",
        "    def __init__(self):",
        indent("\n".join(["super().__init__()", *script.constructor]), " " * 8),
        "",
        f"    def forward(self, {items(names)}):",
        indent("\n".join([*lines, f"return {items(returned)}"]), " " * 8),
    ]
    about = "\n".join(f"# {line}" for line in describe(signature, job.analysis))
    head = "\n\n".join([_HEADING, about, _IMPORTS, *_classes(job)])
    text = "\n\n\n".join([head, *script.helpers, "\n".join(network)])
    stamp = f"{zlib.crc32(text.encode()):08x}"
    return f"{text}\n\n\n{_LOAD.format(stamp=stamp)}\n", stamp, script.keys


def _classes(job: Job) -> list[str]:
    """Those of the first output that has any. The heading lists every output's."""
    classes = next((each.classes for each in job.signature.outputs if each.classes), None)
    if not classes:
        return []
    listed = [ascii(name) if not name.isprintable() else in_quotes(name) for name in classes]
    if len(items(listed)) < 100:
        return [f"CLASSES = [{items(listed)}]"]
    return ["CLASSES = [\n" + "".join(f"    {each},\n" for each in listed) + "]"]
