"""The small data sets that come with Layerloom."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from layerloom import resources
from layerloom.core.data.dataset import Origins
from layerloom.core.data.errors import DataMissingError
from layerloom.core.data.generated import pictures, points, sensors, shapes
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.raw import INPUT, TARGET, NamedSplit, RawArray, RawData
from layerloom.core.data.readers import npz

SAMPLE_PREFIX = "sample:"
KEYWORD_SOUND = SoundFormat(window=512, hop=320, bands=32, low=60.0, high=7600.0, floor=1e-3)

_FOLDER = Path(resources.__file__).parent / "samples"


@dataclass(frozen=True)
class Sample:
    """`synthetic` data is wholly or partly computed. `read` takes the name that messages call the sample by.

    A table has a `file` instead, which is read like a user's own, with `choices` as its recipe's first settings.
    """

    title: str
    description: str
    read: Callable[[str], RawData] | None = None
    synthetic: bool = False
    file: Path | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)


def _shipped(name: str, place: str) -> RawData:
    return replace(npz.read(_FOLDER / f"{name}.npz"), place=place)


def _keywords(place: str) -> RawData:
    """The file holds log-mel spectrograms in whole steps, which pack far smaller than the sound."""
    with np.load(_FOLDER / "keywords.npz") as file:
        stored = dict(file)
    spectrograms = (stored["levels"] * stored["step"] + stored["lowest"]).astype(np.float32)
    samples = NamedSplit(
        {INPUT: RawArray(spectrograms, place, media=KEYWORD_SOUND)},
        {TARGET: RawArray(stored["labels"], place, tuple(stored["words"].tolist()))},
        Origins(groups=stored["voices"], group_names=stored["voice_names"].tolist()),
    )
    tested = stored["tested"]
    return RawData(
        place, {}, named={"train": samples}, rows={"train": np.flatnonzero(~tested), "test": np.flatnonzero(tested)}
    )


# By source, in the order in which to offer them.
SAMPLES: Mapping[str, Sample] = {
    "sample:fashion-mnist": Sample(
        "Clothes",
        "7,000 grey 28×28 pictures of ten kinds of clothing, from Fashion-MNIST.",
        lambda place: _shipped("fashion-mnist", place),
    ),
    "sample:digits": Sample(
        "Handwritten digits",
        "5,000 grey 28×28 pictures of the digits 0 to 9, from MNIST.",
        lambda place: _shipped("digits", place),
    ),
    "sample:colour-digits": Sample(
        "Coloured digits",
        "The 5,000 handwritten digits, shifted and painted in synthetic colours at 32×32.",
        lambda place: pictures.coloured(_shipped("digits", place)),
        synthetic=True,
    ),
    "sample:noisy-digits": Sample(
        "Noisy digits",
        "The 5,000 handwritten digits under synthetic noise, each with the clean picture as its target.",
        lambda place: pictures.noisy(_shipped("digits", place)),
        synthetic=True,
    ),
    "sample:shapes": Sample(
        "Shapes to find",
        "800 synthetic 96×128 pictures of circles, squares and triangles, with a box round each shape.",
        shapes.shapes,
        synthetic=True,
    ),
    "sample:sensors": Sample(
        "Machine vibration",
        "3,000 synthetic windows of 128 readings on three axes, from a sound machine or one with any of four faults.",
        sensors.sensors,
        synthetic=True,
    ),
    "sample:penguins": Sample(
        "Penguin species",
        "344 penguins in a table of their measurements, sex and island, each with its species as the target.",
        file=_FOLDER / "penguins.csv",
        choices={"target": "species"},
    ),
    "sample:penguin-mass": Sample(
        "Penguin mass",
        "342 penguins in a table of their measurements, sex and species, each with its mass in grams as the target.",
        file=_FOLDER / "penguins.csv",
        choices={"target": "body_mass_g"},
    ),
    "sample:keywords": Sample(
        "Spoken keywords",
        "2,240 one-second clips of synthetic speech in 70 voices: five commands, other words and noise.",
        _keywords,
        synthetic=True,
    ),
    "sample:spirals": Sample(
        "Two spirals", "1,500 synthetic points on two arms that wind round each other.", points.spirals, synthetic=True
    ),
    "sample:moons": Sample(
        "Two moons", "1,500 synthetic points on two half circles that interlock.", points.moons, synthetic=True
    ),
    "sample:circles": Sample(
        "Two circles", "1,500 synthetic points on two rings, one inside the other.", points.circles, synthetic=True
    ),
    "sample:xor": Sample(
        "XOR", "1,500 synthetic points in four squares; opposite corners share a class.", points.xor, synthetic=True
    ),
}


def read_sample(source: str) -> RawData:
    if source not in SAMPLES:
        raise DataMissingError(f"There is no “{source}”. The samples are {', '.join(SAMPLES)}.", source)
    read = SAMPLES[source].read
    assert read is not None, "A sample with a file goes to the table reader."
    return read(source)
