import re

import numpy as np
import pytest

from layerloom.core import Model, from_template, load_data
from layerloom.core.data.readers.samples import SAMPLES

# Saved projects hold these, and would say that their data has changed.
FINGERPRINTS = {
    "sample:fashion-mnist": "8c665ad2c2c2b7fd39caada721d6cf00",
    "sample:digits": "902b897ab75307b53e4ed4298b745606",
    "sample:colour-digits": "fd7170d95700606c096d27454bee6566",
    "sample:noisy-digits": "cc5500e797e7fc7e9fe22c617a84465e",
    "sample:shapes": "d7989940918daeb266638f22937f2e12",
    "sample:sensors": "6ecc10f5fb02d03d68872298d03935d7",
    "sample:penguins": "f204db2c753b0937caac3cb35258562c",
    "sample:penguin-mass": "f204db2c753b0937caac3cb35258562c",
    "sample:keywords": "32076761e6bd031f905a3616aa0400c5",
    "sample:spirals": "9ae7b9627a9e36c93a73ccf4fda8d06f",
    "sample:moons": "bced0480ea5f03c6324f936eebb93e48",
    "sample:circles": "ed2dad20b071621a1f086ca637f70179",
    "sample:xor": "5e2c240804fe0891bd45f52c7a1db7aa",
}
# The columns in which the published table lacks some values.
GAPS = {
    "sample:penguins": {"bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "sex"},
    "sample:penguin-mass": {"body_mass_g", "sex"},
}


@pytest.mark.parametrize("source", SAMPLES)
def test_a_sample_is_sound_and_never_changes(source):
    data, sample = load_data(source), SAMPLES[source]
    assert data.recipe.fingerprint == FINGERPRINTS[source]
    assert {problem.column for problem in data.problems if problem.lines} == GAPS.get(source, set())
    assert source in GAPS or data.problems == ()
    count = sum(map(len, data.splits.values()))
    assert re.search(r"[\d,]+", sample.description)[0] == f"{count:,}"
    assert ("synthetic" in sample.description) == sample.synthetic


def test_the_targets_of_the_noisy_digits_are_the_clean_ones():
    noisy, clean = load_data("sample:noisy-digits").test, load_data("sample:digits").test
    assert np.array_equal(noisy.targets["y"], clean.inputs["x"])
    assert np.abs(noisy.inputs["x"].astype(int) - clean.inputs["x"]).mean() > 40


def test_the_sensor_windows_are_sequences_unless_a_network_takes_them_as_pictures():
    assert load_data("sample:sensors").schema.inputs[0].shape == (3, 128)
    assert load_data("sample:sensors", input_shapes=[(1, 3, 128)]).schema.inputs[0].shape == (1, 3, 128)


def test_predicting_for_a_sample_reads_its_test_split():
    model = Model(from_template("spirals", "sample:moons"))
    assert np.array_equal(model.predict("sample:moons"), model.predict(load_data("sample:moons").test.inputs["x"]))
