"""A network with random weights and data, computed by the engine, the NumPy twins or finite differences."""

import numpy as np

from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed, Labels, Numbers
from layerloom.core.graph.analysis import analyse
from layerloom.core.program.operations.base import TwinRun
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.program.twin import run_twins
from layerloom.core.weights import complete_weights

SEED, STEP = 11, 5


class Rig:
    def __init__(self, graph, samples=5, seed=0, labels=False, class_weights=None):
        random = np.random.default_rng(seed)
        self.graph, self.analysis = graph, analyse(graph)
        self.program = self.analysis.program()
        self.rows = np.arange(samples)
        # The nudge moves biases off zero, so that a mistake in using them shows.
        self.weights = {
            layer: {name: array + random.uniform(-0.1, 0.1, array.shape) for name, array in arrays.items()}
            for layer, arrays in complete_weights(self.analysis, {}, seed).items()
        }
        for weight in self.program.weights:
            self.weights[weight.layer][weight.name] = weight.masked(self.weights[weight.layer][weight.name])
        self.inputs = {key: random.standard_normal((samples, *x.shape)) for key, x in self.program.inputs.items()}
        self.targets = {
            each.layer: Labels(random.integers(each.scores.size, size=samples), class_weights)
            if labels or each.loss == "cross-entropy"
            else Numbers(random.random((samples, *each.scores.shape)))
            for each in self.program.objectives
        }
        self.feed = Feed({key: Numbers(array) for key, array in self.inputs.items()}, self.targets)
        self.predictions = [each.prediction for each in self.program.objectives]
        self.trainable = [weight for weight in self.program.weights if weight.trainable]

    def open(self, dtype=np.float32, threads=1):
        return open_engine(self.program, self.weights, threads, dtype)

    def learner(self, engine, shards=1, optimiser=None):
        return engine.learner(self.feed, optimiser or Optimiser(), batch=len(self.rows), shards=shards, seed=SEED)

    def engine_outputs(self, dtype=np.float32, threads=1):
        with self.open(dtype, threads) as engine:
            return engine.forward(Feed(self.feed.inputs), self.rows, self.predictions)[0]

    def engine_gradients(self, dtype=np.float32, shards=1):
        with self.open(dtype, shards) as engine:
            learner = self.learner(engine, shards)
            # Whatever a kernel reads must have been written in this step.
            learner.plan.arena[:] = np.nan
            verdicts, gradients = learner.gradients(self.rows, STEP)
        return verdicts.total[0], gradients

    def twin_outputs(self):
        values = run_twins(self.program, self._twin_run(training=False), self.inputs).values
        return [values[value] for value in self.predictions]

    def twin_gradients(self):
        run = self._twin_run(training=True)
        targets = [
            (each.array, each.class_weights) if isinstance(each, Labels) else each.array
            for each in self.targets.values()
        ]
        loss = run_twins(self.program, run, self.inputs).backward(targets)
        return loss, {weight: run.gradients.get(weight, np.zeros(weight.shape)) for weight in self.trainable}

    def assert_gradients_match_differences(self, per_weight=12, h=1e-6):
        """The engine's own loss, in float64, against its own gradient, at places drawn from every weight."""
        random = np.random.default_rng(1701)
        with self.open(np.float64) as engine:
            learner = self.learner(engine)
            gradients = learner.gradients(self.rows, STEP)[1]
            for weight, gradient in gradients.items():
                array = self.weights[weight.layer][weight.name]
                for at in random.permutation(array.size)[:per_weight]:
                    kept, losses = array.flat[at], []
                    for nudge in (h, -h):
                        array.flat[at] = kept + nudge
                        engine.load(self.weights)
                        losses.append(learner.loss(self.rows, STEP))
                    array.flat[at] = kept
                    np.testing.assert_allclose(
                        gradient.flat[at], (losses[0] - losses[1]) / (2 * h), rtol=1e-5, atol=1e-7, err_msg=weight.name
                    )

    def assert_gradients_match_pytorch(self, dtype=np.float64, shards=1):
        from support.in_torch import TorchNetwork

        network, tolerance = TorchNetwork(self.graph, self.weights), 1e-4 if dtype == np.float32 else 1e-10
        by_class = {key: getattr(target, "class_weights", None) for key, target in self.targets.items()}
        theirs = network.loss(self.inputs, {key: target.array for key, target in self.targets.items()}, by_class)
        theirs.backward()
        loss, gradients = self.engine_gradients(dtype, shards)
        assert_close(loss, theirs.item(), tolerance)
        for weight, gradient in gradients.items():
            assert_close(gradient, network.weights[weight.layer][weight.name].grad.numpy(), tolerance, weight.name)

    def assert_engine_matches_twins(self, dtype=np.float32, shards=1):
        self._assert_padding_learns_nothing(dtype)
        tolerance = 1e-4 if dtype == np.float32 else 1e-10
        for ours, twins in zip(self.engine_outputs(dtype, shards), self.twin_outputs(), strict=True):
            assert_close(ours, twins, tolerance)
        (loss, gradients), (twin_loss, twin_gradients) = self.engine_gradients(dtype, shards), self.twin_gradients()
        assert_close(loss, twin_loss, tolerance)
        assert gradients.keys() == twin_gradients.keys()
        for weight, gradient in gradients.items():
            assert_close(gradient, twin_gradients[weight], tolerance, weight.name)

    def assert_updates_match_twin(self, engine, optimiser, shards=1, steps=5):
        """The engine computes in float64. The rig's own weights take the steps too."""
        self.learner(engine, shards, optimiser).train(np.tile(self.rows, (steps, 1)), 0, np.full(steps, 0.01))
        trained, states = engine.weights(), {weight: np.zeros((2, *weight.shape)) for weight in self.trainable}
        for step in range(steps):
            gradients = self.twin_gradients()[1]
            factor = optimiser.clip_factor(np.sqrt(sum((each**2).sum() for each in gradients.values())))
            for weight, gradient in gradients.items():
                arrays = self.weights[weight.layer]
                arrays[weight.name] = optimiser.twin(arrays[weight.name], factor * gradient, states[weight], step, 0.01)
        for weight in self.trainable:
            assert_close(trained[weight.layer][weight.name], self.weights[weight.layer][weight.name], 1e-9)

    def _assert_padding_learns_nothing(self, dtype):
        """Clipping measures the whole packed gradient, so a step clipped to length 1e-3 must move exactly that far."""
        if self.trainable and dtype == np.float64:
            with self.open(dtype) as engine:
                length = np.sqrt(sum((each**2).sum() for each in self.learner(engine).gradients(self.rows)[1].values()))
                self.learner(engine, 2, Optimiser("sgd", clip=1e-3)).train(self.rows[None], 0, np.ones(1))
                after = engine.weights()
            moved = sum(
                ((after[each.layer][each.name] - self.weights[each.layer][each.name]) ** 2).sum()
                for each in self.trainable
            )
            np.testing.assert_allclose(np.sqrt(moved), length * min(1, 1e-3 / (length + 1e-6)), rtol=1e-6, atol=1e-12)

    def _twin_run(self, training):
        weights = {weight: self.weights[weight.layer][weight.name].copy() for weight in self.program.weights}
        return TwinRun(weights, training, SEED, STEP)


def assert_close(ours, theirs, tolerance, what=""):
    """Relative to the array's largest number, since sums cancel."""
    assert np.shape(ours) == np.shape(theirs)
    assert np.isfinite(theirs).all()
    scale = max(np.abs(theirs).max(), 1e-2)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale, err_msg=what)
