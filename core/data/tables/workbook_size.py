"""Whether a workbook can be read safely.

The reader makes room for a worksheet's whole rectangle at once, and ends the process if it can't. So one stray cell
far away could lose the user's work.
"""

import io
import math
import os
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from layerloom.core.data.errors import DataError
from layerloom.core.data.progress import report_progress
from layerloom.core.data.tables.limits import MOST_BYTES, MOST_CELLS, check_size
from layerloom.core.formats.bounded import require_room
from layerloom.core.formats.numpy_files import ZIP_FAULTS
from layerloom.core.graph.memory import installed_bytes
from layerloom.core.processes import NO_CONSOLE
from layerloom.core.wording import size_in_words

STRAY_CELL = "A stray cell may lie far from the table: copy the table into a new workbook, or save it as .csv."

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><[^/]')
_BYTES_PER_CELL = 64  # even an empty one, in the reader and then in Python

_TRIAL = """
import contextlib, io, pathlib, sys
from python_calamine import CalamineWorkbook
book, cells = CalamineWorkbook.from_filelike(io.BytesIO(pathlib.Path(sys.argv[1]).read_bytes())), 0
for name in book.sheet_names:
    with contextlib.suppress(BaseException):
        sheet = book.get_sheet_by_name(name)
        cells += sheet.height * sheet.width
print(cells)
"""


def check_workbook(path: Path, content: bytes, place: str) -> None:
    _check_claims(content, place)
    cells = _cells_in_a_trial(path)
    if cells is None:
        raise DataError(f"{place}: reading it takes more memory than this computer can spare. {STRAY_CELL}")
    require_room(_BYTES_PER_CELL * cells, place, error=DataError)


def _check_claims(content: bytes, place: str) -> None:
    """An ordinary .xlsx says how large it is, which gives a quick and exact refusal."""
    with suppress(*ZIP_FAULTS, OSError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MOST_BYTES:
            raise DataError(f"{place}: it would unpack to over {size_in_words(MOST_BYTES)}, which is the limit.")
        require_room(unpacked, place, packed=len(content), error=DataError)
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                with archive.open(member) as file:
                    head = file.read(4096)
                    claimed = _extent(re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', head))
                    # Formatting alone makes that rectangle large too, and does no harm.
                    if math.prod(claimed) > MOST_CELLS:
                        check_size(place, *_extent(_FILLED_CELL.findall(head + file.read())))


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The last row and column among cells such as (AB, 12)."""
    columns = (sum((letter - 64) * 26**at for at, letter in enumerate(name[::-1])) for name in {c for c, _ in cells})
    return max((int(row) for _, row in cells), default=0), max(columns, default=0)


def _cells_in_a_trial(path: Path) -> int | None:
    """A child reads it first, whatever its format. None if that ends the child; other faults are met again later."""
    with (
        suppress(OSError),
        subprocess.Popen(
            [sys.executable, "-P", "-c", _TRIAL, str(path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"RUST_BACKTRACE": "0"},
            creationflags=NO_CONSOLE,
        ) as child,
    ):
        try:
            while _memory_of(child.pid) < installed_bytes() // 2:
                report_progress("Reading the table")
                with suppress(subprocess.TimeoutExpired):
                    said = child.communicate(timeout=0.1)[0]
                    if child.returncode == 0:
                        return int(said.split()[-1])
                    return 0 if child.returncode == 1 else None  # 1 is for a Python exception
            return None
        finally:
            child.kill()
    return 0


def _memory_of(process: int) -> int:
    """With its children's, since an environment's python.exe only starts the real one."""
    with suppress(psutil.Error):
        parent = psutil.Process(process)
        return sum(each.memory_info().rss for each in (parent, *parent.children()))
    return 0
