"""Eight trials on two one-thread workers, against the same on one. An argument scales the epochs.

The workers are started as for --workers, but each is held to one thread. The times run from the first trial's start
to the last one's end; the whole includes starting the workers. They are also compared with no cluster at all.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.processor import describe_processor
from layerloom.core import Model, load_data
from layerloom.core.cluster import local
from layerloom.core.cluster.site import Site
from layerloom.core.data.loading import SAMPLE
from layerloom.core.sweeps.planning import Wish, plan_sweep
from layerloom.core.sweeps.ranges import named_range
from layerloom.core.sweeps.sweeper import Sweeper
from layerloom.core.templates.catalogue import from_template

EPOCHS, MARK = 6, 1.7


def timed(model, data, epochs, workers):
    ranges = [named_range(model.project, "learning-rate", "0.0001..0.01:8")]
    wish = Wish(ranges, method="grid", settings={"epochs": epochs, "threads": 1})
    with tempfile.TemporaryDirectory() as name, mock.patch.object(local, "usable_cores", lambda: workers):
        folders, looks = [Path(name)], []
        sweeper = Sweeper(plan_sweep(model, data, wish, folders), data, folders, Site(workers=workers))
        began = time.perf_counter()
        sweeper.run(lambda: looks.append(time.perf_counter()))
        whole = time.perf_counter() - began
    assert len(sweeper.record.ranked()) == 8
    return looks[-1] - looks[0], whole, [trial.score for trial in sweeper.record.trials]


def main(scale):
    model, data, epochs = Model(from_template("convnet")), load_data(SAMPLE), max(1, round(EPOCHS * scale))
    print(f"\nconvnet on {len(data.train):,} samples, eight trials of {epochs} epochs. {describe_processor()}.")
    print("\n| where | trials | whole | against one worker |\n| --- |" + " --: |" * 3)
    results = {workers: timed(model, data, epochs, workers) for workers in (0, 1, 2)}
    for workers, (seconds, whole, scores) in results.items():
        assert scores == results[0][2], "The scores depend on where the trials ran."
        where = Site(workers=workers).title if workers else "one thread, no cluster"
        print(f"| {where} | {seconds:.1f} s | {whole:.1f} s | {results[1][0] / seconds:.2f}× |")
    print(f"\nThe mark for two workers is {MARK}×.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
