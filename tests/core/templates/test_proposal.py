import numpy as np
import pytest
from PIL import Image

from layerloom.core import analyse, data_from_arrays, load_data, train
from layerloom.core.templates import from_template, propose_template, template_data
from layerloom.core.templates.pacing import epoch_seconds, paced
from layerloom.core.templates.proposal import suits, templates_for
from layerloom.core.templates.table import TEMPLATES
from layerloom.core.training.settings import TrainingSettings
from support.cells import KINDS, cell_picture


def proposed(data):
    return from_template(propose_template(data.schema), data)


@pytest.mark.parametrize(
    ("sample", "name"),
    [
        ("digits", "pictures"),
        ("noisy-digits", "unet"),
        ("sensors", "sensor-conv1d"),
        ("penguins", "table-classes"),
        ("penguin-mass", "table-regression"),
        ("keywords", "keyword-spotting"),
        ("shapes", "yolo-tiny"),
    ],
)
def test_each_kind_of_data_has_its_template(sample, name):
    data = load_data(f"sample:{sample}")
    assert templates_for(data.schema)[0] == propose_template(data.schema) == name
    assert analyse(proposed(data).graph, data.schema).problems == ()


def test_data_without_labels():
    rows = np.random.default_rng(0).normal(size=(9, 4))
    assert propose_template(data_from_arrays(rows).schema) == "autoencoder"
    assert propose_template(data_from_arrays({"a": rows, "b": rows}).schema) is None


@pytest.fixture(scope="module")
def two_inputs():
    """The class can be told only from both inputs together."""
    random = np.random.default_rng(0)
    bright, dose = random.integers(0, 2, 200), random.normal(size=(200, 3))
    pictures = np.uint8(random.integers(0, 100, (200, 1, 8, 8)) + 100 * bright[:, None, None, None])
    return data_from_arrays({"x": pictures, "columns": dose}, 2 * bright + (dose[:, 0] > 0), validation=0.2)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, each in TEMPLATES.items()
        if each.needs_targets and each.takes != "windows" and not each.finds_boxes
    ],
)
def test_a_template_gains_an_input_for_the_columns(name, two_inputs):
    analysis = analyse(from_template(name, two_inputs).graph, two_inputs.schema)
    assert suits(analysis, two_inputs.schema)
    assert [node.layer.shape for node in analysis.inputs] == [(1, 8, 8), (3,)]


def test_both_inputs_are_learned_from(two_inputs):
    assert train(proposed(two_inputs), two_inputs, threads=1).evaluate(two_inputs).accuracy >= 0.9


def test_a_network_that_leaves_an_input_out_does_not_suit(two_inputs):
    graph = from_template("mlp", data_from_arrays(two_inputs.train.inputs["x"], np.arange(200) % 4)).graph
    analysis = analyse(graph, two_inputs.schema)
    assert analysis.errors == ()
    assert not suits(analysis, two_inputs.schema)


@pytest.mark.parametrize(
    ("samples", "batch_size", "epochs"), [(2, 8, 100), (18, 8, 100), (100, 16, 100), (2700, 32, 15), (900_000, 256, 10)]
)
def test_batches_and_epochs_follow_the_number_of_samples(samples, batch_size, epochs):
    training = paced(TrainingSettings(batch_size=32), samples, 1200)
    assert (training.batch_size, training.epochs) == (batch_size, epochs)


def test_the_estimate_grows_with_the_pictures():
    def seconds(side):
        project = proposed(data_from_arrays(np.zeros((4, 1, side, side), np.uint8), [0, 1, 0, 1]))
        return epoch_seconds(analyse(project.graph), project.training.replace(threads=1), 3000)

    assert 1 < seconds(128) < 20
    assert seconds(512) / seconds(256) == pytest.approx(4, rel=0.1)


def test_keyword_spotting_fits_a_small_microcontroller():
    analysis = analyse(from_template("keyword-spotting").graph)
    largest = max(analysis.facts[node.id].values[0].size for node in analysis.network)
    assert 4 * analysis.parameters < 32 * 1024
    assert 2 * 4 * largest < 64 * 1024
    assert analysis.multiply_adds < 1_000_000


def test_no_voice_is_in_two_splits():
    splits = template_data("keyword-spotting").splits.values()
    voices = [set(split.origins.groups[split.rows].tolist()) for split in splits]
    assert len(voices) == 3
    assert sum(map(len, voices)) == len(set.union(*voices)) == 70


@pytest.mark.parametrize(
    ("count", "side"),
    [(120, 24), pytest.param(200, 512, marks=[pytest.mark.acceptance, pytest.mark.timeout(1800)])],
)
def test_the_proposal_learns_a_few_dim_16_bit_pictures(tmp_path, count, side):
    random = np.random.default_rng(0)
    for number in range(count):
        folder = tmp_path / "cells" / KINDS[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(cell_picture(folder.name, side, random)).save(folder / f"{number}.tif")
    data = load_data(tmp_path / "cells", validation=0.25)
    assert train(proposed(data), data, threads=1).evaluate(data).accuracy >= 0.9
