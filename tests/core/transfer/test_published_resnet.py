"""The weights on the hub, against ResNet-18 in plain PyTorch."""

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file

from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed
from layerloom.core.training.feeding import input_feed
from layerloom.core.transfer.pretrained import from_pretrained
from support.pretrained import DEVIATIONS, MEANS, published_weights, torch_resnet18

pytest.importorskip("torch", reason="needs PyTorch: pip install '.[peers]'")


def test_it_gives_pytorchs_logits(shared):
    file = published_weights()
    model = from_pretrained(weights=file)
    with Image.open(min((shared / "data/bccd").rglob("*.jpg"))) as picture:
        blood = np.asarray(picture.resize((224, 224))).transpose(2, 0, 1)
    x = np.stack([blood, np.random.default_rng(0).integers(0, 256, blood.shape, np.uint8)])
    program = model.analysis.program()
    with open_engine(program, model.weights, 1) as engine:
        feed = Feed(input_feed(model.analysis.inputs, model.project.schema, {"x": x}))
        (logits,), _ = engine.forward(feed, np.arange(2), [program.objectives[0].scores])
    expected = torch_resnet18(load_file(file), (x / 255 - MEANS) / DEVIATIONS)
    print(f"The largest difference is {np.abs(logits - expected).max():.2g}.")
    assert np.ptp(expected) > 5
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-3)
