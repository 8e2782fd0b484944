"""What the commands do alike with a project: finding its data, and naming it in refusals."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from layerloom.app.cli.data_options import DataOptions
from layerloom.core.data.dataset import DataProblem, DataRecipe, Dataset
from layerloom.core.data.downloads import DOWNLOAD_PREFIX, NotDownloadedError, download
from layerloom.core.data.errors import DataError, DataMissingError, TableError
from layerloom.core.data.loading import load_data, load_recipe
from layerloom.core.data.progress import Watch, watched_by
from layerloom.core.data.sources import absolute
from layerloom.core.data.tables.opening import is_table
from layerloom.core.errors import DivergedError, GraphError, LayerloomError
from layerloom.core.model import input_shapes
from layerloom.core.project import Project

# What a recipe says about a table's columns holds for another file with those columns. The rest is about one file.
_ABOUT_COLUMNS = ("target", "group", "columns", "second_input", "window", "stride", "match_case", "finds_clocks")
_REDRAW_SECONDS = 0.1


def project_data(path: Path, project: Project, chosen: DataOptions | None = None) -> Dataset:
    """The project's data, read with whichever options were given in place of its own."""
    chosen = chosen or DataOptions()
    recipe, shapes = project.data, input_shapes(project)
    with progress_bar():
        if chosen.source is not None:
            return _other_data(fetched(chosen.source), project, chosen)
        if recipe is None:
            raise DataError(f"{path}: the project has no data. Give it some with --data PATH.")
        try:
            return load_recipe(chosen.applied_to(recipe), input_shapes=shapes)
        except NotDownloadedError:
            raise
        except DataMissingError as error:
            option = "--join" if error.source == recipe.joined else "--data"
            raise DataError(
                f"{path}: its data is no longer at {error.source}. Say where it is with {option} PATH."
            ) from None


def fetched(source: str) -> str:
    """Only a download that is typed is fetched, and never one that a project from elsewhere names."""
    if source.startswith(DOWNLOAD_PREFIX):
        download(source)
    return source


def problem_records(problems: Iterable[DataProblem]) -> list[dict[str, Any]]:
    return [asdict(problem) for problem in problems]


@contextmanager
def progress_bar() -> Iterator[None]:
    """Shows on a terminal how far a loading is, once it has taken a moment."""
    if not sys.stderr.isatty():
        yield
        return
    watch, finished = Watch(), threading.Event()

    def draw() -> None:
        if finished.wait(5 * _REDRAW_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)
            while not finished.wait(_REDRAW_SECONDS):
                bar.update(task, description=watch.doing, completed=watch.done, total=watch.total or watch.done + 1)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        with watched_by(watch):
            yield
    finally:
        finished.set()
        drawer.join()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the project's name before the refusals that come from its network, which knows of no file."""
    try:
        yield
    except (GraphError, DivergedError) as error:
        raise LayerloomError(f"{path}: {error}") from None


def _other_data(source: str, project: Project, chosen: DataOptions) -> Dataset:
    """If it is the project's own data in a new place, all its choices hold. Otherwise only those that make sense."""
    own, shapes = project.data, input_shapes(project)

    def load(recipe: DataRecipe) -> Dataset:
        return load_data(input_shapes=shapes, **vars(chosen.applied_to(recipe)))

    if own is None:
        return load(DataRecipe(source))
    fresh = DataRecipe(source, own.validation, split_seed=own.split_seed)
    moved = replace(own, source=source, joined=_moved_too(own, source), fingerprint="")
    if absolute(source) == own.source or moved == fresh:
        return load(moved)
    with suppress(DataError):
        if (data := load(moved)).recipe and data.recipe.fingerprint == own.fingerprint:
            return data
    if is_table(Path(source)):
        with suppress(TableError):
            return load(
                replace(fresh, image_size=own.image_size, **{name: getattr(own, name) for name in _ABOUT_COLUMNS})
            )
    return load(replace(fresh, image_size=own.image_size, image_fit=own.image_fit) if Path(source).is_dir() else fresh)


def _moved_too(own: DataRecipe, source: str) -> str | None:
    """A sheet and its folder usually move together."""
    if own.joined is None:
        return None
    with suppress(ValueError):  # Windows has no path from one drive to another.
        beside = Path(absolute(source)).parent / os.path.relpath(own.joined, Path(own.source).parent)
        if beside.exists():
            return str(beside)
    return own.joined
