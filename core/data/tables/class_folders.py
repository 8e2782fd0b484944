"""Classes from the folders of a table's files, for a table that says only whose each file is."""

import hashlib
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.media.arrangement import arrange
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.spellings import common_start
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.files import find_file_column
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.values import read_values
from layerloom.core.wording import quote_some

FOLDER = "folder"


def with_class_folders(sheet: Sheet, beside: Path, recipe: DataRecipe) -> Sheet:
    """With the column `FOLDER` added, unless it has one or its files don't lie in folders that could be classes."""
    if sheet.find(FOLDER) is not None:
        return sheet
    chosen = next((sheet.find(choice.name) for choice in recipe.columns if choice.role == "file"), None)
    place, finder = find_file_column(sheet, beside, recipe.joined, chosen)
    if place is None:
        return sheet
    paths = [found[0] if len(found) == 1 else "" for found in map(finder, sheet.cells[place].tolist())]
    shared = common_start(list(filter(None, paths))).rfind(os.sep) + 1
    routes = {path: Path(path[shared:]).parts[:-1] for path in paths if path}
    placings = arrange(Counter(routes.values()))
    labels = [placings[routes[path]].label if path else "" for path in paths]
    if len(classes := sorted(set(labels) - {""})) < 2:
        return sheet
    cells = Cells.of(labels)
    message = f"The files' folders give the classes, {quote_some(classes, 5)}, and are shown as the column “{FOLDER}”."
    return replace(
        sheet,
        names=(*sheet.names, FOLDER),
        cells=(*sheet.cells, cells),
        guessed=(*sheet.guessed, read_values(cells, "category", sheet.habits)),
        problems=(*sheet.problems, DataProblem(sheet.place, message)),
        digest=hashlib.sha256(sheet.digest.encode() + cells.content.tobytes()).hexdigest()[:32],
    )
