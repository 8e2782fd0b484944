"""Trains each network on the graphics card, in Layerloom and in PyTorch by turns, and prints their speeds.

Every side keeps the data on the card, and shuffles, gathers and scales its batches and steps Adam, in float32 without
TensorFloat-32. A turn ends when the card has done its work. Each figure is the median turn, in samples a second.
"""

import argparse
import statistics
import sys
import time

from benchmarks.cases import load_case
from benchmarks.training_speed import header, paired, rate_text, row
from layerloom.core.cluster.site import Site
from layerloom.core.engine.devices import devices
from layerloom.core.training.trainer import Trainer
from layerloom.core.weights import complete_weights

NETWORKS = ("mlp", "lenet5", "convnet", "resnet8")


def turn(steps, seconds, wait):
    started, samples = time.perf_counter(), 0
    while time.perf_counter() - started < seconds or not samples:
        samples += next(steps)
    wait()
    return samples / (time.perf_counter() - started)


def compare(name, options):
    import torch

    from benchmarks.peer_torch import steps_on

    case, on_card = load_case(name), options.peer_device == "cuda"
    weights, wait = complete_weights(case.analysis, {}, 0), torch.cuda.synchronize if on_card else lambda: None
    with Trainer(case.project, case.data, weights, site=Site("cuda")) as trainer:
        sides = [iter(lambda: trainer.advance().samples, None)]
        sides += [steps_on(options.peer_device, case, weights, replayed) for replayed in (False, on_card)]
        for side in sides:
            next(side)
            turn(side, options.seconds, wait)
        rounds = [[turn(side, options.seconds, wait) for side in sides] for _ in range(options.rounds)]
    ours, *theirs = turns = list(zip(*rounds, strict=True))
    rates = (rate_text(statistics.median(own)) for own in turns)
    row(f"`{name}`", case.batch, *rates, *(paired(ours, own)[1] for own in theirs))


def main():
    import torch

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=NETWORKS)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=0.5, help="the length of a turn")
    parser.add_argument("--peer-device", choices=("cuda", "cpu"), default="cuda", help="cpu only tries this script out")
    options = parser.parse_args()
    card = devices()[-1]
    if card.reason:
        sys.exit(card.reason)
    if options.peer_device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} can't use the card. Install a CUDA build of it.")
    print(f"{card.title}; PyTorch {torch.__version__} on {options.peer_device}")
    header("network", "batch", "Layerloom", "PyTorch", "with CUDA graphs", "ratio to eager", "ratio to graphs")
    for name in options.networks:
        compare(name, options)


if __name__ == "__main__":
    main()
