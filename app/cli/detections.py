"""What `layerloom predict` does for a network that finds boxes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from layerloom.app.cli.output import report, table_text
from layerloom.app.cli.projects import problem_records, progress_bar
from layerloom.core.detection.annotating import check_folder
from layerloom.core.detection.detections import Detections
from layerloom.core.detection.files import check_boxes_file, check_counts_file, count_rows
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.predictions import refuse_to_overwrite
from layerloom.core.wording import counted, list_some

_MOST_ROWS_SHOWN, _MOST_COLUMNS_SHOWN = 1000, 14


@dataclass(frozen=True)
class Destinations:
    boxes: Path | None
    counts: Path | None
    annotated: Path | None

    def check(self, project: Path, sources: Sequence[Path], data: Sequence[str]) -> None:
        """Before the work, so that none is wasted."""
        for file, check in ((self.boxes, check_boxes_file), (self.counts, check_counts_file)):
            if file:
                check(file)
                refuse_to_overwrite(file, project, *sources, *data)
        if self.boxes and self.counts and os.path.realpath(self.boxes) == os.path.realpath(self.counts):
            raise FileError(f"{self.counts}: the boxes and the counts need a file each.")
        if self.annotated:
            check_folder(self.annotated, data)

    def write(self, detections: Detections) -> list[str]:
        """Says what was written. The pictures go first, since only they can still be refused."""
        said = []
        if self.annotated:
            with progress_bar():
                pictures = detections.save_pictures(self.annotated)
            said.append(f"Wrote {counted(len(pictures), 'annotated picture')} to {self.annotated}.")
        if self.counts:
            detections.save_counts(self.counts)
            said.append(f"Wrote the counts to {self.counts}.")
        if self.boxes:
            detections.save(self.boxes)
            said.append(f"Wrote the boxes to {self.boxes}.")
        return said[::-1]


def report_detections(detections: Detections, destinations: Destinations, as_json: bool) -> None:
    written = destinations.write(detections)
    result: dict[str, Any] = {"samples": len(detections), "classes": detections.classes, "counts": detections.counts}
    result |= {"file": str(destinations.boxes)} if destinations.boxes else {"predictions": _as_records(detections)}
    totals = list_some([f"{name} {count:,}" for name, count in detections.counts.items()], 20)
    lines = [] if destinations.boxes or destinations.counts else _as_table(detections)
    lines += [f"In {counted(sum(each.size is not None for each in detections), 'picture')}: {totals}.", *written]
    report(as_json, result | {"problems": problem_records(detections.problems)}, "\n".join(lines))


def _as_records(detections: Detections) -> list[dict[str, Any]]:
    return [
        {
            "input": picture.input,
            "size": picture.size,
            "counts": picture.counts,
            "boxes": [
                {"class": name, "confidence": confidence, "box": corners}
                for name, confidence, corners in detections.listed(picture)
            ],
        }
        for picture in detections
    ]


def _as_table(detections: Detections) -> list[str]:
    shown = islice(count_rows(detections), 1 + _MOST_ROWS_SHOWN)
    header, *rows = (["" if cell is None else str(cell) for cell in row[:_MOST_COLUMNS_SHOWN]] for row in shown)
    complete = len(rows) == len(detections) and len(header) == 2 + len(detections.classes)
    return [table_text(header, rows, 1), *["There is more; --counts FILE writes it all."] * (not complete)]
