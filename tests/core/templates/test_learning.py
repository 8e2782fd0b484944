"""Every template learns: briefly on a part of its sample, and in full with its own settings."""

from dataclasses import replace
from pathlib import Path

import pytest

from layerloom.core import load_data, train
from layerloom.core.templates import from_template, template_data, template_names
from support.seeds import quick_ones

# The samples and epochs of a brief run, the score that it must reach, and that of a full run.
# The score is test accuracy (guessing gets 0.1, or 0.2 on sensors and 0.5 on spirals), or R² for amounts.
# Detectors have mAP@0.5, or the recall of their proposals.
# The penguins have no test split, so theirs is on the validation split.
MARKS = {
    "spirals": (1000, 100, 0.9, 0.98),
    "digits": (1000, 2, 0.6, 0.94),
    "mlp": (1000, 3, 0.6, 0.82),
    "lenet5": (1000, 4, 0.5, 0.82),
    "convnet": (600, 3, 0.5, 0.84),
    "pictures": (1000, 3, 0.5, 0.86),
    "lenet5-classic": (3600, 3, 0.6, 0.94),
    "cifar10-classic": (640, 3, 0.4, 0.9),
    "resnet8": (640, 4, 0.2, 0.95),
    "resnet18": (320, 4, 0.2, 0.8),
    "separable": (1000, 5, 0.4, 0.83),
    "sensor-conv1d": (1000, 5, 0.6, 0.96),
    "lstm": (1000, 8, 0.45, 0.9),
    "table-classes": (300, 10, 0.9, 0.95),
    "table-regression": (300, 10, 0.7, 0.75),
    "keyword-spotting": (1000, 6, 0.4, 0.9),
    "transformer": (1000, 3, 0.45, 0.8),
    "autoencoder": (1000, 15, 0.35, 0.7),
    "unet": (640, 3, 0.6, 0.8),
    "yolo-tiny": (240, 3, 0.15, 0.95),
    "region-proposals": (240, 2, 0.9, 0.99),
}


def score(project, data, **settings):
    scores = train(project, data, threads=1, **settings).evaluate(data)
    return next(each for each in (scores.accuracy, scores.r2, scores.map50, scores.recall50) if each is not None)


def first(split, count):
    return replace(split, rows=split.rows[:count])


@pytest.mark.parametrize("name", quick_ones(template_names(), MARKS.keys() - {"resnet18"}))
def test_a_brief_run_beats_guessing(name):
    samples, epochs, mark, _ = MARKS[name]
    data = template_data(name)
    data = replace(
        data, train=first(data.train, samples), validation=None, test=first(data.test or data.validation, 300)
    )
    project = from_template(name, data)
    # Batch norm's running averages need some dozens of steps.
    batch = {"batch_size": 16} if name.startswith("resnet") else {}
    assert score(project, data, epochs=epochs, **batch) > mark


@pytest.mark.parametrize("sample", ["moons", "circles", "xor"])
def test_the_spirals_network_learns_the_other_points(sample):
    data = load_data(f"sample:{sample}")
    assert score(from_template("spirals", data), data) > 0.96


def test_keyword_spotting_hears_wav_files():
    """espeak-ng made them at 22,050 Hz in its plain en-us voice, which is not in the sample."""
    model = train(from_template("keyword-spotting"), template_data("keyword-spotting"), threads=1)
    files = sorted((Path(__file__).parents[2] / "fixtures" / "keywords").glob("*.wav"))
    heard = [model.project.schema.classes[model.predict(file).argmax()] for file in files]
    assert heard == ["left", "stop", "yes"]


@pytest.mark.acceptance
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", template_names())
def test_a_full_run_learns_the_sample(name):
    reached = score(from_template(name), template_data(name))
    print(f"{name}: {reached:.3f}")
    assert reached > MARKS[name][-1]
