"""The small data sets that ship with Layerloom."""

from dataclasses import replace
from importlib import resources

from layerloom.core.data.errors import DataMissingError
from layerloom.core.data.raw import RawData
from layerloom.core.data.readers import npz

SAMPLE_PREFIX = "sample:"


def read_sample(source: str) -> RawData:
    files = (resources.files("layerloom.resources") / "samples").iterdir()
    known = {SAMPLE_PREFIX + file.name.removesuffix(".npz"): file for file in files if file.name.endswith(".npz")}
    if source not in known:
        raise DataMissingError(f"There is no “{source}”. The samples are {', '.join(sorted(known))}.", source)
    with resources.as_file(known[source]) as path:
        return replace(npz.read(path), place=source)
