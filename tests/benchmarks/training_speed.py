"""Trains each network in Layerloom and its peers, in separate processes that take turns, and prints their speeds.

Every side shuffles, gathers and scales its batches and steps Adam, in float32, from the same weights, with the same
batch size and on the same cores. Each figure is the median of its turns, in samples a second.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.cases import BATCHES, FULL, FULL_FOLDER, RANDOM, load_case
from benchmarks.processor import describe_processor, peak_flops
from layerloom.core.engine import thread_count
from layerloom.core.training.profile import profile_layers

PEERS = ("PyTorch", "torch.compile", "JAX")
PREDICTED = ("lenet5", "resnet8")
AUGMENTED = ("lenet5", "convnet")
# OpenMP and onnxruntime spin for a while after their work, which must not fall into the next side's turn.
SETTLING_SECONDS = 0.2


def take_turns(sides, name, options):
    """Each side is who works, and on how many threads. Returns their rates, turn by turn, and their peak memory."""
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")]),
        "ORT_DISABLE_TELEMETRY": "1",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": environment}

    def turn(worker, seconds):
        print(seconds, file=worker.stdin, flush=True)
        return json.loads(worker.stdout.readline())

    with contextlib.ExitStack() as stack:
        command = [sys.executable, "-P", "-m", "benchmarks.worker"]
        workers = [
            stack.enter_context(subprocess.Popen([*command, who, name, str(threads)], **pipes))
            for who, threads in sides
        ]
        for worker in workers:
            turn(worker, options.seconds)
        turns = [[] for _ in sides]
        for _ in range(options.rounds):
            for (_, threads), worker, own in zip(sides, workers, turns, strict=True):
                own.append(turn(worker, options.seconds))
                time.sleep(SETTLING_SECONDS * (threads > 1))
    return [[each["rate"] for each in own] for own in turns], [own[-1]["peak_bytes"] for own in turns]


def paired(ours, theirs):
    """The median ratio of neighbouring turns, which a change in the machine's speed hardly moves, and its text."""
    low, middle, high = np.quantile(np.divide(ours, theirs), [0.25, 0.5, 0.75])
    return middle, f"{middle:.2f}× ({low:.2f}–{high:.2f})"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles):
    print()
    row(*titles)
    row("---", *["--:"] * (len(titles) - 1))


def rate_text(rate):
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:.1f}"


def compare_training(options, peak):
    header(
        "network",
        "batch",
        "threads",
        "Layerloom",
        *options.peers,
        "ratio",
        "effective share of peak",
        f"MB, ours / {options.peers[0]}",
    )
    ratios = {}
    for name in options.networks:
        case = load_case(name)
        for threads in options.threads:
            turns, memory = take_turns([(who, threads) for who in ("Layerloom", *options.peers)], name, options)
            rates = [statistics.median(own) for own in turns]
            ratios[name, threads], ratio = paired(turns[0], max(turns[1:], key=statistics.median))
            share = rates[0] * case.training_flops() / (peak * threads)
            megabytes = f"{memory[0] / 1e6:,.0f} / {memory[1] / 1e6:,.0f}"
            row(
                f"`{name}`",
                case.batch,
                threads,
                *map(rate_text, rates),
                ratio,
                f"{share:.0%}",
                megabytes,
            )
    print()
    for title, names in (("the first four", list(BATCHES)[:4]), ("the random networks", RANDOM)):
        for threads in options.threads if set(names) <= set(options.networks) else ():
            mean = statistics.geometric_mean(ratios[name, threads] for name in names)
            print(f"Geometric mean of {title}, threads {threads}: {mean:.2f}×")


def compare_prediction(options):
    header("one sample's prediction", "Layerloom, µs", "onnxruntime, µs", "ratio")
    for name in (name for name in PREDICTED if name in options.networks):
        ours, theirs = take_turns([("predictor", 1), ("onnxruntime", 1)], name, options)[0]
        row(f"`{name}`", *(f"{1e6 / statistics.median(own):.1f}" for own in (ours, theirs)), paired(ours, theirs)[1])


def compare_threads(options):
    def gain(name):
        one, two = take_turns([("Layerloom", 1), ("Layerloom", 2)], name, options)[0]
        return paired(two, one)[1]

    header("two threads against one", "alone", "beside a busy process")
    for name in options.networks:
        alone = gain(name)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                row(f"`{name}`", alone, gain(name))
            finally:
                busy.kill()


def compare_augmentation(options):
    header("every augmentation at once", "speed against none")
    for name in (name for name in AUGMENTED if name in options.networks):
        row(f"`{name}`", paired(*take_turns([("augmented", 1), ("Layerloom", 1)], name, options)[0])[1])


def compare_memory(options):
    if not FULL_FOLDER.is_dir():
        print("\nThe memory figure needs Debian's dataset-fashion-mnist.")
        return
    header("peak resident memory", "Layerloom, MB", "PyTorch, MB")
    peaks = take_turns([(who, max(options.threads)) for who in ("Layerloom", "PyTorch")], FULL, options)[1]
    row("`convnet` on all of Fashion-MNIST", *(f"{peak / 1e6:,.0f}" for peak in peaks))


def print_profiles(options):
    print("\nWhere a step's time goes, on one thread:")
    for name in options.networks:
        case = load_case(name)
        profile = profile_layers(case.project, case.data)
        parts = [(case.project.graph.node(key).name, seconds) for key, seconds in profile.layers.items()]
        largest = sorted([*parts, ("optimiser", profile.optimiser)], key=lambda part: -part[1])[:8]
        print(
            f"- `{name}`: " + ", ".join(f"{part} {seconds / profile.total:.0%}" for part, seconds in largest),
            flush=True,
        )


def main():
    parts = ("training", "prediction", "threads", "augmentation", "memory", "profile")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=[*BATCHES, *RANDOM])
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, thread_count("all")}))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=0.15, help="the length of a turn")
    options = parser.parse_args()
    peak = peak_flops()
    print(f"{describe_processor()}; one core's peak is {peak / 1e9:.0f} GFLOP/s")
    if "training" in options.parts:
        compare_training(options, peak)
    if "prediction" in options.parts:
        compare_prediction(options)
    if "threads" in options.parts:
        compare_threads(options)
    if "augmentation" in options.parts:
        compare_augmentation(options)
    if "memory" in options.parts:
        compare_memory(options)
    if "profile" in options.parts:
        print_profiles(options)


if __name__ == "__main__":
    main()
