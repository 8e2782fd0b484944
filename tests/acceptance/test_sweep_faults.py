import signal
import sys

import pytest

pytest.importorskip("distributed")

from layerloom.core.cluster.errors import ClusterError
from layerloom.core.runs.reading import list_runs
from layerloom.core.sweeps import cluster_crew, trial_run
from support.clusters import Farm, be_patient
from support.sweeping import carry_on, planned, small_model

pytestmark = pytest.mark.acceptance


def test_workers_that_die_or_hang_and_a_lost_scheduler_cost_only_time(tmp_path, monkeypatch):
    be_patient(monkeypatch)
    for name in ("FIRST_SECONDS", "USUAL_SECONDS", "_LONGEST_SECONDS"):
        monkeypatch.setattr(trial_run, name, 0)
    model, ranges = small_model(epochs=2, batch_size=40), {"learning_rate": [0.1, 0.03, 0.01, 0.003]}
    expected = carry_on(planned(tmp_path / "here", model, ranges, folds=2))
    found = planned(tmp_path / "there", model, ranges, folds=2)
    (tmp_path / "farm").mkdir()
    with Farm(tmp_path / "farm") as farm:
        first, second = farm.resize(2).workers

        def hang():
            monkeypatch.setattr(cluster_crew, "OVERDUE_SECONDS", 0.5)
            if sys.platform != "win32":
                farm.workers[second].send_signal(signal.SIGSTOP)

        # By how many trials are done.
        faults = {1: lambda: (farm.kill(first), farm.add(), farm.resize(2)), 2: hang, 3: farm.scheduler.kill}

        def meddle(sweeper):
            if faults and sweeper.record.done >= min(faults):
                faults.pop(min(faults))()

        with pytest.raises(ClusterError, match="was lost"):
            carry_on(found, site=farm.site(), until=meddle)
    assert not faults and found.record().done == 3
    assert carry_on(found).trials == expected.trials
    assert [run.finished for run in list_runs(tmp_path / "there")] == [True] * 8
