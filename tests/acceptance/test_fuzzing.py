"""A short round of coverage-guided fuzzing for each reader, and how long the limits take to refuse."""

import sys

import pytest

from fuzzing.children import refuse_excesses, run_rounds
from fuzzing.targets import TARGETS

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("name", TARGETS)
def test_atheris_finds_nothing(name, tmp_path):
    pytest.importorskip("atheris")
    reports, errors = run_rounds([name], tmp_path, "--seconds", 10)
    assert [report["findings"] for report in reports] == [{}], errors
    assert reports[0]["executions"] > 100


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space, as on Linux")
def test_every_limit_refuses_within_2_seconds_and_2_gb():
    assert {name: seconds for name, seconds in refuse_excesses(slow_too=True).items() if seconds > 2} == {}
