"""Exporting a model to ONNX, and importing it again."""

import numpy as np
import onnx

from layerloom.core.transfer.importing import import_model, read_import
from support.exported import assert_close


def assert_comes_back(model, path):
    """With the same layers, preprocessing and weights, from which the same outputs follow."""
    model.export(path, check=False)
    back = import_model(path)
    layers = [[(node.name, node.layer) for node in each.analysis.network] for each in (back, model)]
    assert [each for each in layers[0] if each[1].kind != "output"] == [e for e in layers[1] if e[1].kind != "output"]
    assert (back.project.graph.wires, back.project.schema) == (model.project.graph.wires, model.project.schema)
    for node in model.analysis.network:
        for weight in model.analysis.facts[node.id].weights:
            expected = weight.masked(model.weights[node.id][weight.name])
            np.testing.assert_array_equal(back.weights[node.id][weight.name], expected)
    return back


def assert_stripped_comes_back(model, path):
    """`path` holds the model's export."""
    stripped = onnx.load(path)
    del stripped.metadata_props[:]
    onnx.save(stripped, path)
    back, random, facts = read_import(path, compare=False).model, np.random.default_rng(0), model.analysis.facts
    inputs = {node.name: random.standard_normal((3, *facts[node.id].shapes[0]), "f4") for node in model.analysis.inputs}
    assert_close(*(list(each.predict_outputs(each.gather(inputs)).values()) for each in (back, model)))
