"""Small ONNX models, built node by node, and what the importer makes of them."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from layerloom.core.transfer.importing import read_import


class Sketch:
    """`sketch.Relu(x)` adds a node and returns its output's name. Arrays, lists and numbers become initialisers."""

    def __init__(self, shape, batch="N", opset=17, element=onnx.TensorProto.FLOAT):
        self.shape, self.batch, self.opset = shape, batch, opset
        self.inputs = [helper.make_tensor_value_info("x", element, [batch, *shape])]
        self.nodes, self.constants, self.random = [], [], np.random.default_rng(0)

    def __getattr__(self, operator):
        def add(*inputs, name=None, outputs=1, **attributes):
            names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            made = [f"v{len(self.nodes)}_{number}" for number in range(outputs)]
            self.nodes.append(helper.make_node(operator, names, made, name, **attributes))
            return made[0] if outputs == 1 else made

        return add

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        return self.constant(self.random.uniform(-1, 1, shape))

    def model(self, *outputs):
        ends = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "sketch", self.inputs, ends, self.constants)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", self.opset)])

    def save(self, path, *outputs):
        onnx.save(self.model(*outputs), path)
        return path

    def imported(self, folder, output):
        """The model, once it is seen to give what onnxruntime does. The importer's own comparison is off."""
        path = self.save(folder / "sketch.onnx", output)
        model = read_import(path, compare=False).model
        x = self.random.standard_normal((2 if self.batch == "N" else self.batch, *self.shape), np.float32)
        np.testing.assert_allclose(model.predict(x), run(path, x), rtol=1e-4, atol=1e-4, strict=True)
        return model


def run(path, x):
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return session.run(None, {session.get_inputs()[0].name: x})[0]


def kinds(model):
    """Those between the input and the output."""
    return " ".join(node.layer.kind for node in model.analysis.order[1:-1])


def classifier(path, shape=(1, 8, 8), classes=2):
    """It ends in logits."""
    s = Sketch(shape)
    y = s.GlobalMaxPool(s.Relu(s.Conv("x", s.weights(4, shape[0], 3, 3), s.weights(4))))
    return s.save(path, s.Gemm(s.Flatten(y), s.weights(classes, 4), s.weights(classes), transB=1))
