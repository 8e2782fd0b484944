"""The small data sets that come with Layerloom."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import resources

from layerloom.core.data.errors import DataMissingError
from layerloom.core.data.generated import pictures, points, sensors
from layerloom.core.data.raw import RawData
from layerloom.core.data.readers import npz

SAMPLE_PREFIX = "sample:"


@dataclass(frozen=True)
class Sample:
    """`synthetic` data is wholly or partly computed. `read` takes the name that messages call the sample by."""

    title: str
    description: str
    read: Callable[[str], RawData]
    synthetic: bool = False


def _shipped(name: str, place: str) -> RawData:
    with resources.as_file(resources.files("layerloom.resources") / "samples" / f"{name}.npz") as path:
        return replace(npz.read(path), place=place)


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
    "sample:sensors": Sample(
        "Machine vibration",
        "3,000 synthetic windows of 128 readings on three axes, from a sound machine or one with any of four faults.",
        sensors.sensors,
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
    return SAMPLES[source].read(source)
