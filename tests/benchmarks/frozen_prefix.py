"""A new head on frozen ResNet-18, with the cache of frozen layers and without. An argument gives the pictures' number.

The weights and pictures are random, which changes no timing.
"""

import sys
import time
from unittest import mock

import numpy as np

from benchmarks.processor import describe_processor
from layerloom.core import Project, data_from_arrays
from layerloom.core.templates.ends import Ends
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from layerloom.core.transfer import caching
from layerloom.core.transfer.resnet import with_new_head


def epoch_seconds(project, data):
    with Trainer(project, data) as trainer:
        ends = [time.perf_counter()]
        while not trainer.finished:
            if trainer.advance().epoch:
                ends.append(time.perf_counter())
    return np.diff(ends)


def main(samples):
    x = np.random.default_rng(0).integers(0, 256, (samples, 3, 224, 224), np.uint8)
    data = data_from_arrays(x, np.arange(samples) % 2, validation=0)
    project = Project(with_new_head(Ends.of(data.schema)), training=TrainingSettings(epochs=3, batch_size=32))
    with mock.patch.object(caching, "most_bytes", lambda: 0):
        results = {"no cache": epoch_seconds(project, data)}
    results |= {name: epoch_seconds(project, data) for name in ("cache", "cache, a second run")}
    print(f"\nFrozen ResNet-18 on {samples:,} pictures of 224×224. {describe_processor()}.")
    print("\n| run | first epoch | second epoch |\n| --- | --: | --: |")
    for name, seconds in results.items():
        print(f"| {name} | {seconds[0]:.3f} s | {seconds[1]:.3f} s |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 256)
