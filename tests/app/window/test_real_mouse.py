"""The whole main job, in the real application, by a real pointer."""

import itertools
import shutil
from collections import OrderedDict

import numpy as np
import pytest

from layerloom.core.data.loading import SAMPLE, load_data
from layerloom.core.model import load
from support.desktop import PATIENCE, open_desktop

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs the programs Xvfb and xdotool"
)

LAYERS = {
    "input": "input",
    "conv1": "conv2d",
    "relu1": "relu",
    "pool1": "max-pool2d",
    "dense1": "dense",
    "output": "output",
}
COMPILING = 240  # seconds that an empty kernel cache may take to fill


def draw(desktop):
    desktop.click(desktop.focus()["buttons"]["New"])
    state = desktop.wait(lambda state: not state["layers"])
    left, top = state["canvas"]
    for place, (name, kind) in enumerate(LAYERS.items()):
        desktop.click(state["search"])
        desktop.drag(desktop.type(kind)["palette"][kind], (left + 120 + place % 3 * 220, top + 60 + place // 3 * 150))
        state = desktop.wait(lambda state, name=name: name in state["layers"])
    for source, target in itertools.pairwise(LAYERS):
        desktop.drag(state["layers"][source]["output"], state["layers"][target]["input"])
        state = desktop.wait(lambda state, wire=[source, target]: wire in state["wires"])
    return state


def enter(desktop, field, text):
    desktop.click(desktop.wait(lambda state: field in state["fields"])["fields"][field])
    desktop.type(text)
    desktop.xdotool("key", "Return")


def name_file(desktop, path):
    desktop.wait(lambda state: state["dialog"] and state["window"] and not state["export"])
    desktop.focus()
    desktop.type(str(path))
    desktop.xdotool("key", "Return")
    desktop.wait(lambda state: path.name in state["news"])


def export_weights(desktop, path):
    desktop.click(desktop.wait()["buttons"]["Export"])
    desktop.wait(lambda state: state["export"] and state["window"])
    desktop.focus()
    desktop.xdotool("type", "Safe")
    desktop.wait(lambda state: state["export"] == {"suffix": path.suffix, "ready": True})
    desktop.xdotool("key", "alt+e")
    name_file(desktop, path)
    desktop.wait(lambda state: state["export"] and state["export"]["ready"])
    desktop.focus()
    desktop.xdotool("key", "Escape")
    desktop.wait(lambda state: not state["dialog"])
    desktop.focus()


def save(desktop, path):
    desktop.click(desktop.wait()["buttons"]["Save"])
    name_file(desktop, path)
    desktop.wait(lambda state: not state["dialog"])
    desktop.focus()


def train_and_watch(desktop):
    untrained = desktop.wait(lambda state: state["weights"] and state["outputs"], COMPILING)
    desktop.click(untrained["buttons"]["Train"])
    seen = untrained
    for _ in range(3):
        seen = desktop.wait(
            lambda state, seen=seen: (
                state["losses"] and all(state[view] not in (None, seen[view]) for view in ("weights", "outputs"))
            )
        )
    state = desktop.wait(lambda state: state["losses"][-1] < min(0.5, state["losses"][0] / 2))
    assert state["running"]
    desktop.click(state["buttons"]["Stop"])
    desktop.wait(lambda state: not state["running"])


@pytest.mark.timeout(600)
def test_draw_train_watch_and_export(tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import load_file

    with open_desktop(tmp_path) as desktop:
        state = draw(desktop)
        assert state["errors"] == [
            "The data has 10 classes, but “dense1” gives 128. Set the last dense layer to 10 units."
        ]
        desktop.click(state["layers"]["dense1"]["body"])
        enter(desktop, "units", "10")
        desktop.click([corner + 10 for corner in state["canvas"]])
        enter(desktop, "epochs", "100000")
        desktop.click(state["layers"]["conv1"]["body"])
        desktop.wait(lambda state: state["selected"] == ["conv1"] and not state["errors"])
        train_and_watch(desktop)
        export_weights(desktop, tmp_path / "drawn.safetensors")
        save(desktop, tmp_path / "drawn.layerloom")
        desktop.xdotool("key", "ctrl+q")
        assert desktop.app.wait(PATIENCE) == 0
        assert "Traceback" not in desktop.log.read_text()

    nn = torch.nn
    twin = nn.Sequential(
        OrderedDict(
            conv1=nn.Conv2d(1, 16, 3),
            relu1=nn.ReLU(),
            pool1=nn.MaxPool2d(2),
            flatten=nn.Flatten(),
            dense1=nn.Linear(16 * 13 * 13, 10),
            output=nn.Softmax(1),
        )
    )
    twin.load_state_dict(load_file(tmp_path / "drawn.safetensors"))
    model, test = load(tmp_path / "drawn.layerloom"), load_data(SAMPLE).test
    (images,), (labels,) = test.inputs.values(), test.targets.values()
    images, labels = images[test.rows], labels[test.rows]
    theirs = twin(torch.from_numpy(model.project.schema.inputs[0].scaling.apply(images))).detach().numpy()
    np.testing.assert_allclose(model.predict(images), theirs, rtol=0, atol=1e-4)
    assert (theirs.argmax(1) == labels).mean() > 0.7
