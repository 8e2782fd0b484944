"""A whole network as an ONNX model."""

from collections.abc import Iterable
from importlib.metadata import version

import onnx
from onnx import TensorProto, helper, numpy_helper

from layerloom.core.arrays import Shape
from layerloom.core.formats.exporting.description import metadata
from layerloom.core.formats.exporting.job import Job
from layerloom.core.formats.exporting.lowered import lowered_layers
from layerloom.core.formats.onnx_in.seal import seal
from layerloom.core.formats.onnx_out.boxes import answer
from layerloom.core.formats.onnx_out.draft import Draft, Step, Tensor
from layerloom.core.formats.onnx_out.layers import add_layer
from layerloom.core.formats.onnx_out.preprocessing import postprocess, preprocess
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Project

OPSET = 17
IR_VERSION = 8


def onnx_model(job: Job) -> onnx.ModelProto:
    signature = job.signature
    inputs = [Tensor(each.name) for each in signature.inputs]
    draft = Draft(job.weights, inputs[0])
    draft.scope = "preprocess"
    for each, raw in zip(signature.inputs, inputs, strict=True):
        ready = preprocess(draft, each, raw)
        for layer in each.layers:
            (value,) = job.analysis.facts[layer].values
            draft.tensors[value] = ready if value.shape == each.part.shape else draft.reshape(ready, value.shape)
    for lowered in lowered_layers(job.analysis):
        add_layer(draft, lowered)
    draft.scope = "postprocess"
    outputs: list[Tensor] = []
    for end in signature.outputs:
        y = answer(draft, end) if end.boxes else postprocess(draft, end, draft.tensors[end.value])
        outputs.append(draft.add("Identity", y) if y in inputs or y in outputs else y)
        outputs[-1].label = end.name
    steps = draft.steps_for(outputs)
    constants = {each: each.constant for step in steps for each in step.inputs if each and each.constant is not None}
    results = [each for step in steps for each in step.outputs]
    names = _unique([*inputs, *outputs, *constants, *results]) | _unique(steps)
    body = helper.make_graph(
        [_node(step, names) for step in steps],
        _text(job.path.stem),
        [_port(names[tensor], each.shape) for tensor, each in zip(inputs, signature.inputs, strict=True)],
        [_port(names[tensor], end.shape) for tensor, end in zip(outputs, signature.outputs, strict=True)],
        [numpy_helper.from_array(array, names[each]) for each, array in constants.items()],
    )
    about = metadata(signature, job.analysis)
    model = helper.make_model(
        body,
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="Layerloom",
        producer_version=version("layerloom"),
        doc_string=about["description"],
    )
    helper.set_model_props(model, about)
    # The importer finds weights by name. If one had to take another, the file is read like anyone's.
    holders = [draft.holders.get(weight) for weight in job.analysis.program().weights]
    if all(each and names.get(each) == each.label for each in holders):
        seal(model, _network_alone(job.analysis), str(job.path))
    return model


def _network_alone(analysis: Analysis) -> Project:
    """A model is shipped to others, so the canvas stays behind: its notes, its blocks and any layers left lying."""
    members = {node.id for node in analysis.network}
    return Project(analysis.graph.remove(*(node.id for node in analysis.graph.nodes if node.id not in members)))


def _text(name: str) -> str:
    """Runtimes pass names on as C strings, in UTF-8."""
    return name.replace("\0", " ").encode(errors="replace").decode()


def _unique(items: Iterable[Tensor | Step]) -> dict[Tensor | Step, str]:
    names: dict[Tensor | Step, str] = {}
    uses: dict[str, int] = {}
    for item in dict.fromkeys(items):
        name = label = _text(item.label)
        while name in uses:
            uses[label] += 1
            name = f"{label}_{uses[label]}"
        names[item], uses[name] = name, 1
    return names


def _node(step: Step, names: dict[Tensor | Step, str]) -> onnx.NodeProto:
    inputs, outputs = [names[each] if each else "" for each in step.inputs], [names[each] for each in step.outputs]
    return helper.make_node(step.operator, inputs, outputs, names[step], **step.attributes)


def _port(name: str, shape: Shape) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])
