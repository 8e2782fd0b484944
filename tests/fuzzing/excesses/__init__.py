"""A file past each limit in docs/limits.md, with the refusal that it must get."""

from dataclasses import dataclass
from functools import partial

from layerloom import core as ll

EXCESSES = {}


@dataclass(frozen=True)
class Excess:
    """`prepare` makes the files in a folder, and returns the step that must refuse them. `make test` skips `slow`."""

    prepare: object
    refusal: str
    slow: bool


def excess(refusal, *, slow=False):
    return lambda prepare: EXCESSES.setdefault(prepare.__name__, Excess(prepare, refusal, slow))


def loading(path, **choices):
    return partial(ll.load_data, path, **choices)
