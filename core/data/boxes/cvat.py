"""CVAT's own XML, “CVAT for images”: one file, with the shapes of each picture."""

import math
import re
from xml.etree.ElementTree import Element

from layerloom.core.data.boxes.folder import BoxFolder
from layerloom.core.data.boxes.labelling import Box, Corners, Labelling, Labels, box_round, number_in, stated_size
from layerloom.core.data.boxes.markup import parsed_xml
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.wording import quoted

_ROOT = re.compile(rb"<annotations>\s*<(?:version|meta|image)[\s>]")
_NUMBERS = {
    "box": ("xtl", "ytl", "xbr", "ybr"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "mask": ("left", "top", "width", "height"),
}


def looks_like_cvat(head: bytes) -> bool:
    return bool(_ROOT.search(head))


def read(folder: BoxFolder, chosen: str | None = None) -> Labelling | None:
    """None if its pictures have only tags, which are classes and no boxes."""
    labelling, found = Labelling("CVAT XML"), False
    for file in [chosen] if chosen else folder.collections(".xml", looks_like_cvat):
        path = folder.path_of(file)
        try:
            root = parsed_xml(folder.text(file))
        except Unusable as fault:
            raise DataError(f"{path}: {fault}.") from None
        if root.find("track") is not None:
            raise DataError(f"{path}: it holds the tracks of a video. Export it as “CVAT for images” instead.")
        for image in root.findall("image"):
            name, subset = image.get("name", ""), image.get("subset", "")
            shapes = [shape for shape in image if shape.tag != "tag"]
            found = found or bool(shapes)
            where = f"{path}, image {quoted(name)}"
            if picture := folder.claim(labelling, file, folder.find(f"{subset}/{name}", file), where):
                size = stated_size(image.get("height"), image.get("width"))
                boxes = [_box(shape, f"shape {number} of {name}") for number, shape in enumerate(shapes, 1)]
                folder.keep_usable(labelling, Labels(picture, file, [], size, split_named(subset)), boxes, where)
    return labelling if found else None


def _box(shape: Element, place: str) -> Box | str:
    """Or what is wrong with it."""
    if shape.tag not in (*_NUMBERS, "polygon"):
        return f"a shape of the kind {quoted(shape.tag)} encloses nothing"
    if not (name := shape.get("label", "").strip()):
        return "it has no class name"
    words = [shape.get(key) for key in _NUMBERS.get(shape.tag, ())] or re.split("[,;]", shape.get("points", ""))
    numbers = [number for word in words if (number := number_in(word)) is not None]
    if len(numbers) < len(words) or len(numbers) % 2:
        return "a coordinate is missing or not a number"
    if shape.tag == "polygon":
        return Box(name, box_round(numbers[::2], numbers[1::2]), place)
    return Box(name, _corners(shape.tag, numbers, math.radians(number_in(shape.get("rotation")) or 0)), place)


def _corners(kind: str, numbers: list[float], angle: float) -> Corners:
    """Boxes and ellipses turn about their centres."""
    a, b, c, d = numbers
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    if kind == "mask":
        return a, b, a + c, b + d
    if kind == "ellipse":
        x, y, across, down = a, b, math.hypot(c * cos, d * sin), math.hypot(c * sin, d * cos)
    elif angle:
        x, y = (a + c) / 2, (b + d) / 2
        across, down = (c - x) * cos + (d - y) * sin, (c - x) * sin + (d - y) * cos
    else:
        return a, b, c, d
    return x - across, y - down, x + across, y + down
