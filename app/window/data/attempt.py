"""One reading of data, and what can be made of its failure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from layerloom.core.arrays import Shape
from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.downloads import DOWNLOAD_PREFIX, download
from layerloom.core.data.errors import DataMissingError, TableError
from layerloom.core.data.loading import load_recipe, recipe_for
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.progress import Watch
from layerloom.core.errors import LayerloomError
from layerloom.widgets.data.state import DataState, has_table, source_name


@dataclass
class Attempt:
    """With no `label` for the undo menu, it is of the project's own data.

    For a user's `paths`, which may join the `last` data, the worker finds the `recipe`: that means looking into them.
    Their pictures get the `working_size`, if there is one and they have none of their own.
    The project's own data `is_sought` if the user has asked for it, and not just opened the project.
    """

    recipe: DataRecipe | None
    label: str = ""
    paths: Sequence[Path] = ()
    last: DataRecipe | None = None
    working_size: tuple[int, int] | None = None
    is_adjustment: bool = False
    may_download: bool = False
    is_sought: bool = False
    kept_apart: str = ""
    watch: Watch = field(default_factory=Watch)

    @property
    def source(self) -> str:
        return self.recipe.source if self.recipe and not self.paths else str(self.paths[0])

    def read(self, shapes: Sequence[Shape] = ()) -> Dataset:
        data = self._read(shapes)
        media, size = data.schema.inputs[0].media, self.working_size
        is_other_size = isinstance(media, PictureFormat) and size not in (None, (media.height, media.width))
        if is_other_size and data.train.origins.files and self.recipe and not self.recipe.image_size:
            self.recipe = replace(self.recipe, image_size=size, fingerprint="")
            return load_recipe(self.recipe, input_shapes=shapes)
        return data

    def _read(self, shapes: Sequence[Shape]) -> Dataset:
        self.recipe = recipe = self.recipe or recipe_for(self.paths, self.last)
        if self.may_download and recipe.source.startswith(DOWNLOAD_PREFIX):
            download(recipe.source)
        try:
            return load_recipe(recipe, input_shapes=shapes)
        except TableError as error:
            if not (error.setting == "joined" and recipe.joined and len(self.paths) == 1):
                raise
        # What was dropped has nothing to do with the last data, so it takes its place.
        self.recipe, self.kept_apart = recipe_for(self.paths), source_name(recipe.source)
        return load_recipe(self.recipe, input_shapes=shapes)

    def choice_may_mend(self, error: LayerloomError) -> bool:
        """Another separator, worksheet or target may mend any table."""
        if self.recipe is None or isinstance(error, DataMissingError):
            return False
        return self.is_adjustment or has_table(self.recipe)

    def as_draft(self, error: LayerloomError) -> DataState:
        state = DataState(failure=str(error), draft=self.recipe)
        return replace(state, table=error.table, setting=error.setting) if isinstance(error, TableError) else state


def moved(recipe: DataRecipe, lost: str, found: Path) -> DataRecipe:
    """A sheet and its folder usually move together."""
    if lost == recipe.joined:
        return replace(recipe, joined=str(found))
    if (
        recipe.joined
        and not Path(recipe.joined).exists()
        and (beside := found.parent / Path(recipe.joined).name).exists()
    ):
        recipe = replace(recipe, joined=str(beside))
    return replace(recipe, source=str(found))
