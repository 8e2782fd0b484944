"""Seeds and cases: a few for every run, and the rest for `make acceptance`."""

import pytest


def seeds(quick, total):
    return quick_ones(range(total), range(quick))


def quick_ones(cases, quick):
    assert set(quick) <= set(cases)
    return [case if case in quick else pytest.param(case, marks=pytest.mark.acceptance) for case in cases]
