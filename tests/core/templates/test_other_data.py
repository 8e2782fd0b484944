import numpy as np
import pytest

from layerloom.core import Dense, Input, Output, analyse, data_from_arrays, train
from layerloom.core.templates import from_template, template_names
from layerloom.core.templates.table import TEMPLATES
from support.commands import refusal, run, run_json
from support.datasets import plane, save_npz

FOR_WINDOWS = [name for name, template in TEMPLATES.items() if template.takes == "windows"]
FOR_PICTURES = [name for name in template_names() if name not in FOR_WINDOWS and not TEMPLATES[name].finds_boxes]


def samples(shape, count=14):
    return np.random.default_rng(0).integers(0, 256, (count, *shape), np.uint8)


def labelled(shape, classes=7):
    return data_from_arrays(samples(shape), np.arange(14) % classes, input_shapes=[shape])


def answer_shape(name, data):
    analysis = analyse(from_template(name, data).graph, data.schema)
    assert analysis.errors == ()
    return analysis.facts[analysis.outputs[0].id].shapes[0]


@pytest.mark.parametrize("shape", [(1, 8, 8), (3, 45, 22), (1, 3, 50), (1, 1, 1), (5, 30, 30), (3, 224, 224)])
@pytest.mark.parametrize("name", FOR_PICTURES)
def test_pictures_of_any_size(name, shape):
    assert answer_shape(name, labelled(shape)) == ((7,) if TEMPLATES[name].needs_targets else shape)


@pytest.mark.parametrize("shape", [(6, 51), (200, 3), (1, 9, 40), (1, 40, 9), (33,), (1,)])
@pytest.mark.parametrize("name", FOR_WINDOWS)
def test_windows_of_any_size(name, shape):
    assert answer_shape(name, labelled(shape)) == (7,)


@pytest.mark.parametrize("name", FOR_WINDOWS)
def test_the_longer_axis_of_a_window_is_time(name):
    sizes = {analyse(from_template(name, labelled(shape)).graph).parameters for shape in [(3, 50), (50, 3), (3, 90)]}
    assert len(sizes) == 1


@pytest.mark.parametrize(
    "name", [name for name, template in TEMPLATES.items() if template.needs_targets and not template.finds_boxes]
)
def test_numbers_as_targets_are_not_squashed(name):
    data = data_from_arrays(samples((12, 12)), np.linspace(-5, 5, 28).reshape(14, 2))
    assert [node.layer for node in from_template(name, data).graph.nodes[-2:]] == [Dense(2), Output("mse")]
    assert answer_shape(name, data) == (2,)


def test_a_table_sets_the_input_the_last_layer_and_the_loss():
    graph = from_template("mlp", data_from_arrays(*plane())).graph
    layers = [graph.node(name).layer for name in ("input", "dense2", "dense3", "output")]
    assert layers == [Input((3,)), Dense(128), Dense(1), Output("mse")]


def test_the_unet_aims_at_a_target_picture_with_its_own_channels():
    data = data_from_arrays(samples((3, 13, 10)), samples((1, 13, 10)))
    assert answer_shape("unet", data) == (1, 13, 10)
    assert from_template("unet", data).graph.node("output").layer.target == "data"


def test_the_autoencoder_rebuilds_a_table_in_its_own_units():
    hidden = np.random.default_rng(0).normal(size=(400, 1))
    x = hidden * [30, -2, 5, 1] + [1000, 0, -40, 7]
    data = data_from_arrays(x, hidden)
    model = train(from_template("autoencoder", data), data, threads=1)
    assert np.all(np.abs(model.predict(x) - x).mean(0) < 0.1 * x.std(0))


@pytest.mark.parametrize(
    ("name", "shape", "cause"),
    [
        ("resnet8", (784,), "takes pictures of channels×height×width, but the data's samples are rows of 784."),
        ("lstm", (3, 9, 9), "takes windows of channels×length, but the data's samples are 3×9×9."),
    ],
)
def test_data_that_a_template_cannot_take_is_refused(tmp_path, name, shape, cause):
    data = save_npz(tmp_path / "data.npz", x=samples(shape), y=np.arange(14) % 2)
    assert refusal("new", name, tmp_path / "p.layerloom", "--data", data).startswith(
        f"{data}: the template {name} {cause}"
    )
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize("shape", [(4, 30), (30, 4)])
@pytest.mark.parametrize("name", FOR_WINDOWS)
def test_windows_in_a_file_train_and_predict(tmp_path, name, shape):
    y = np.arange(200) % 2
    x = np.random.default_rng(0).normal(500 + 40 * y[:, None, None], 10, (200, *shape))
    data, project = save_npz(tmp_path / "data.npz", x=x, y=y), tmp_path / "p.layerloom"
    run("new", name, project, "--data", data)
    run("train", project, "--epochs", 5, "--threads", 1)
    assert run_json("evaluate", project)["accuracy"] > 0.9
    run("predict", project, data, "--output", tmp_path / "out.npy")
    assert np.mean(np.load(tmp_path / "out.npy").argmax(1) == y) > 0.9
