"""Running exported files as their users would, beside `predict`."""

import runpy

import numpy as np
import pytest

from layerloom.core import Model, Project
from layerloom.core.weights import complete_weights


def in_onnxruntime(path, *inputs):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return session.run(None, {each.name: x for each, x in zip(session.get_inputs(), inputs, strict=True)})


def torch_module(path):
    pytest.importorskip("torch")
    return runpy.run_path(str(path))["load"]()


def in_pytorch(path, *inputs):
    torch = pytest.importorskip("torch")
    with torch.no_grad():
        outputs = torch_module(path)(*map(torch.tensor, inputs))
    return [each.numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])]


RUNNERS = {".onnx": in_onnxruntime, ".py": in_pytorch}


def exported_outputs(model, path, *inputs):
    model.export(path, check=False)
    return RUNNERS[path.suffix](path, *inputs)


def shaken(network, seed=0):
    """A model in which no weight has its first value, so that a bias or a running mean that is left out shows."""
    model, random = Model(network if isinstance(network, Project) else Project(network)), np.random.default_rng(seed)
    weights = {
        layer: {name: (array + random.uniform(-0.1, 0.1, array.shape)).astype("f4") for name, array in held.items()}
        for layer, held in complete_weights(model.analysis, {}, seed).items()
    }
    return Model(model.project, weights)


def assert_close(given, wanted):
    """Within 1e-4, or that share of the largest value if it is above 1."""
    assert len(given) == len(wanted)
    for ours, theirs in zip(wanted, given, strict=True):
        assert (theirs.shape, theirs.dtype) == (ours.shape, np.float32)
        assert np.isfinite(ours).all()
        np.testing.assert_allclose(theirs, ours, rtol=0, atol=1e-4 * max(1, np.abs(ours).max()))


def assert_exports_as_it_predicts(model, folder, samples=3, suffixes=tuple(RUNNERS)):
    random, facts = np.random.default_rng(1), model.analysis.facts
    shapes = {node.name: facts[node.id].shapes[0] for node in model.analysis.inputs}
    inputs = {name: 2 * random.standard_normal((samples, *shape), np.float32) for name, shape in shapes.items()}
    wanted = model.predict_outputs(model.gather(inputs))
    for suffix in suffixes:
        assert_close(exported_outputs(model, folder / f"net{suffix}", *inputs.values()), list(wanted.values()))


def assert_finds_the_same_boxes(model, path, pictures):
    """As `detect`, row for row, for pictures of the working size. Returns how many there are."""
    (table,) = exported_outputs(model, path, pictures)
    for rows, found in zip(table, model.detect(pictures).pictures, strict=True):
        count = len(found.boxes)
        np.testing.assert_allclose(rows[:count, :4], found.boxes, atol=2e-3)
        np.testing.assert_allclose(rows[:count, 4:], np.column_stack([found.confidence, found.labels]), atol=1e-4)
        assert (rows[count:] == (0, 0, 0, 0, 0, -1)).all()
    return int((table[..., 5] >= 0).sum())
