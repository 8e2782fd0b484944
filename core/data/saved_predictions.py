"""Knowing Layerloom's own predictions, which users save beside their data."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from layerloom.core.data.boxes import coco
from layerloom.core.formats.bounded import reading_file
from layerloom.core.formats.errors import FileError

# With several outputs, each column starts with its output's name. A detector's sheets may have counts instead.
_HEADER = re.compile(rb'input,(?:"?[^\r\n]*\.)?prediction\b|input,total')


def holds_predictions(path: Path) -> bool:
    """Such a file is never taken for labels, and may be written over."""
    with suppress(FileError), reading_file(path), path.open("rb") as file:
        head = file.read(200).removeprefix(codecs.BOM_UTF8)
        return bool(_HEADER.match(head)) or coco.holds_predictions(head)
    return False
