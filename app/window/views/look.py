"""One look at the network: what a frame's views share, so that each thing is computed once."""

from collections.abc import Iterable
from functools import cached_property

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import Schema, TargetSchema
from layerloom.core.engine.verdicts import Trace
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.looking.gradients import trace_batch
from layerloom.core.looking.plane import Plane, spread_over
from layerloom.core.prediction.inference import picked
from layerloom.core.prediction.probe import Probe
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.values import Value
from layerloom.core.weights import complete_weights, fitting_weights
from layerloom.widgets.views.scene import Scene

# A slip of the finger in the inspector can ask for billions of numbers, and a mere preview must not allocate them.
MOST_NUMBERS = 50_000_000
BATCH_NUMBERS = 2_000_000  # that a batch may hold of one value
BATCH_ARITHMETIC = 400_000_000  # and the multiply-adds that it may take
LEAST_BATCH = 8


class NothingToShowError(LayerloomError):
    """Says what to do so that there is something."""


class Bench:
    """What lasts for as long as the network and its data stay the same: the probe, and the untrained weights."""

    def __init__(self, analysis: Analysis, seed: int, schema: Schema | None, data: Dataset | None) -> None:
        self.analysis, self.seed, self.schema, self.data = analysis, seed, schema, data
        # A layer's inner values count too: attention's grow with the square of the steps.
        values = {value for each in analysis.facts.values() for value in each.values}
        values.update(value for operation in analysis.lowered.operations for value in operation.outputs)
        self.numbers = sum(value.size for value in values)
        self._untrained: Weights = {}
        self._completed: tuple[Weights, Weights] | None = None
        self._batches: dict[int, Split] = {}

    @cached_property
    def probe(self) -> Probe:
        assert self.schema is not None
        return Probe(self.analysis, self.schema)

    @cached_property
    def plane(self) -> Plane:
        if self.data is None:
            raise NothingToShowError("With data, this shows the network's answer at every point of the plane.")
        return Plane.of(self.data)

    @cached_property
    def targets(self) -> dict[str, TargetSchema]:
        return bind_targets(self.analysis.inputs, self.analysis.outputs, self.schema) if self.schema else {}

    def batch(self, most: int, numbers: int) -> Split:
        """The same training samples each time: up to `most`, or fewer if `numbers` for each would be too many."""
        if self.data is None:
            raise NothingToShowError("With data, this shows what the layer makes of a batch of samples.")
        affordable = min(BATCH_NUMBERS // numbers, BATCH_ARITHMETIC // max(self.analysis.multiply_adds, 1))
        count = min(most, max(affordable, min(LEAST_BATCH, MOST_NUMBERS // self.numbers), 1))
        if count not in self._batches:
            self._batches[count] = picked(self.data.train, spread_over(len(self.data.train), count))
        return self._batches[count]

    def complete(self, weights: Weights) -> Weights:
        if self._completed and self._completed[0] is weights:
            return self._completed[1]
        held = fitting_weights(self.analysis, weights)
        declared = [weight for facts in self.analysis.facts.values() for weight in facts.weights]
        missing = [weight for weight in declared if weight.name not in held.get(weight.layer, {})]
        if (numbers := self.numbers + sum(weight.size for weight in missing)) > MOST_NUMBERS:
            raise NothingToShowError(f"This network is too large to preview: it would take {numbers:,} numbers.")
        complete = held
        if missing or any(weight.mask is not None for weight in declared):
            layers = held.keys() | self._untrained.keys()
            known = {layer: {**self._untrained.get(layer, {}), **held.get(layer, {})} for layer in layers}
            complete = complete_weights(self.analysis, known, self.seed)
            self._untrained = {
                layer: {name: array for name, array in arrays.items() if name not in held.get(layer, {})}
                for layer, arrays in complete.items()
            }
        self._completed = weights, complete
        return complete


class Look:
    """Whatever can't be had raises `NothingToShowError`. Values that were `expect`ed share one pass."""

    def __init__(self, scene: Scene, bench: Bench) -> None:
        self.scene, self.bench, self.analysis = scene, bench, bench.analysis
        self.unfinished = False
        self._expected: list[Value] = []
        self._traced: list[Value] = []
        self._values: dict[Value, Array] = {}
        self._found: dict[str, tuple[BoxObjective, Found]] = {}

    @property
    def weights(self) -> Weights:
        return self.bench.complete(self.scene.subject.weights)

    @cached_property
    def sample(self) -> Split:
        if self.scene.split is None or self.bench.schema is None:
            raise NothingToShowError("With data, this shows what the layer makes of one sample.")
        return picked(self.scene.split, [self.scene.index])

    def probe_for(self, layer: str) -> Probe:
        if self.bench.schema is None:
            raise NothingToShowError("With data, this shows what the layer makes of one sample.")
        if self.scene.waiting:
            raise NothingToShowError(self.scene.waiting)
        probe = self.bench.probe
        if layer not in probe.layers:
            problems = (each.message for each in probe.errors if each.layer in self.analysis.lowered.inputs)
            raise NothingToShowError(f"The data doesn't reach this layer. {next(problems, '')}")
        return probe

    def reaches(self, layer: str) -> bool:
        usable = self.scene.split is not None and self.bench.schema is not None and not self.scene.waiting
        return usable and layer in self.bench.probe.layers

    def expect(self, layer: str, values: Iterable[Value], *, gradients: bool = False) -> None:
        if self.reaches(layer):
            (self._traced if gradients else self._expected).extend(values)

    def value(self, layer: str, value: Value) -> Array:
        """For the sample."""
        if value not in self._values:
            wanted, self._expected = [*self._expected, value], []
            batches = self.probe_for(layer).values(self.weights, self.sample, wanted)
            self._values |= {each: batch[0] for each, batch in batches.items()}
        return self._values[value]

    def box_objective(self, layer: str | None) -> BoxObjective | None:
        """None unless the layer ends a detector that can run."""
        objectives = () if self.analysis.errors else self.analysis.program().objectives
        return next((each for each in objectives if each.layer == layer and isinstance(each, BoxObjective)), None)

    def found(self, layer: str) -> tuple[BoxObjective, Found]:
        """A detector's candidates for the sample."""
        if layer not in self._found:
            if self.scene.split is None:
                raise NothingToShowError("With data, this shows what the detector finds in one picture.")
            errors = self.analysis.errors or self.probe_for(layer).errors
            if errors or not (objective := self.box_objective(layer)):
                raise NothingToShowError(f"The detector can't run yet. {errors[0].message if errors else ''}")
            self.expect(layer, objective.wanted)
            (found,) = objective.found(*(self.value(layer, value)[None] for value in objective.wanted))
            self._found[layer] = objective, found
        return self._found[layer]

    def trace(self, layer: str) -> Trace:
        """For the sample: the gradients of the weights, and of the values that were expected."""
        self.probe_for(layer)
        return self._trace

    def trace_of(self, weights: Weights, batch: Split, wanted: Iterable[Value]) -> Trace:
        assert self.bench.schema is not None
        return trace_batch(self.bench.probe, self.analysis, self.bench.schema, weights, batch, wanted)

    @cached_property
    def _trace(self) -> Trace:
        return self.trace_of(self.weights, self.sample, self._traced)
