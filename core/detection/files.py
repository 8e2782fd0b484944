"""Detections as CSV and as COCO JSON."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from layerloom.core.data.boxes.coco import PREDICTIONS_MARK
from layerloom.core.detection.detections import Detections
from layerloom.core.formats.atomic import check_writable, write_bytes
from layerloom.core.formats.csv_rows import write_csv
from layerloom.core.formats.errors import FileError

BOX_SUFFIXES = (".csv", ".json")


def check_boxes_file(path: Path) -> None:
    if path.suffix.lower() not in BOX_SUFFIXES:
        raise FileError(f"{path}: the suffix picks the format, and for boxes must be .csv, or .json for COCO.")
    check_writable(path)


def check_counts_file(path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise FileError(f"{path}: counts are written as CSV, so the suffix must be .csv.")
    check_writable(path)


def write_boxes(path: Path, detections: Detections) -> None:
    check_boxes_file(path)
    if path.suffix.lower() == ".csv":
        write_csv(path, _box_rows(detections))
    else:
        write_bytes(path, json.dumps(_coco(detections, path.parent)).encode())


def write_counts(path: Path, detections: Detections) -> None:
    check_counts_file(path)
    write_csv(path, count_rows(detections))


def count_rows(detections: Detections) -> Iterator[list[object]]:
    """The header first. A picture that could not be used has empty cells, and not zeros."""
    yield ["input", "total", *detections.classes]
    for picture in detections:
        total = len(picture.boxes) if picture.size else None
        yield [picture.input, total, *map(picture.counts.get, detections.classes)]


def _box_rows(detections: Detections) -> Iterator[list[object]]:
    yield ["input", "prediction", "confidence", "x1", "y1", "x2", "y2"]
    for picture in detections:
        yield from ([picture.input, name, sure, *corners] for name, sure, corners in detections.listed(picture))


def _coco(detections: Detections, folder: Path) -> dict[str, Any]:
    """A whole data set, so that a labelling tool can open it. Its annotations alone are a list of COCO's results."""
    categories = {name: number for number, name in enumerate(detections.classes, 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, picture in enumerate(detections, 1):
        if picture.size:
            name, (height, width) = _name_from(folder, picture.input), picture.size
            images.append({"id": number, "file_name": name, "height": height, "width": width, "counts": picture.counts})
        for name, confidence, (x1, y1, x2, y2) in detections.listed(picture):
            across, down = round(x2 - x1, 2), round(y2 - y1, 2)
            annotations.append(
                {"id": len(annotations) + 1, "image_id": number, "category_id": categories[name]}
                | {"bbox": [x1, y1, across, down], "area": round(across * down, 2), "iscrowd": 0, "score": confidence}
            )
    return {
        "info": {"description": PREDICTIONS_MARK},
        "images": images,
        "annotations": annotations,
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
    }


def _name_from(folder: Path, name: str) -> str:
    """A picture under the file's own folder is named from there, so that the two can move together."""
    path, home = (Path(os.path.abspath(each)) for each in (name, folder))  # noqa: PTH100 (links must stay as they are)
    return path.relative_to(home).as_posix() if path.is_relative_to(home) and path.is_file() else name
