"""A project with its weights, and all that can be done with the two.

The training modules are imported where they are used, so that importing `layerloom.core` doesn't load the engine.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Shape, Weights
from layerloom.core.comparison import TOLERANCE, Comparison, compare_arrays
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.inputs import Inputs, InputSource, gather_inputs, gather_row
from layerloom.core.data.loading import load_to_score, recipe_beside
from layerloom.core.data.media.wanted import as_stored
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.data.sequences import with_sequences
from layerloom.core.detection.detections import Detections
from layerloom.core.formats import dot
from layerloom.core.formats.errors import ChangedError
from layerloom.core.formats.project.project_file import read_project, write_project
from layerloom.core.formats.versions import Writer, note_reading, version_read, write_beside, write_over
from layerloom.core.formats.weights.matching import plan_loading, read_named
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.data_fit import rebuilds_input
from layerloom.core.graph.memory import require_room_to_run
from layerloom.core.layers.detection_losses import DetectionLoss
from layerloom.core.layers.ends import Input
from layerloom.core.prediction.predictor import Predictor
from layerloom.core.project import Project
from layerloom.core.training.figures import EpochFigures, Scores
from layerloom.core.transfer.guessed_loss import with_suited_loss
from layerloom.core.transfer.kept_scaling import schema_to_read_by, with_kept_scaling
from layerloom.core.weights import complete_weights, fitting_weights, named_weights, starting_weights

if TYPE_CHECKING:
    from layerloom.core.formats.exports import ExportReport

AnyPath: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Model:
    """`given` holds the weights that came from a file, which every fresh run starts from.

    `epochs` holds the figures of the `train` call that made this model; they are not saved with it.
    `kept_epoch` is the one whose weights it has: the last, or with early stopping the best.
    """

    project: Project
    weights: Weights = field(default_factory=dict, repr=False)
    given: Weights = field(default_factory=dict, repr=False)
    epochs: tuple[EpochFigures, ...] = field(default=(), kw_only=True, repr=False)
    kept_epoch: int | None = field(default=None, kw_only=True, repr=False)

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.project.graph, self.project.schema)

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The class names, in the order of the outputs."""
        return self.project.schema.classes if self.project.schema else None

    @property
    def finds_boxes(self) -> bool:
        return any(isinstance(node.layer, DetectionLoss) for node in self.analysis.outputs)

    @property
    def untrained_layers(self) -> tuple[str, ...]:
        """The layers that have no weights yet, and so predict and export with their seeded initial ones."""
        held, facts = fitting_weights(self.analysis, self.weights), self.analysis.facts
        weighted = [node for node in self.analysis.network if node.id in facts and facts[node.id].weights]
        return tuple(node.name for node in weighted if node.id not in held)

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """If this process loaded the file and another has changed it since, it is left alone, unless `overwrite`.

        The model then goes into a file beside it, which the `FileError` names.
        """
        target = Path(path)
        try:
            write_over(target, writer_of(self), None if overwrite else version_read(target))
        except ChangedError as error:
            spare = write_beside(target, "my version", writer_of(self))
            raise ChangedError(f"{error} This version is in {spare}.") from None

    def export(
        self, path: AnyPath, *, int8: bool = False, data: Dataset | None = None, check: bool = True
    ) -> "ExportReport":
        """The suffix picks the format. `int8` is for C. It is calibrated and checked on `data`, or else its own."""
        from layerloom.core.formats.exporting.proof import not_checked
        from layerloom.core.formats.exports import ExportReport, export_model

        if Path(path).suffix.lower() == dot.SUFFIX:
            dot.write_dot(Path(path), self.analysis)
            return ExportReport((Path(path),), not_checked("It is a diagram."))
        return export_model(self, Path(path), int8=int8, data=None if data is None else lambda: data, check=check)

    def with_weights_from(self, path: AnyPath, *, connect_all: bool = False) -> "Model":
        """Loads weights by name, else by order and shape. `connect_all` drops tables that would leave some out."""
        project, match = plan_loading(self.project, Path(path), connect_all=connect_all)
        match.warn()
        return Model(project, {**self.weights, **match.weights}, {**self.given, **match.weights})

    def reset(self, *layers: str) -> "Model":
        """Returns the given layers, or else all, to their initial weights. Any that came from a file are forgotten."""
        graph = self.project.graph
        gone = {graph.node(key).id for key in layers} or {*self.weights, *self.given}
        weights, given = ({key: held[key] for key in held if key not in gone} for held in (self.weights, self.given))
        return Model(self.project, weights, given)

    def compare_weights(self, other: "Model | AnyPath", tolerance: float = TOLERANCE) -> Comparison:
        """Compares by layer name with another model, or with a file of weights. Running statistics count too."""
        theirs = other._named_weights() if isinstance(other, Model) else read_named(Path(other), self.analysis)
        return compare_arrays(self._named_weights(), theirs, tolerance)

    @property
    def files_in_use(self) -> tuple[str, ...]:
        """The paths of the project's data, which no result may be written over."""
        recipe = self.project.data
        return tuple(filter(None, (recipe.source, recipe.joined))) if recipe else ()

    def gather(self, inputs: InputSource, **choices: Any) -> Inputs:
        """The samples as `predict` would read them, with their names and what is wrong with them.

        For a table, `choices` are fields of `DataRecipe` that say how to read it, such as `sheet` or `joined`.
        """
        if isinstance(inputs, str | os.PathLike):
            return gather_inputs(recipe_beside(self.project.data, inputs, choices), self._input_schema())
        return gather_inputs(inputs, self._input_schema())

    def gather_row(self, cells: Mapping[str, str]) -> Inputs:
        """One sample for a network that was trained on a table, from the text of each column. Blank is missing."""
        return gather_row(cells, self._input_schema())

    def predict(self, inputs: InputSource) -> Array | dict[str, Array]:
        """One row of outputs for each raw sample; with several outputs, a dictionary of them by name."""
        outputs = self.predict_outputs(self.gather(inputs))
        return next(iter(outputs.values())) if len(outputs) == 1 else outputs

    def predict_outputs(self, inputs: Inputs) -> dict[str, Array]:
        """The outputs by name. Those of a sample that is not usable are NaN."""
        from layerloom.core.prediction.inference import predict

        predictions = (objective.prediction for objective in self.analysis.program().objectives)
        require_room_to_run(self.analysis, len(inputs) * sum(value.size for value in predictions))
        weights, threads = self._runnable_weights(), self.project.training.threads
        outputs = predict(self.analysis, weights, self.project.schema, inputs.arrays, threads)
        for output in outputs.values():
            output[~inputs.usable] = np.nan
        return outputs

    def detect(
        self, inputs: InputSource, *, confidence: float | None = None, overlap: float | None = None
    ) -> Detections:
        """A detector's boxes and counts, in each picture's own pixels. What is not given comes from its loss layer."""
        batch = self.gather(inputs)
        return self.detect_in([batch], list(map(batch.origins.name, range(len(batch)))), confidence, overlap)

    def detect_in(
        self, batches: Sequence[Inputs], names: Sequence[str], confidence: float | None, overlap: float | None
    ) -> Detections:
        """As `detect`, for samples that are gathered already, with a name for each."""
        from layerloom.core.detection.finding import Finder

        finder = Finder(self.analysis, self._input_schema(), confidence, overlap)
        require_room_to_run(self.analysis)
        return finder.find(self._runnable_weights(), batches, names, self.project.training.threads)

    def predictor(self) -> Predictor:
        """A function from one raw sample to its prediction. For samples that come one by one, it is far quicker."""
        self.analysis.program()
        require_room_to_run(self.analysis)
        return Predictor(self.analysis, self._runnable_weights(), self.project.schema)

    def evaluate(self, data: Dataset | AnyPath) -> Scores:
        """Scores the test split, or else the validation split, or else all the data."""
        from layerloom.core.prediction.inference import evaluate

        data = self.prepare(data)
        project = self.project if self.project.data else with_suited_loss(self.project, data)
        analysis = analyse(project.graph, data.schema)
        analysis.program()
        require_room_to_run(analysis)
        _, split = evaluation_split(data)
        return evaluate(analysis, self._runnable_weights(), data.schema, split, self.project.training.threads)

    def prepare(self, data: Dataset | AnyPath, **choices: Any) -> Dataset:
        """The data in this model's own scaling and class order. Data read from a path gets no validation split."""
        schema = self.project.schema
        if schema and self.analysis.outputs and all(map(rebuilds_input, self.analysis.outputs)):
            schema = replace(schema, targets=())
        if not isinstance(data, Dataset):
            recipe = recipe_beside(self.project.data, data, choices)
            data = load_to_score(recipe, schema_to_read_by(self.project, schema), input_shapes(self.project))
        data = with_kept_scaling(self.project, data)
        return conform(data, schema) if schema else data

    def _input_schema(self) -> Schema:
        self.analysis.program()
        facts = self.analysis.facts
        bare = (InputSchema(node.name, facts[node.id].shapes[0]) for node in self.analysis.inputs)
        return self.project.schema or Schema(tuple(map(as_stored, bare) if self.project.keeps_scaling else bare), ())

    def _named_weights(self) -> dict[str, Array]:
        return named_weights(self.analysis, self.weights, self.project.training.seed)

    def _runnable_weights(self) -> Weights:
        self.analysis.program()
        return complete_weights(self.analysis, self.weights, self.project.training.seed)


def load(path: AnyPath) -> Model:
    """Opens a project file."""
    note_reading(Path(path))
    return Model(*read_project(Path(path)))


def writer_of(model: Model) -> Writer:
    """For a caller that knows which version of the file it may replace."""
    return lambda path: write_project(path, model.project, model.weights, model.given)


def plan_run(
    model: Model, data: Dataset, settings: Mapping[str, Any], continue_training: bool, *, keep_loss: bool = False
) -> tuple[Project, Dataset, Weights]:
    """What a `Trainer` needs for a new run. Weights that carry on keep the scaling that they were trained with."""
    if continue_training and model.weights:
        data, weights = model.prepare(data), model.weights
    else:
        data = with_kept_scaling(model.project, with_sequences(data, input_shapes(model.project)))
        weights = starting_weights(analyse(model.project.graph, data.schema), model.weights, model.given)
    project = model.project if keep_loss or model.project.data else with_suited_loss(model.project, data)
    training = project.training.replace(**settings)
    return replace(project, data=data.recipe, schema=data.schema, training=training), data, weights


def input_shapes(project: Project) -> list[Shape]:
    """The hint with which to load data for this project."""
    return [node.layer.shape for node in project.graph.nodes if isinstance(node.layer, Input)]


def evaluation_split(data: Dataset) -> tuple[str, Split]:
    """The split that scores are reported on, and its name."""
    if data.test is not None:
        return "test", data.test
    return ("all", data.train) if data.validation is None else ("validation", data.validation)
