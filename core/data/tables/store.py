"""Parsed tables in the cache. An entry is arrays end to end, then JSON that says where they are, then its length."""

import contextlib
import hashlib
import json
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.media.cache import CacheError, file_state, find_entry, new_entry
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.values import Habits, Values

# Raise it whenever the same file would be parsed differently.
_VERSION = 1
_TYPES = ("uint8", "int32", "int64", "float64")


def entry_name(path: Path, choices: tuple[object, ...]) -> str:
    key = ascii((_VERSION, str(path.resolve()), file_state(str(path)), choices))
    return f"table-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def keep(name: str, sheet: Sheet) -> None:
    """A cache that is full or read-only only makes the next opening slower."""
    arrays: list[Array] = []
    size = 0

    def plain(value: Any) -> Any:
        nonlocal size
        if isinstance(value, np.ndarray):
            arrays.append(value)
            start, size = size, size + value.nbytes + -value.nbytes % 8
            return {"array": [value.dtype.name, start, value.nbytes]}
        return {each.name: getattr(value, each.name) for each in fields(value) if each.init}

    problems = [asdict(replace(each, where=each.where.removeprefix(sheet.place))) for each in sheet.problems]
    document = json.dumps(plain(sheet) | {"problems": problems}, default=plain).encode()
    with contextlib.suppress(CacheError, OSError), new_entry(name, size + len(document) + 8) as file:
        for array in arrays:
            file.write(np.ascontiguousarray(array).data)
            file.write(bytes(-array.nbytes % 8))
        file.write(document + len(document).to_bytes(8, "little"))


def fetch(name: str, place: str) -> Sheet | None:
    """None if it isn't there, or is damaged."""
    try:
        path = find_entry(name)
        return _read(np.asarray(np.memmap(path, np.uint8, "r")), place) if path else None
    except (CacheError, OSError, ValueError, KeyError, TypeError):
        return None


def _read(content: Array, place: str) -> Sheet:
    def revive(entry: dict[str, Any]) -> Any:
        if "array" in entry:
            kind, start, length = entry["array"]
            if kind not in _TYPES or start + length > len(content):
                raise ValueError(entry)
            return content[start : start + length].view(kind)
        return Cells(**entry) if "content" in entry else entry

    length = int.from_bytes(content[-8:].tobytes(), "little")
    held = json.loads(content[-8 - length : -8].tobytes(), object_hook=revive)
    held |= {
        "place": place,
        "habits": Habits(**held["habits"]),
        "guessed": [Values(**values) for values in held["guessed"]],
        "problems": [
            DataProblem(**each | {"where": place + each["where"], "lines": tuple(each["lines"]), "files": ()})
            for each in held["problems"]
        ],
    }
    held |= {key: tuple(value) for key, value in held.items() if isinstance(value, list)}
    return Sheet(**held)
