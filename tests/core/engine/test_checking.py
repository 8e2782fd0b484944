"""The checking mode. tests/acceptance/test_kernels.py runs the kernels' tests in it."""

import itertools
import json

import numpy as np
import pytest

from layerloom.core.engine.arena import Buffer, place_buffers
from support.kernel_cache import run_python


def test_planted_overruns_are_caught():
    said = json.loads(run_python("-m", "support.planted_overruns", LAYERLOOM_CHECK_BOUNDS=1, LAYERLOOM_VECTOR_BYTES=32))
    assert said == {
        "whole vectors": "sound",
        "a vector's load": "pass_on reached outside “source”, at byte 0 of 0",
        "a store's last lane": "pass_on reached outside “target”, at byte 96 of 124",
        "the last number": "sound",
        "one beyond": "pick reached outside “source”, at byte 20 of 20",
        "one before": "pick reached outside “source”, at byte -4 of 20",
        "far away": f"pick reached outside “source”, at byte {4 * (2**31 - 1)} of 20",
        "a table": "pick reached outside “places”, at byte 4 of 4",
        "unchecked, within": "sound",
        "unchecked, after": "scribble spoilt a guard band of “target”, at byte 20 of 20",
        "unchecked, before": "scribble spoilt a guard band of “target”, at byte -64 of 20",
    }


@pytest.mark.parametrize("band", [0, 16])
def test_buffers_in_use_together_share_nothing_and_nor_do_their_bands(band):
    random = np.random.default_rng(0)
    buffers = [Buffer(int(size), slack=int(slack)) for size, slack in random.integers(1, (90, 8), (60, 2))]
    uses = [[buffers[(first + gap) % 60] for gap in random.integers(9, size=3)] for first in range(60)]
    offsets, size = place_buffers(uses, guarded=bool(band))
    for number in range(len(uses)):
        live = set().union(*uses[: number + 1]) & set().union(*uses[number:])
        spans = sorted((offsets[each] - band, offsets[each] + each.reach + band) for each in live)
        assert spans[0][0] >= 0 and spans[-1][1] <= size
        assert all(end <= start for (_, end), (start, _) in itertools.pairwise(spans))
