"""What the commands do alike with a project: finding its data, and naming it in refusals."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from layerloom.app.cli.data_options import DataOptions
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.errors import DataError, DataMissingError
from layerloom.core.data.loading import load_data, load_recipe
from layerloom.core.errors import DivergedError, GraphError, LayerloomError
from layerloom.core.model import input_shapes
from layerloom.core.project import Project


def project_data(path: Path, project: Project, chosen: DataOptions | None = None) -> Dataset:
    """The project's data, read with whichever options were given in place of its own."""
    chosen = chosen or DataOptions()
    source, validation, task = chosen.source, chosen.validation, chosen.task
    recipe, shapes = project.data, input_shapes(project)
    if validation is None:
        validation = recipe.validation if recipe else DataRecipe.validation
    if source is not None:
        data = load_data(source, validation=validation, task=task, input_shapes=shapes)
        # A task that was chosen for this very data still holds; for other data it is guessed anew.
        if task is None and recipe and recipe.task not in (None, data.schema.task) and _same_data(recipe, data):
            return load_data(source, validation=validation, task=recipe.task, input_shapes=shapes)
        return data
    if recipe is None:
        raise DataError(f"{path}: the project has no data. Give it some with --data PATH.")
    try:
        return load_recipe(replace(recipe, validation=validation, task=task or recipe.task), input_shapes=shapes)
    except DataMissingError as error:
        raise DataError(f"{path}: its data is no longer at {error.source}. Say where it is with --data PATH.") from None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the project's name before the refusals that come from its network, which knows of no file."""
    try:
        yield
    except (GraphError, DivergedError) as error:
        raise LayerloomError(f"{path}: {error}") from None


def refuse_to_overwrite(output: Path, *needed: Path | str) -> None:
    """An .npz is both a kind of data and a kind of result, so one slip could destroy a data set."""
    for other in needed:
        if os.path.realpath(other) == os.path.realpath(output):
            raise LayerloomError(f"{output}: writing there would destroy the project or its data. Choose another name.")


def _same_data(recipe: DataRecipe, data: Dataset) -> bool:
    read = data.recipe
    return read is not None and (read.source == recipe.source or read.fingerprint == recipe.fingerprint)
