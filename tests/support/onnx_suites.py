"""ONNX's own test models, run through the importer."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from layerloom.core.formats.onnx_in.refusals import ImportRefusedError
from layerloom.core.prediction.inference import predict
from layerloom.core.transfer.importing import read_import

DEBIAN = Path("/usr/share/libonnx-testdata/data")


def package_cases():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for case in collect_testcases(None):
            yield case.name, case.model, *case.data_sets[0]


def debian_cases(suite):
    for folder in sorted((DEBIAN / suite).iterdir()):
        model, data = onnx.load(folder / "model.onnx"), folder / "test_data_set_0"
        weights = {each.name for each in model.graph.initializer}
        inputs = [each for each in model.graph.input if each.name not in weights]
        yield folder.name, model, _read(data, "input", inputs), _read(data, "output", model.graph.output)


def _read(folder, side, declared):
    return [
        onnx.load_tensor(folder / f"{side}_{number}.pb") if each.type.HasField("tensor_type") else None
        for number, each in enumerate(declared)
    ]


def _array(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) else None


def outcome(model, inputs, outputs, path):
    """“matches”, “refused” or “wrong”. If the model is refused as it is, all inputs but the first become weights.

    The importer's own comparison with onnxruntime is off, so that it can't hide a wrong result.
    """
    weights = {each.name for each in model.graph.initializer}
    names = [each.name for each in model.graph.input if each.name not in weights]
    inputs = dict(zip(names, map(_array, inputs), strict=False))
    for free in dict.fromkeys([len(names), 1]):
        bound = onnx.ModelProto.FromString(model.SerializeToString())
        for name in names[free:]:
            if inputs.get(name) is not None:
                bound.graph.initializer.append(numpy_helper.from_array(inputs[name], name))
        if not names:
            return "refused"
        onnx.save(bound, path)
        try:
            imported = read_import(path, compare=False)
        except ImportRefusedError as error:
            assert all(each.node and each.operator and each.reason for each in error.refusals)
            continue
        return "matches" if _matches(imported, inputs, [*map(_array, outputs)]) else "wrong"
    return "refused"


def _matches(imported, inputs, outputs):
    model = imported.model
    steps_first = any("steps×batch" in note for note in imported.notes)
    arrays = {node.name: inputs[node.name].astype(np.float32) for node in model.analysis.inputs}
    arrays = {name: np.ascontiguousarray(x.swapaxes(0, 1)) if steps_first else x for name, x in arrays.items()}
    is_one_row = any("a single row" in note for note in imported.notes)
    arrays = {name: x.reshape((1, -1) if is_one_row else (-1, 1)) if x.ndim == 1 else x for name, x in arrays.items()}
    results = predict(model.analysis, model.weights, None, arrays, 1).values()
    for ours, theirs in zip(results, outputs, strict=True):
        theirs = np.moveaxis(theirs, -2, 0) if steps_first else theirs
        if ours.squeeze().shape != theirs.squeeze().shape:
            return False
        tolerance = 1e-3 if theirs.dtype == np.float16 else 1e-5
        if not np.allclose(ours.squeeze(), theirs.squeeze().astype(float), 1e-3, tolerance, equal_nan=True):
            return False
    return True


def tally(cases, folder):
    """The counts, and the names of the cases that are wrong."""
    found = {name: outcome(model, inputs, outputs, folder / "case.onnx") for name, model, inputs, outputs in cases}
    return Counter(found.values()), [name for name, result in found.items() if result == "wrong"]
