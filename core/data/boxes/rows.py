"""CSV with a row for each box, as TensorFlow's detection tools and Roboflow write it."""

import re
from pathlib import Path

from layerloom.core.data.boxes.folder import BoxFolder, file_split
from layerloom.core.data.boxes.labelling import Box, Labelling, Labels, number_in, stated_size
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.media.listing import is_picture
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.tables.opening import open_sheet
from layerloom.core.wording import quoted

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_CLASS_COLUMNS = ("class", "classname", "label", "labelname", "category", "name", "celltype", "type")
_ONE_CLASS, _ROWS_JUDGED = "object", 20


def looks_like_boxes(head: bytes) -> bool:
    """The header may lie under a title."""
    rows = [re.split(r"[,;\t]", line) for line in head.decode("latin-1").strip().splitlines()[:_ROWS_JUDGED]]
    has_corners = any(set(_CORNERS) <= set(map(_plain, row)) for row in rows)
    return has_corners and any(is_picture(cell.strip('" ')) for row in rows for cell in row)


def read(folder: BoxFolder, chosen: str | None = None) -> Labelling | None:
    labelling = Labelling("CSV")
    files = [chosen] if chosen else folder.collections(".csv", looks_like_boxes)
    for file in files:
        _add(folder, labelling, file)
    corners = [at for labels in labelling.pictures.values() for box in labels.boxes for at in box.corners]
    labelling.relative = max(corners, default=0) <= 1
    return labelling if labelling.pictures or labelling.unreadable else None


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _add(folder: BoxFolder, labelling: Labelling, file: str) -> None:
    path = folder.path_of(file)
    sheet = open_sheet(Path(path), DataRecipe(path, encoding=folder.encoding), path)
    named = [sum(map(is_picture, map(str.strip, cells.some(_ROWS_JUDGED)))) for cells in sheet.cells]
    files = named.index(max(named))
    columns = {_plain(name): sheet.cells[at].tolist() for at, name in enumerate(sheet.names) if at != files}
    if not columns.keys() >= set(_CORNERS):
        return
    labelling.remarks += sheet.problems
    classes = next((columns[key] for key in _CLASS_COLUMNS if key in columns), None)
    if classes is None:
        message = f"Every box has the class “{_ONE_CLASS}”. If a column names the classes, call it “class”."
        labelling.remarks.append(DataProblem(path, message))
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(sheet.cells[files].tolist()):
        rows.setdefault(name.strip(), []).append(row)

    def box(row: int) -> Box | str:
        name = classes[row].strip() if classes else _ONE_CLASS
        x1, y1, x2, y2 = (number_in(columns[corner][row]) for corner in _CORNERS)
        if x1 is None or y1 is None or x2 is None or y2 is None:
            return "xmin, ymin, xmax or ymax is missing or not a number"
        return Box(name, (x1, y1, x2, y2), f"row {sheet.lines[row]}") if name else "it has no class name"

    for name, own in rows.items():
        where = f"{path}, image {quoted(name)}"
        if picture := folder.claim(labelling, file, folder.find(name, file), where):
            # In some sheets these columns are the box's, and then they differ from row to row or match its corners.
            sizes = {
                tuple(columns[side][row] if side in columns else "" for side in ("height", "width")) for row in own
            }
            boxes = [box(row) for row in own if any(columns[corner][row].strip() for corner in _CORNERS)]
            size = stated_size(*sizes.pop()) if len(sizes) == 1 else None
            if size and any(isinstance(each, Box) and _has_size(each, size) for each in boxes):
                size = None
            folder.keep_usable(labelling, Labels(picture, file, [], size, file_split(file)), boxes, where)


def _has_size(box: Box, size: tuple[float, float]) -> bool:
    x1, y1, x2, y2 = box.corners
    return abs(y2 - y1 - size[0]) <= 1 and abs(x2 - x1 - size[1]) <= 1
