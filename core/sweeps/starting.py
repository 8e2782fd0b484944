"""The weights that folds and trials start from. None of them may have seen the data that they are judged on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import DataRecipe
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.runs.reading import list_runs
from layerloom.core.training.steering import steer_of, with_frozen
from layerloom.core.transfer.adapting import scaling_node
from layerloom.core.weights import complete_weights, fitting_weights, starting_weights
from layerloom.core.wording import quote_some

_FROM_FILE = "{}: the weights come from a file. The scores hold only if those never saw this data."
_PRETRAINED = "The scores hold only if ResNet-18 was not pretrained on this data."


@dataclass(frozen=True, eq=False)
class FairStart:
    """In `project`, the frozen layers whose weights can't be used are free to learn."""

    project: Project
    weights: Weights
    notes: tuple[str, ...]


def fair_start(model: Model, folders: Sequence[Path], *, folded: bool) -> FairStart:
    """A file's weights are trusted, unless one of the project's own runs, in `folders`, turns out to have made them.

    A frozen layer's trained weights are not, unless the run that made them is there to show that it was fair.
    """
    project = model.project
    analysis = analyse(project.graph, project.schema)
    frozen = set(steer_of(project).frozen) & {node.id for node in analysis.network}
    untrained = complete_weights(analysis, starting_weights(analysis, {}, model.given), project.training.seed)
    fixed = scaling_node(project.graph)
    trained = {
        layer: arrays
        for layer, arrays in fitting_weights(analysis, model.weights).items()
        if layer in frozen and not (_same(arrays, untrained[layer]) or (fixed and layer == fixed.id))
    }
    given = {layer: arrays for layer, arrays in model.given.items() if layer in project.graph}
    fair: set[str] = set()
    leaked: set[str] = set()
    for weights, is_fair in _results(folders, project.data) if trained or given else ():
        if is_fair and not folded:
            fair |= {layer for layer in trained if _same(trained[layer], weights.get(layer, {}))}
        else:
            leaked |= {layer for layer in given if _same(given[layer], weights.get(layer, {}))}
    kept = {layer: given[layer] for layer in given.keys() - leaked} | {layer: trained[layer] for layer in fair}
    thawed = (trained.keys() | leaked) - kept.keys()
    from_file = kept.keys() - fair
    is_pretrained = fixed is not None and fixed.id in from_file
    notes = [
        wording.format(quote_some((node.name for node in project.graph.nodes if node.id in layers), 3))
        for layers, wording in (
            (
                thawed,
                "The weights of {} were trained in this project, and may have seen the validation data. "
                "So each run trains them afresh, even if they are frozen.",
            ),
            (
                kept.keys() & trained.keys() - fair,
                "{}: each run starts from the file's weights, not those trained here.",
            ),
            (from_file, _PRETRAINED if is_pretrained else _FROM_FILE),
        )
        if layers
    ]
    graph = with_frozen(project.graph, set(steer_of(project).frozen) - thawed)
    return FairStart(replace(project, graph=graph), kept, tuple(notes))


def same_samples(first: DataRecipe | None, second: DataRecipe | None) -> bool:
    """Wherever they are now."""
    if first is None or second is None:
        return first is second
    return replace(first, source="", joined=None) == replace(second, source="", joined=None)


def _results(folders: Sequence[Path], recipe: DataRecipe | None) -> Iterator[tuple[Weights, bool]]:
    """The weights that each run learned, and whether it learned them from scratch on this training split alone."""
    for run in (run for folder in folders for run in list_runs(folder)):
        try:
            project, record, checkpoint = run.project(), run.record(), run.checkpoint()
        except LayerloomError:
            continue
        steers = (steer_of(project), *checkpoint.steering)
        idle = set.intersection(*(set(steer.frozen) for steer in steers))
        is_plain = not (record.origin or steers[0].frozen or (record.trial and record.trial.fold))
        if checkpoint.step:
            learned = {layer: arrays for layer, arrays in checkpoint.weights.items() if layer not in idle}
            yield learned, is_plain and recipe is not None and same_samples(project.data, recipe)


def _same(first: Mapping[str, Array], second: Mapping[str, Array]) -> bool:
    return bool(first) and all(
        name in second and np.array_equal(array.astype(np.float32), second[name].astype(np.float32))
        for name, array in first.items()
    )
