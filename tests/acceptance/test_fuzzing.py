"""A short round of coverage-guided fuzzing for each reader, and how long the limits take to refuse."""

import pytest

from fuzzing.children import in_child, needs_cap, refuse_excesses, run_rounds
from fuzzing.faulty_readers import READERS
from fuzzing.targets import TARGETS

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("name", TARGETS)
def test_atheris_finds_nothing(name, tmp_path):
    pytest.importorskip("atheris")
    reports, errors = run_rounds([name], tmp_path, "--seconds", 10)
    assert [report["findings"] for report in reports] == [{}], errors
    assert reports[0]["executions"] > 100


@needs_cap
def test_the_judge_notices_each_kind_of_fault(tmp_path):
    reports, errors = in_child("fuzzing.faulty_readers", tmp_path)
    assert [str(found)[: len(start)] for (found,), start in zip(reports, READERS, strict=False)] == [*READERS], errors


@needs_cap
def test_every_limit_refuses_within_2_seconds_and_2_gb():
    assert {name: seconds for name, seconds in refuse_excesses(slow_too=True).items() if seconds > 2} == {}
