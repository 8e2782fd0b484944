"""What a recipe's source can be: a path, a sample that ships, or a data set to download."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from layerloom.core.data.downloads import DOWNLOAD_PREFIX, read_download
from layerloom.core.data.errors import DataError
from layerloom.core.data.raw import RawData, Request
from layerloom.core.data.readers import tables
from layerloom.core.data.readers.registry import read_path
from layerloom.core.data.readers.samples import SAMPLE_PREFIX, SAMPLES, read_sample
from layerloom.core.data.recipe import DataRecipe


def is_path(source: str) -> bool:
    return not source.startswith((SAMPLE_PREFIX, DOWNLOAD_PREFIX))


def as_path(source: str) -> Path:
    return Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on a name like “~old.npz”)


def absolute(source: str) -> str:
    """The source as a recipe keeps it."""
    return os.path.realpath(as_path(source)) if is_path(source) else source


def read_source(request: Request) -> RawData:
    recipe = request.recipe
    if recipe.source.startswith(DOWNLOAD_PREFIX):
        return read_download(recipe.source)
    if is_path(recipe.source):
        joined = recipe.joined and str(as_path(recipe.joined))
        return read_path(as_path(recipe.source), replace(request, recipe=replace(recipe, joined=joined)))
    sample = SAMPLES.get(recipe.source)
    if not (sample and sample.file):
        return read_sample(recipe.source)
    preset = {name: value for name, value in sample.choices.items() if not getattr(recipe, name)}
    if any(choice.name == preset.get("target") and choice.role for choice in recipe.columns):
        del preset["target"]
    return tables.read(sample.file, replace(request, recipe=replace(recipe, **preset)), recipe.source)


def recipe_for(paths: Sequence[str | os.PathLike[str]], current: DataRecipe | None = None) -> DataRecipe:
    """The recipe for what was dropped. A table and a folder are joined, also if one of them is `current`'s source.

    Whether they belong together shows only when the recipe is loaded: a `TableError` about "joined" says they don't.
    """
    sources = [absolute(os.fspath(path)) for path in paths]
    fresh = DataRecipe(sources[0], current.validation if current else DataRecipe.validation)
    if len(sources) == 1:
        if current and not current.joined and _are_partners(current.source, sources[0]):
            return replace(current, joined=sources[0], fingerprint="")
        return fresh
    if len(sources) == 2 and _are_partners(*sources):
        return replace(fresh, joined=sources[1])
    parents = {Path(source).parent for source in sources}
    if len(parents) == 1 and not any(tables.accepts(Path(source)) for source in sources):
        return replace(fresh, source=str(parents.pop()))
    raise DataError("Give one file or folder, or a table together with the folder of the files that it names.")


def _are_partners(first: str, second: str) -> bool:
    pairs = ((first, second), (second, first))
    return any(is_path(table) and tables.accepts(Path(table)) and Path(folder).is_dir() for table, folder in pairs)
