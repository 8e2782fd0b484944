"""A few changed files for every reader, and a file past each limit. `make fuzz` tries many more."""

from fuzzing.children import needs_cap, refuse_excesses, run_rounds
from fuzzing.targets import TARGETS


def test_a_changed_file_loads_or_is_refused_by_name(tmp_path):
    reports, errors = run_rounds(TARGETS, tmp_path, "--seeded")
    assert [report["name"] for report in reports] == list(TARGETS), errors
    assert {kind: folder for report in reports for kind, folder in report["findings"].items()} == {}
    # Changes that all died at the first checksum would prove nothing.
    assert [report["name"] for report in reports if not report["loaded"]] == []


@needs_cap
def test_a_file_past_a_limit_is_refused_within_2_gb():
    refuse_excesses(slow_too=False)
