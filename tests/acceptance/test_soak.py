"""An hour in the real window: every template is trained, watched, edited, saved, exported, closed and opened."""

import json
import os
import shutil
from statistics import median

import pytest

from support.desktop import open_desktop
from support.soak import CYCLE

MINUTES = float(os.environ.get("LAYERLOOM_SOAK_MINUTES", 60))
GROWTH_ALLOWED = 1.05


@pytest.mark.acceptance
@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
@pytest.mark.timeout(60 * MINUTES + 1800)
def test_memory_stays_flat_and_nothing_crashes(tmp_path):
    with open_desktop(tmp_path, "support.soak", MINUTES) as desktop:
        status = desktop.app.wait()
    log = desktop.log.read_text()
    assert status == 0 and "Traceback" not in log, log
    report = json.loads((tmp_path / "state.json").read_text())
    print(*report["rounds"], report["done"], sep="\n")

    rounds = report["rounds"][CYCLE:]
    assert len(rounds) >= 4
    half = len(rounds) // 2
    for figure in rounds[0].keys() - {"minutes"}:
        early, late = (median(each[figure] for each in part) for part in (rounds[:half], rounds[-half:]))
        assert late <= GROWTH_ALLOWED * early, f"{figure} grew from {early} to {late}"
