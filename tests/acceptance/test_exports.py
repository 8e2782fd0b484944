"""ONNX and PyTorch give what the engine does: for every template once it is trained, and for many random graphs."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.formats.exports import FORMATS
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.templates.catalogue import template_data, template_names
from support.exported import RUNNERS, assert_exports_as_it_predicts, shaken
from support.random_graphs import random_graph, varied_graph

pytestmark = pytest.mark.acceptance

_MULTIPLY_ADDS = 2e10


def trained(name):
    """On as much of its sample as a few seconds allow, and at least a few batches."""
    data = template_data(name)
    project = ll.from_template(name, data)
    for node in project.graph.nodes:
        if isinstance(node.layer, YoloLoss):  # So short a run leaves it sure of few boxes.
            project = replace(project, graph=project.graph.replace_layer(node.id, node.layer.replace(confidence=0.05)))
    model = ll.Model(project)
    samples = max(96, int(_MULTIPLY_ADDS / model.analysis.multiply_adds))
    some = replace(
        data, train=replace(data.train, rows=np.random.default_rng(0).permutation(data.train.rows)[:samples])
    )
    return ll.train(model, some, epochs=min(4, -(-samples // len(data.train))), threads=1), data


@pytest.mark.parametrize("name", template_names())
def test_every_trained_template(name, tmp_path):
    pytest.importorskip("onnxruntime"), pytest.importorskip("torch")
    model, data = trained(name)
    for suffix in RUNNERS:
        if (name, suffix) == ("region-proposals", ".py"):
            assert "proposals" in " ".join(each.layer for each in FORMATS[suffix].obstacles(model.analysis))
            continue
        check = model.export(tmp_path / f"net{suffix}", data=data).check
        assert check.passed and "random" not in check.message and "Neither finds" not in check.message, check.message
        if any(each.classes and not each.boxes for each in signature_of(model.analysis).outputs):
            assert check.difference < 1e-4


@pytest.mark.parametrize("seed", range(8, 208))
def test_random_graphs(seed, tmp_path):
    graph = varied_graph(seed, 16) if seed % 4 else random_graph(seed, 16)
    assert_exports_as_it_predicts(shaken(graph, seed), tmp_path, samples=1 + seed % 5)
