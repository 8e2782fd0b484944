"""COCO JSON: one file for all the pictures, or one for each split."""

import re
from typing import Any

from layerloom.core.data.boxes.folder import BoxFolder, file_split, folder_split, stem_of
from layerloom.core.data.boxes.labelling import Box, Labelling, Labels, number_in, stated_size
from layerloom.core.data.boxes.markup import parsed_json
from layerloom.core.data.errors import DataError
from layerloom.core.data.progress import report_progress
from layerloom.core.wording import quoted

PREDICTIONS_MARK = "Predicted by Layerloom"

_KEY = re.compile(rb'"(?:images|annotations|categories)"\s*:\s*\[')


def looks_like_coco(head: bytes) -> bool:
    return bool(_KEY.search(head))


def holds_predictions(head: bytes) -> bool:
    return PREDICTIONS_MARK.encode() in head[:200]


def read(folder: BoxFolder, chosen: str | None = None) -> Labelling | None:
    """`chosen` is the one file to read, if the user picked one."""
    labelling, found = Labelling("COCO JSON"), False
    for file in [chosen] if chosen else _candidates(folder):
        report_progress("Reading the labels")
        if (document := _parsed(folder, file)) is not None:
            found = True
            _add(folder, labelling, file, document)
    return labelling if found else None


def _candidates(folder: BoxFolder) -> list[str]:
    files = folder.collections(".json", lambda head: looks_like_coco(head) and not holds_predictions(head))
    # COCO itself comes with captions and keypoints for the same pictures.
    if any(stem_of(file).startswith("instances") for file in files):
        files = [file for file in files if not stem_of(file).startswith(("captions", "person_keypoints", "panoptic"))]
    return files


def _parsed(folder: BoxFolder, file: str) -> dict[str, Any] | None:
    """None for JSON of another kind."""
    text, path = folder.needed_text(file), folder.path_of(file)
    if '"bbox"' not in text and '"file_name"' not in text:
        return None
    document = parsed_json(folder, file, text)
    # COCO's own test split lists its pictures and keeps their annotations secret.
    if not (isinstance(document, dict) and "images" in document and "annotations" in document):
        return None
    for key in ("images", "annotations", "categories"):
        items = document.setdefault(key, [])
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise DataError(f"{path}: in a COCO file, “{key}” must be a list of objects.")
    found = document["annotations"]
    return document if not found or any("bbox" in each or "segmentation" in each for each in found) else None


def _key(identifier: object) -> str:
    """7, 7.0 and "7" are the same id."""
    return str(int(identifier) if isinstance(identifier, float) and identifier.is_integer() else identifier)


def _name(category: dict[str, Any]) -> str:
    name = category.get("name")
    return str(name).strip() if isinstance(name, str | int) else ""


def _add(folder: BoxFolder, labelling: Labelling, file: str, document: dict[str, Any]) -> None:
    path, split = folder.path_of(file), file_split(file)
    names = {_key(each.get("id")): _name(each) for each in document["categories"]}
    # Roboflow lists the data set's own name as the parent of its classes.
    parents = {str(each.get("supercategory")) for each in document["categories"]}
    labelling.declared += [name for name in names.values() if name and name not in parents]
    by_id: dict[str, Labels | None] = {}
    for image in document["images"]:
        if (key := _key(image.get("id"))) in by_id:
            raise DataError(f"{path}: two images have the id {quoted(key)}, so their boxes can't be told apart.")
        name, by_id[key] = str(image.get("file_name") or ""), None
        where = f"{path}, image {quoted(name.replace(chr(92), '/').rpartition('/')[2] or key)}"
        # The file's own name helps to tell train/1.jpg from val/1.jpg.
        near = f"{file[: file.rfind('/') + 1]}{split or ''}/" if split != folder_split(file) else file
        if not (picture := folder.claim(labelling, file, folder.find(name, near), where)):
            continue
        labels = Labels(picture, file, [], stated_size(image.get("height"), image.get("width")), split)
        if (first := labelling.pictures.setdefault(picture, labels)) is labels:
            by_id[key] = labels
        elif split or not first.split:
            folder.note_repeat(labelling, first, where)
    damaged = set()
    for number, each in enumerate(document["annotations"], 1):
        place = f"annotation {_key(each.get('id', number))[:40]}"
        if (key := _key(each.get("image_id"))) not in by_id:
            labelling.faults.add(f"{path}, {place}", "The box is left out, because no image has its image_id.")
        elif owner := by_id[key]:
            box = _box(each, names, f"{place} of {owner.picture.rpartition('/')[2]}")
            if isinstance(box, Box):
                owner.boxes.append(box)
            else:
                damaged.add(owner.picture)
                message = f"The box is left out, because {box}."
                labelling.faults.add(f"{path}, {place}", message, folder.path_of(owner.picture))
    for picture in sorted(damaged):
        if not labelling.pictures[picture].boxes:
            del labelling.pictures[picture]
            folder.refuse(labelling, picture, [picture], "none of its annotations can be read")


def _box(annotation: dict[str, Any], names: dict[str, str], place: str) -> Box | str:
    """Or what is wrong with it."""
    category, given = _key(annotation.get("category_id")), annotation.get("bbox")
    if category not in names and (names or "category_id" not in annotation):
        return "no category has its category_id"
    x, y, width, height = map(number_in, given if isinstance(given, list) and len(given) == 4 else [None] * 4)
    if x is None or y is None or width is None or height is None:
        return "its bbox is not four numbers: x, y, width and height"
    crowd, ignored = (annotation.get(flag) in (1, "1") for flag in ("iscrowd", "ignore"))
    corners = x, y, x + width, y + height
    return Box(
        names.get(category) or category, corners, place, "crowd" if crowd else "difficult" if ignored else "plain"
    )
