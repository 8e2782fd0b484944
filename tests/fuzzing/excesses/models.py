"""ONNX models that are past a limit."""

from functools import partial

import onnx

from fuzzing.excesses import excess
from fuzzing.forging import GB, MB, hollow, put
from layerloom import core as ll
from support.onnx_models import Sketch


def _importing(folder, build, shape=(3,)):
    sketch = Sketch(shape)
    return partial(ll.import_model, sketch.save(folder / "m.onnx", build(sketch)))


def _chained(sketch, operator, count, *more):
    value = "x"
    for _ in range(count):
        value = getattr(sketch, operator)(value, *more)
    return value


def _with_functions(folder, depth, body, **attributes):
    sketch = Sketch([3])
    model = sketch.model(sketch.f0("x", domain="own", **attributes))
    model.opset_import.append(onnx.helper.make_opsetid("own", 1))
    for level in range(depth):
        nodes = [onnx.helper.make_node(f"f{level + 1}", [f"a{at}"], [f"a{at + 1}"], domain="own") for at in range(body)]
        for node in nodes:
            node.attribute.extend(onnx.AttributeProto(name=key, ref_attr_name=key) for key in attributes)
        ends = ["a0"], [f"a{body}"]
        function = onnx.helper.make_function("own", f"f{level}", *ends, nodes, model.opset_import, list(attributes))
        model.functions.append(function)
    return partial(ll.import_model, put(folder / "m.onnx", model.SerializeToString()))


@excess("m.onnx: it takes 3.2 GB, and the limit is 2.1 GB.")
def long_model_file(folder):
    return partial(ll.import_model, hollow(folder / "m.onnx", 3 * GB))


@excess("m.onnx: it has over 200,000 nodes or 1,000,000 links between them")
def many_nodes(folder):
    return _with_functions(folder, 30, 3)


@excess("m.onnx: it has over 200,000 nodes or 1,000,000 links between them")
def many_links(folder):
    return _importing(folder, lambda s: s.Sum(*["x"] * 1_000_001))


@excess("m.onnx: it has over 200,000 nodes or 1,000,000 links between them", slow=True)
def many_plain_nodes(folder):
    return _importing(folder, lambda s: _chained(s, "Tanh", 200_001))


@excess("its functions call themselves, or are nested without end.")
def deep_functions(folder):
    return _with_functions(folder, 50, 1)


@excess("its functions would add over 1.5 GB, which is the limit.")
def copied_attribute(folder):
    return _with_functions(folder, 12, 2, value=bytes(MB))


@excess("m.onnx: reading it would take 5.4 GB of memory")
def copied_attribute_beyond_memory(folder):
    return _with_functions(folder, 10, 2, value=bytes(MB))


@excess("m.onnx: it would need over 10,000 layers, which is the limit.", slow=True)
def many_imported_layers(folder):
    return _importing(folder, lambda s: _chained(s, "Tanh", 10_001))


@excess("m.onnx: 10,000 nodes can't be turned into layers.", slow=True)
def many_refused_nodes(folder):
    return _importing(folder, lambda s: _chained(s, "Unknown", 10_000))


@excess("more constants, far more than the file's size explains.")
def folded_constants(folder):
    return _importing(folder, lambda s: s.Add("x", s.Tile([1.0], [GB])))


@excess("The layers would have far more weights than the file's size explains.", slow=True)
def shared_weights(folder):
    return _importing(folder, lambda s: _chained(s, "MatMul", 2000, s.weights(1000, 1000)), [1000])


@excess("One sample would have over 268,435,456 values.")
def huge_values(folder):
    return _importing(folder, lambda s: s.Pad("x", [0, 0, 4096, 4096] * 2), [8, 2, 2])


@excess("Its loops would run over 500,000 nodes in all.")
def long_loop_body(folder):
    def build(s):
        first = s.Transpose("x", perm=[1, 0, 2])
        nodes = [onnx.helper.make_node("Tanh", [first], [f"b{at}"]) for at in range(100)]
        return s.Loop(16_000, "", body=onnx.helper.make_graph(nodes, "body", [], []))

    return _importing(folder, build, [16_000, 3])
