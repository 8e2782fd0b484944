"""Trains the templates in Layerloom and in PyTorch, in separate processes that take turns, and prints their speeds.

Each figure is the median over rounds of one epoch's samples a second, after an epoch of warming up. Both sides shuffle,
gather 8-bit images into batches, scale them and step Adam, in float32 with the same batch size and thread count.
"""

import argparse
import itertools
import json
import platform
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from layerloom.core import load_data
from layerloom.core.engine import thread_count
from layerloom.core.engine.cpu.target import VECTOR_BYTES
from layerloom.core.templates import from_template
from layerloom.core.training.trainer import Trainer

NETWORKS = ("mlp", "lenet5", "convnet")
LEAST_SECONDS = 1.5


def layerloom_epochs(project, data, threads):
    settings = project.training.replace(threads=threads, epochs=1_000_000)
    with Trainer(replace(project, training=settings), data) as trainer:
        while True:
            if trainer.advance().epoch:
                yield


def pytorch_network(name):
    from torch.nn import Conv2d, Flatten, Linear, MaxPool2d, ReLU, Sequential

    def convolution(*settings, padding=0):
        return Conv2d(*settings, padding=padding), ReLU(inplace=True), MaxPool2d(2)

    def dense(*sizes):
        hidden = [layer for pair in itertools.pairwise(sizes[:-1]) for layer in (Linear(*pair), ReLU(inplace=True))]
        return Flatten(), *hidden, Linear(*sizes[-2:])

    return {
        "mlp": Sequential(*dense(784, 256, 128, 10)),
        "lenet5": Sequential(*convolution(1, 6, 5, padding=2), *convolution(6, 16, 5), *dense(400, 120, 84, 10)),
        "convnet": Sequential(
            *convolution(1, 32, 3, padding=1), *convolution(32, 64, 3, padding=1), *dense(3136, 128, 10)
        ),
    }[name]


def pytorch_epochs(name, project, data, threads):
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    network = pytorch_network(name).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters(), project.training.learning_rate, fused=True)
    (images,), (labels,) = data.train.inputs.values(), data.train.targets.values()
    images, labels = torch.tensor(images[data.train.rows]), torch.tensor(labels[data.train.rows]).long()
    while True:
        for batch in torch.randperm(len(images)).split(project.training.batch_size):
            x = images[batch].float().mul_(1 / 255).to(memory_format=torch.channels_last)
            loss = torch.nn.functional.cross_entropy(network(x), labels[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        yield


def measure(side, name, threads):
    project = from_template(name)
    data = load_data(project.data.source, validation=0)
    epochs = (
        layerloom_epochs(project, data, threads)
        if side == "layerloom"
        else pytorch_epochs(name, project, data, threads)
    )
    next(epochs)
    started, count = time.perf_counter(), 0
    while time.perf_counter() - started < LEAST_SECONDS:
        next(epochs)
        count += 1
    return count * len(data.train) / (time.perf_counter() - started)


def measure_apart(side, name, threads):
    command = [sys.executable, __file__, "--one", side, name, str(threads)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def processor_name():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.processor())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=NETWORKS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, thread_count("all")}))
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(measure(options.one[0], options.one[1], int(options.one[2])))
        return
    print(f"{processor_name()}, {8 * VECTOR_BYTES}-bit vectors; samples a second, median of {options.rounds}\n")
    print("| network | batch | threads | Layerloom | PyTorch | ratio |\n|---|--:|--:|--:|--:|--:|")
    for name in options.networks:
        for threads in options.threads:
            rounds = [
                [measure_apart(side, name, threads) for side in ("layerloom", "pytorch")] for _ in range(options.rounds)
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            batch = from_template(name).training.batch_size
            print(
                f"| `{name}` | {batch} | {threads} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.2f}× |", flush=True
            )


if __name__ == "__main__":
    main()
