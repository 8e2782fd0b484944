"""The networks that are benchmarked, each with its batch size and data."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerloom import core as ll
from layerloom.core.engine.feed import Labels
from layerloom.core.training.feeding import split_feed
from layerloom.core.training.settings import TrainingSettings

BATCHES = {
    "mlp": 64,
    "lenet5": 64,
    "convnet": 128,
    "resnet8": 64,
    "separable": 64,
    "sensor-conv1d": 64,
    "lstm": 64,
    "unet": 64,
    "transformer": 64,
    "resnet18": 16,
}
RANDOM = tuple(f"random-{seed}" for seed in range(6))

# `convnet` on all of Fashion-MNIST, from Debian's dataset-fashion-mnist.
FULL, FULL_FOLDER = "convnet-full", Path("/usr/share/datasets/fashion-mnist")


@dataclass(frozen=True)
class Case:
    project: ll.Project
    data: ll.Dataset

    @property
    def batch(self):
        return self.project.training.batch_size

    @property
    def analysis(self):
        return ll.analyse(self.project.graph, self.data.schema)

    def arrays(self):
        """For the input and the target: the raw training samples, and their scale and offset unless they are labels."""
        feed = split_feed(self.analysis, self.data.schema, self.data.train)
        program = self.analysis.program()
        values = *program.inputs.values(), program.objectives[0].scores
        arrays = []
        for part, value in zip((*feed.inputs.values(), *feed.targets.values()), values, strict=True):
            raw = part.array[self.data.train.rows]
            if isinstance(part, Labels):
                arrays.append((raw,))
            else:
                scaling = (np.float32(each).reshape(value.shape) for each in (part.scale, part.offset))
                arrays.append((raw.reshape(-1, *value.shape), *scaling))
        return arrays

    def training_flops(self):
        """What one sample takes if every product is done in full: forward, and a gradient for each side that learns."""
        program, learning, total = self.analysis.program(), set(), 0
        for operation in program.operations:
            fed = learning.intersection(operation.inputs)
            if fed or operation.weights:
                learning.update(operation.outputs)
            if type(operation).__name__ in ("Product", "Convolve", "PairProduct", "Recur"):
                total += 2 * operation.multiply_adds * (3 if fed else 2)
        return total


def load_case(name):
    if name in RANDOM:
        graph, batch = _random_network(RANDOM.index(name))
        data = _noise(graph.nodes[0].layer.shape, 1000)
    elif name == FULL:
        data = ll.load_data(FULL_FOLDER, validation=0)
        graph, batch = ll.from_template("convnet", data).graph, BATCHES["convnet"]
    else:
        data = (
            _noise((3, 224, 224), 32)
            if name == "resnet18"
            else ll.load_data(ll.from_template(name).data.source, validation=0)
        )
        graph, batch = ll.from_template(name, data).graph, BATCHES[name]
    # Whole batches alone, so that no peer compiles a second shape.
    train = replace(data.train, rows=data.train.rows[: len(data.train) // batch * batch])
    settings = TrainingSettings(batch_size=batch, epochs=1_000_000)
    return Case(ll.Project(graph, schema=data.schema, training=settings), replace(data, train=train, validation=None))


def _noise(shape, count):
    pixels = np.random.default_rng(0).integers(0, 256, (count, *shape), np.uint8)
    return ll.data_from_arrays(pixels, np.arange(count) % 10, validation=0)


def _random_network(seed):
    random = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    layers = [ll.Input((one_of(1, 3), one_of(20, 30, 36), one_of(26, 44, 50)))]
    normalised = one_of(False, True)
    for stage in range(one_of(2, 3)):
        kernel, shrink = one_of(3, 3, 5), one_of("stride", "max", "average")
        layers.append(ll.Conv2d(one_of(12, 24, 40) + 12 * stage, kernel, 1 + (shrink == "stride"), kernel // 2))
        layers += [ll.BatchNorm()] * normalised + [one_of(ll.ReLU, ll.ReLU, ll.Tanh)()]
        layers += {"stride": [], "max": [ll.MaxPool2d()], "average": [ll.AvgPool2d()]}[shrink]
    return ll.chain(*layers, ll.Dense(one_of(50, 100)), ll.ReLU(), ll.Dense(10), ll.Output()), one_of(10, 50)
