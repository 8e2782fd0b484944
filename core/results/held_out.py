"""A cross-validation's answer for every sample, from the one fold that did not train on it."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.progress import Watch, report_progress, watched_by
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model, input_shapes, plan_run
from layerloom.core.project import Project
from layerloom.core.results.classes import ClassResults
from layerloom.core.results.judging import Judgement, answer_batches, judge_batches
from layerloom.core.results.network import Network, Question, Runner
from layerloom.core.sweeps.folds import Folds
from layerloom.core.sweeps.starting import same_samples
from layerloom.core.sweeps.store import Sweep, runs_of


@dataclass(frozen=True, eq=False)
class HeldOut:
    """`split` has the folds' validation samples, one fold after another, and `folds` has each one's fold.

    `network` has no weights, since each fold had its own.
    """

    network: Network
    question: Question
    split: Split
    folds: Array
    results: Judgement

    def group(self, index: int) -> str | None:
        origins = self.split.origins
        return None if origins.groups is None else origins.group_names[origins.groups[self.split.rows[index]]]

    def by_group(self) -> ClassResults | None:
        """None unless there are classes, and groups that each have just one."""
        groups, results = self.split.origins.groups, self.results
        if groups is None or not isinstance(results, ClassResults):
            return None
        return results.voted(groups[self.split.rows])


def judge_held_out(sweep: Sweep, data: Dataset | None, folders: Sequence[Path]) -> HeldOut:
    """Of a cross-validation that has finished. If `data` is not what it used, that is read again."""
    record, (project, _) = sweep.record(), sweep.start()
    project, data, _ = plan_run(Model(project), _data_of(project, data), {}, False)
    folds, runs = Folds(project, data, record.folds), runs_of(record, folders)
    if gone := [fold for fold in record.fold_numbers if (1, fold) not in runs]:
        raise LayerloomError(f"The run of fold {gone[0]} has been deleted, and its weights with it.")
    parts = {fold: (own.schema, own.validation) for fold in record.fold_numbers if (own := folds.data(fold)).validation}
    splits = [split for _, split in parts.values()]
    pooled = replace(splits[0], rows=np.concatenate([split.rows for split in splits]))

    def batches(runner: Runner) -> Iterator[tuple[Array, Array]]:
        done = 0
        for fold, (schema, split) in parts.items():
            run = runs[1, fold]
            trained_with = run.project().schema or schema
            network = Network(analyse(project.graph, trained_with), trained_with, run.final_weights())
            answers = answer_batches(runner, network, _scored(network), split)
            while batch := _unwatched_next(answers):
                done += len(batch[0])
                report_progress("Asking each fold about the samples that it never saw", done, len(pooled))
                yield batch

    network = Network(analyse(project.graph, parts[1][0]), parts[1][0], {})
    with closing(Runner(project.training.threads)) as runner:
        results = judge_batches(_scored(network), batches(runner))
    return HeldOut(network, _scored(network), pooled, np.repeat(list(parts), list(map(len, splits))), results)


def _data_of(project: Project, data: Dataset | None) -> Dataset:
    if data and same_samples(data.recipe, project.data):
        return data
    if project.data:
        data = load_recipe(project.data, input_shapes=input_shapes(project))
        if same_samples(data.recipe, project.data):
            return data
    raise LayerloomError("The data has changed since this cross-validation. Cross-validate again.")


def _scored(network: Network) -> Question:
    """As in a run's scores: the first output that has classes, or else the first."""
    return next((question for question in network.questions if question.classes), network.questions[0])


def _unwatched_next(batches: Iterator[tuple[Array, Array]]) -> tuple[Array, Array] | None:
    """One fold's own progress would send the bar back."""
    with watched_by(Watch()):
        return next(batches, None)
