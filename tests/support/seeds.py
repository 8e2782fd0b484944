"""Seeds for property tests: a few for every run, and the rest for `make acceptance`."""

import pytest


def seeds(quick, total):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.acceptance) for seed in range(quick, total))]
