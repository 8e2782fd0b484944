"""Label Studio's own JSON: a list of tasks, each with a picture and the regions drawn on it, in per cent."""

import math
import re
from typing import Any

from layerloom.core.data.boxes.folder import BoxFolder
from layerloom.core.data.boxes.labelling import Box, Labelling, Labels, box_round, number_in, stated_size
from layerloom.core.data.boxes.markup import parsed_json
from layerloom.core.data.media.listing import is_picture
from layerloom.core.wording import quoted

_REGION = re.compile(rb'"(?:rectangle|ellipse|polygon)labels"\s*:\s*\[')
_KINDS = ("rectanglelabels", "ellipselabels", "polygonlabels")


def looks_like_tasks(head: bytes) -> bool:
    return bool(_REGION.search(head))


def read(folder: BoxFolder, chosen: str | None = None) -> Labelling | None:
    labelling, found = Labelling("Label Studio JSON", relative=True), False
    for file in [chosen] if chosen else folder.collections(".json", looks_like_tasks):
        for number, task in enumerate(_objects(parsed_json(folder, file)), 1):
            name, regions = _picture_of(task), _regions(task)
            if regions is None:
                continue
            found = found or bool(regions)
            short = name.rpartition("/")[2]
            where = f"{folder.path_of(file)}, task {number} ({quoted(short)})"
            if picture := folder.claim(labelling, file, folder.find(name, file), where):
                boxes = [_box(region, f"region {at} of {short}") for at, region in enumerate(regions, 1)]
                folder.keep_usable(labelling, Labels(picture, file, []), boxes, where)
    return labelling if found else None


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _picture_of(task: dict[str, Any]) -> str:
    """The field's name is the project's own choice. A local file is given as /data/local-files/?d=PATH."""
    fields = next(iter(_objects(task.get("data"))), task)
    paths = (value.rpartition("?d=")[2].partition("?")[0] for value in fields.values() if isinstance(value, str))
    return next(filter(is_picture, paths), "")


def _regions(task: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Those of its last annotation, or None if it was skipped or is still to do. Predictions are not labels."""
    if "data" not in task:  # the export called JSON-MIN, which holds only finished tasks
        results = [region for value in task.values() for region in _objects(value)]
    elif done := [each for each in _objects(task.get("annotations")) if not each.get("was_cancelled")]:
        results = [each | each["value"] for each in _objects(done[-1].get("result")) if _has_value(each)]
    else:
        return None
    return [region for region in results if "original_width" in region or region.keys() & _KINDS]


def _has_value(result: dict[str, Any]) -> bool:
    return isinstance(result.get("value"), dict)


def _box(region: dict[str, Any], place: str) -> Box | str:
    """Or what is wrong with it."""
    kind = next((kind for kind in _KINDS if kind in region), None)
    if kind is None:
        return "it is not a labelled rectangle, ellipse or polygon"
    labels = region[kind]
    if not (isinstance(labels, list) and labels and isinstance(labels[0], str) and (name := labels[0].strip())):
        return "it has no class name"
    if kind == "polygonlabels":
        points = region.get("points")
        given = [at for point in points for at in _pair(point)] if isinstance(points, list) and points else [None]
    else:
        sides = ("width", "height") if kind == "rectanglelabels" else ("radiusX", "radiusY")
        given = [region.get(key) for key in ("x", "y", *sides)]
    numbers = [number / 100 for each in given if (number := number_in(each)) is not None]
    if len(numbers) < len(given):
        return "a coordinate is missing or not a number"
    if kind == "polygonlabels":
        return Box(name, box_round(numbers[::2], numbers[1::2]), place)
    x, y, width, height = numbers
    angle = math.radians(number_in(region.get("rotation")) or 0)
    size = stated_size(region.get("original_height"), region.get("original_width"))
    if angle and not size:
        return "it is turned, and the picture's size is not given"
    # Each side as a step across and down, once turned clockwise about (x, y).
    wide = size[1] / size[0] if size else 1
    across = width * math.cos(angle), -height * math.sin(angle) / wide
    down = width * math.sin(angle) * wide, height * math.cos(angle)
    if kind == "ellipselabels":
        width, height = math.hypot(*across), math.hypot(*down)
        return Box(name, (x - width, y - height, x + width, y + height), place)
    xs, ys = ([at, at + one, at + other, at + one + other] for at, (one, other) in ((x, across), (y, down)))
    return Box(name, box_round(xs, ys), place)


def _pair(point: object) -> list[object]:
    return point if isinstance(point, list) and len(point) == 2 else [None]
