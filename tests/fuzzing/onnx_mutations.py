"""Changes to the fields of an ONNX model."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from layerloom.core.formats.onnx_in import seal
from layerloom.core.formats.onnx_in.folding import FOLDING
from layerloom.core.formats.onnx_in.walk import OPERATORS

_OPERATORS = sorted({*OPERATORS, *FOLDING, "If", "Loop"})
_SINGLE = (
    "axis",
    "group",
    "keepdims",
    "transA",
    "transB",
    "to",
    "ceil_mode",
    "blocksize",
    "size",
    "layout",
    "num_groups",
)
_LISTS = ("axes", "pads", "strides", "dilations", "kernel_shape", "perm", "split", "output_shape", "output_padding")
_WORDS = {
    "auto_pad": ("SAME_UPPER", "SAME_LOWER", "VALID"),
    "mode": ("reflect", "edge", "wrap", "linear", "nearest", "CRD"),
    "direction": ("reverse", "bidirectional"),
    "equation": ("ab,bc->ac", "...a->...a", "abc->cba", "abc,adc->abd"),
}


def mutated_model(mutator, content):
    model = onnx.ModelProto.FromString(content)
    was_sealed = seal.is_sealed(model)
    parts = list(_messages(model))
    kind = mutator.pick(*[onnx.NodeProto] * 4, *[onnx.TensorProto] * 2, onnx.AttributeProto, None, None, None)
    part = mutator.random.choice([each for each in parts if kind is None or isinstance(each, kind)])
    if was_sealed and mutator.chance(0.5):
        entry = mutator.random.choice(model.metadata_props)
        entry.value = mutator.json(entry.value).decode()
    elif isinstance(part, onnx.NodeProto) and mutator.chance(0.9):
        _change_node(mutator, part, model.graph)
    elif isinstance(part, onnx.TensorProto) and mutator.chance(0.8):
        _change_tensor(mutator, part)
    else:
        _change_field(mutator, part)
    for entry in model.metadata_props if was_sealed else ():
        if entry.key == "digest":  # which anyone can work out
            entry.value = seal._digest(model)
    return model.SerializeToString()


def _messages(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(inner)


def _some_wholes(mutator):
    return [mutator.pick(0, 1, 1, 2, 3, -1, mutator.whole()) for _ in range(mutator.pick(1, 1, 2, 2, 3, 4, 8))]


def _change_node(mutator, node, graph):
    kind = mutator.random.random()
    if kind < 0.3:
        node.op_type = mutator.random.choice(_OPERATORS)
        if mutator.chance(0.5):
            del node.attribute[:], node.input[mutator.pick(1, 2) :]
    elif kind < 0.6:
        word = mutator.pick(*_WORDS)
        name, value = mutator.pick(
            (mutator.pick(*_SINGLE), _some_wholes(mutator)[0]),
            (mutator.pick(*_LISTS), _some_wholes(mutator)),
            (mutator.pick("alpha", "beta", "epsilon"), mutator.fraction()),
            (word, mutator.pick(*_WORDS[word])),
        )
        node.attribute.append(helper.make_attribute(name, value))
    else:
        names = [each.name for each in (*graph.input, *graph.initializer)] + [each.output[0] for each in graph.node]
        if kind < 0.75:
            names = [f"new{len(graph.initializer)}"]
            numbers = np.array(_some_wholes(mutator), mutator.pick(np.int64, np.int64, np.float32))
            graph.initializer.append(numpy_helper.from_array(numbers, names[0]))
        at = mutator.random.randint(0, len(node.input))
        node.input[:] = [*node.input[:at], mutator.pick("", *names, *names), *node.input[at + 1 :]]


def _change_tensor(mutator, tensor):
    if tensor.external_data or mutator.chance(0.1):
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = mutator.pick(("location", mutator.word()), (mutator.pick("offset", "length"), str(mutator.whole())))
        tensor.external_data.add(key=place[0], value=place[1])
    else:
        tensor.CopyFrom(numpy_helper.from_array(mutator.array(numpy_helper.to_array(tensor)), tensor.name))


def _change_field(mutator, message):
    field, value = mutator.random.choice(message.ListFields())

    def other(old):
        if isinstance(old, int | float):
            return mutator.whole(old) if isinstance(old, int) else mutator.fraction(old)
        return mutator.raw(old) if isinstance(old, bytes) else mutator.word()

    if mutator.chance(0.15) or hasattr(value, "ListFields"):
        message.ClearField(field.name)
    elif isinstance(value, int | float | str | bytes):
        setattr(message, field.name, other(value))
    elif field.message_type or mutator.chance(0.3):
        items = mutator.reordered(value)
        message.ClearField(field.name)
        getattr(message, field.name).extend(items)
    else:
        at = mutator.random.randrange(len(value))
        value[at] = other(value[at])
