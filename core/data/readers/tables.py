"""Data sets in spreadsheets and text tables, with the pictures or sounds that they name."""

from dataclasses import replace
from pathlib import Path

from layerloom.core.data.encoding import TableLayout
from layerloom.core.data.errors import DataError, DataMissingError, TableError
from layerloom.core.data.raw import RawData, RawInputs, Request
from layerloom.core.data.recipe import ColumnChoice, ColumnRole, DataRecipe
from layerloom.core.data.schema import Schema
from layerloom.core.data.tables.class_folders import FOLDER, with_class_folders
from layerloom.core.data.tables.features import find_columns
from layerloom.core.data.tables.files import find_file_column, names_files
from layerloom.core.data.tables.opening import is_table, open_sheet
from layerloom.core.data.tables.predicting import sheet_inputs
from layerloom.core.data.tables.roles import assign_roles, require_column
from layerloom.core.data.tables.samples import SampleMaker
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table
from layerloom.core.wording import quoted

accepts = is_table


def read(path: Path, request: Request, place: str | None = None, *, by_folders: bool = True) -> RawData:
    """The recipe's `joined` is the folder of the files that the table names.

    With `by_folders`, those files' folders give the classes if no column can.
    """
    recipe, schema = request.recipe, request.schema
    _check_folder(recipe.joined)
    sheet = open_sheet(path, recipe, place or str(path))
    target = recipe.target or (schema.table.target if schema and schema.table else None)
    if target == FOLDER:
        sheet = with_class_folders(sheet, path.parent, recipe)
    layout = None
    if schema and schema.table:
        layout = replace(
            schema.table, target=recipe.target or schema.table.target, group=recipe.group or schema.table.group
        )
        recipe = _as_trained(sheet, recipe, schema, layout)
    by_role = {choice.role: sheet.find(choice.name) for choice in recipe.columns}
    file_column, finder = find_file_column(sheet, path.parent, recipe.joined, by_role.get("file"))
    table = assign_roles(sheet, recipe, file_column)
    if by_folders and target is None and not table.with_role("target"):
        sheet = with_class_folders(sheet, path.parent, recipe)
        table = assign_roles(sheet, recipe, file_column)
    for setting, name in (("target", recipe.target), ("group", recipe.group)):
        if name is not None:
            require_column(sheet, name, table, setting)
    _check_roles(sheet, table, recipe)
    layout = layout or _layout(sheet, table, recipe)
    return SampleMaker(sheet, table, layout, replace(request, recipe=recipe)).make(finder)


def read_inputs(path: Path, recipe: DataRecipe, schema: Schema) -> RawInputs:
    _check_folder(recipe.joined)
    return sheet_inputs(open_sheet(path, recipe, str(path)), path.parent, recipe, schema)


def _check_folder(joined: str | None) -> None:
    if joined and not Path(joined).is_dir():
        raise DataMissingError(f"{joined}: there is no such folder.", joined)


def _as_trained(sheet: Sheet, recipe: DataRecipe, schema: Schema, layout: TableLayout) -> DataRecipe:
    """The choices that read this table as the network's own was read. It may lack the group and the time."""
    features = [feature for part in schema.inputs for feature in part.features]
    places = find_columns(sheet, features)
    choices = {at: ColumnChoice(sheet.names[at], own.kind, "input") for at, own in zip(places, features, strict=True)}
    for name, purpose in ((layout.target, "the target"), (layout.file, "the files' names")):
        if name is not None and sheet.find(name) is None:
            raise DataError(f"{sheet.place}: it has no column {quoted(name)}, which must hold {purpose}.")
    special: dict[ColumnRole, str | None] = {"group": layout.group, "time": layout.time, "file": layout.file}
    special["target"], special["split"] = layout.target, layout.split
    for role, name in special.items():
        if (place := sheet.find(name)) is not None:
            kind = next((choice.kind for choice in recipe.columns if sheet.find(choice.name) == place), None)
            choices[place] = ColumnChoice(sheet.names[place], kind, role)
    columns = tuple(choices.get(place, ColumnChoice(name, None, "ignored")) for place, name in enumerate(sheet.names))
    return replace(recipe, columns=columns, target=None, group=None, window=layout.window, stride=layout.stride)


def _check_roles(sheet: Sheet, table: Table, recipe: DataRecipe) -> None:
    def refuse(message: str, setting: str) -> None:
        raise TableError(f"{sheet.place}: {message}", table, setting)

    files = table.with_role("file")
    if recipe.group is not None and sheet.find(recipe.group) == sheet.find(recipe.target):
        refuse(f"{quoted(recipe.group)} can't be both the target and the group.", "group")
    if recipe.joined and not files:
        refuse(f"no column names the files in {recipe.joined}. It needs one with each file's name.", "joined")
    if not table.with_role("target"):
        refuse("no column could be the target, which needs categories or numbers that vary. Choose one.", "target")
    if not (files or table.with_role("input")):
        for column in table.columns:
            if names_files(names := column.cells.some(50)):
                refuse(
                    f"the files that it names, such as {quoted(names[0])}, aren't beside it. Join their folder.",
                    "joined",
                )
        left = "".join(f" {quoted(column.name)}: {column.reason}" for column in table.with_role("ignored")[:5])
        refuse(f"no column is left as an input.{left}", "columns")
    if files and recipe.window:
        refuse("a table that names pictures or sounds can't be cut into windows.", "window")


def _layout(sheet: Sheet, table: Table, recipe: DataRecipe) -> TableLayout:
    names = {column.role: column.name for column in table.columns}
    return TableLayout(
        group=names.get("group"),
        time=names.get("time"),
        file=names.get("file"),
        split=names.get("split"),
        window=recipe.window,
        stride=(recipe.stride or max(1, recipe.window // 2)) if recipe.window else None,
        decimal=recipe.decimal or sheet.habits.shown_decimal,
        day_first=recipe.day_first,
        match_case=recipe.match_case,
    )
