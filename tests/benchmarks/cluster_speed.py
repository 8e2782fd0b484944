"""Trains on one and on two one-thread workers, measures what a round costs, and estimates when more machines pay.

The scheduler, the coordinator and the workers all run on this computer. The sides take turns, and each figure is the
median of its turns.
"""

import argparse
import statistics
import time
from contextlib import ExitStack
from dataclasses import replace

from benchmarks.cases import load_case
from benchmarks.processor import describe_processor
from benchmarks.training_speed import header, paired, rate_text, row
from layerloom.core.cluster.site import Site
from layerloom.core.training.trainer import Trainer

SIDES = Site(), Site(workers=1), Site(workers=2)
LEAST_SHARE = 2
MACHINES, GIGABITS = (8, 64), (1, 10)
LARGE_BATCH, STEPS_ALONE = 1024, 20


def turn(trainer, seconds):
    """Seconds for a step: by the clock, and of this process's own work."""
    step, began, spent = trainer.step, time.perf_counter(), time.process_time()
    while time.perf_counter() < began + seconds:
        trainer.advance()
    while not len(trainer.advance(1).losses):  # so that no round goes on into another side's turn
        pass
    steps = trainer.step - step
    return (time.perf_counter() - began) / steps, (time.process_time() - spent) / steps


def take_turns(case, sides, options):
    """Each side is a site and a batch size. Gives each one's turns."""
    with ExitStack() as stack:
        trainers = []
        for site, batch in sides:
            project = replace(case.project, training=case.project.training.replace(threads=1, batch_size=batch))
            trainers.append(stack.enter_context(Trainer(project, case.data, site=site)))
            turn(trainers[-1], options.seconds)
        rounds = [[turn(trainer, options.seconds) for trainer in trainers] for _ in range(options.rounds)]
    return list(zip(*rounds, strict=True))


def medians(turns):
    return [statistics.median(column) for column in zip(*turns, strict=True)]


def compare_workers(cases, options):
    """Gives each network's seconds for a sample, with no workers."""
    header("network", "batch", "no workers", "1 worker", "2 workers", "2 against 1", "2 against none")
    per_sample = {}
    for name, case in cases.items():
        turns = take_turns(case, [(site, case.batch) for site in SIDES], options)
        alone, one, two = rates = [[case.batch / seconds for seconds, _ in own] for own in turns]
        speeds = (rate_text(statistics.median(own)) for own in rates)
        row(f"`{name}`", case.batch, *speeds, paired(two, one)[1], paired(two, alone)[1])
        per_sample[name] = 1 / statistics.median(alone)
    return per_sample


def cost_rounds(cases, options):
    """With the least share there can be, what a step takes beyond its arithmetic is the round's own cost."""
    header("a round", "message, kB", "1 worker, ms", "2 workers, ms", "coordinator's work for each worker, ms")
    costs = {}
    for name, case in cases.items():
        sides = [(site, LEAST_SHARE * max(site.workers, 1)) for site in SIDES]
        (alone, _), (one, work_for_one), (two, work_for_two) = map(medians, take_turns(case, sides, options))
        size = 4 * sum(weight.size for weight in case.analysis.program().weights)
        each = max(work_for_two - work_for_one, 0)
        row(f"`{name}`", f"{size / 1e3:,.0f}", *(f"{1e3 * part:.1f}" for part in (one - alone, two - alone, each)))
        costs[name] = one, each, size
    return costs


def estimate(cases, per_sample, costs):
    """The coordinator's link carries one message each way for each worker, and nothing overlaps."""
    print("\nAn estimate, not a measurement: the speed of one-thread machines against one, with no workers.")
    columns = [(machines, gigabits) for machines in MACHINES for gigabits in GIGABITS]
    header("network", "batch", "merge every", *(f"{machines} at {gigabits} Gbit/s" for machines, gigabits in columns))
    for name, case in cases.items():
        least_round, each, size = costs[name]
        for batch, steps in ((case.batch, 1), (LARGE_BATCH, 1), (LARGE_BATCH, STEPS_ALONE)):
            gains = []
            for machines, gigabits in columns:
                workers = min(machines, batch // LEAST_SHARE)
                arithmetic = steps * batch * per_sample[name]
                travel = 2 * 8 * size * (3 if steps > 1 else 1) / (gigabits * 1e9)  # Adam's two means travel too
                gains.append(arithmetic / (arithmetic / workers + least_round + workers * (each + travel)))
            row(f"`{name}`", f"{batch:,}", steps, *(f"{gain:.2g}×" for gain in gains))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["resnet8", "mlp", "resnet18"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of a turn")
    options = parser.parse_args()
    print(f"{describe_processor()}; speeds are in samples a second")
    cases = {name: load_case(name) for name in options.networks}
    estimate(cases, compare_workers(cases, options), cost_rounds(cases, options))


if __name__ == "__main__":
    main()
