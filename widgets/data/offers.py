"""Which of a recipe's choices apply to some data, and what can be chosen."""

from pathlib import Path

from layerloom.core.data.dataset import DataRecipe, Dataset
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.tables.table import Table
from layerloom.widgets.data.state import has_table

_TASKS = {"classification": "classes", "regression": "amounts"}
_FITS = {"stretch": "stretch", "crop": "crop the middle", "pad": "pad with black"}
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_MARKS: dict[object, str] = {".": "point", ",": "comma"}
_ORDERS: dict[object, str] = {True: "day first", False: "month first"}
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "mac-roman", "cp932", "gb18030")
_MOST_SIZES = 3


def offers_for(recipe: DataRecipe, data: Dataset | None, table: Table | None) -> dict[str, object]:
    """For each choice that applies, its list or the text that stands in its empty field."""
    return _offers(recipe, data) | (
        _table_offers(recipe, data, table) if table is not None or has_table(recipe) else {}
    )


def _guess(chosen: object, found: str | None) -> dict[object, str]:
    return {None: f"{found} (guessed)" if chosen is None and found else "automatic"}


def _offers(recipe: DataRecipe, data: Dataset | None) -> dict[str, object]:
    offers: dict[str, object] = {"validation": "", "split_seed": ""}
    if data is None or data.schema.targets:
        tasks = _TASKS | ({"detection": "boxes"} if recipe.task == "detection" or (data and data.schema.boxes) else {})
        offers["task"] = _guess(recipe.task, tasks[data.schema.task] if data else None) | tasks
    media = data.schema.inputs[0].media if data else None
    if isinstance(media, PictureFormat) or recipe.image_size:
        size = f"{media.height}×{media.width} (guessed)" if isinstance(media, PictureFormat) else "automatic"
        offers |= {"image_size": "automatic" if recipe.image_size else size, "image_fit": _FITS}
    if (isinstance(media, SoundFormat) and Path(recipe.source).is_absolute()) or recipe.clip_seconds:
        offers["clip_seconds"] = f"{media.seconds:.3g} (guessed)" if isinstance(media, SoundFormat) else "automatic"
    return offers


def _table_offers(recipe: DataRecipe, data: Dataset | None, table: Table | None) -> dict[str, object]:
    columns = table.columns if table is not None else ()
    names = {column.name: column.name for column in columns}
    names |= {name: name for name in (data.train.origins.group_columns if data else ())}
    holder = {column.role: column.name for column in columns}
    layout = data.schema.table if data else None
    offers: dict[str, object] = {
        "target": _guess(recipe.target, "the boxes" if data and data.schema.boxes else holder.get("target")) | names,
        "group": {None: f"{holder['group']} (guessed)" if "group" in holder and not recipe.group else "none"} | names,
        "header_row": f"{table.header_row} (guessed)"
        if table is not None and recipe.header_row is None
        else "automatic",
        "decimal": _guess(recipe.decimal, _MARKS.get(layout.decimal if layout else None)) | _MARKS,
        "match_case": {False: "are the same", True: "differ"},
    }
    if data and data.schema.boxes and not recipe.joined:  # the sheet holds the boxes, and is read by its header
        return {"match_case": offers["match_case"]}
    if "file" in holder or recipe.second_input:
        offers["second_input"] = {False: "left out", True: "a second input"}
    if "file" not in holder or recipe.window:
        offers["window"] = f"{layout.window} (guessed)" if layout and layout.window and not recipe.window else "off"
    if recipe.window or (layout and layout.window):
        offers["stride"] = (
            f"{layout.stride} (guessed)" if layout and layout.stride and not recipe.stride else "automatic"
        )
    if recipe.day_first is not None or any(column.kind == "date" for column in columns):
        offers["day_first"] = _guess(recipe.day_first, _ORDERS.get(layout.day_first if layout else None)) | _ORDERS
    if table is not None and table.sheets:
        return offers | {"sheet": _guess(recipe.sheet, table.sheet) | {name: name for name in table.sheets}}
    separator, encoding = (table.separator, table.encoding) if table is not None else (None, None)
    return offers | {
        "separator": _guess(recipe.separator, _SEPARATORS.get(separator or "")) | _SEPARATORS,
        "encoding": _guess(recipe.encoding, encoding) | {name: name for name in _ENCODINGS},
    }


def original_sizes(data: Dataset | None) -> str:
    found = data.train.origins.found if data else ()
    kinds = [f"{kind} ({number:,})" for kind, number in found[:_MOST_SIZES]]
    others = [f"and {len(found) - _MOST_SIZES:,} more"] if len(found) > _MOST_SIZES else []
    return f"The files are {'; '.join(kinds + others)}." if found else ""
