"""What the JSON in our files is made of.

Once released, a field keeps its name and meaning; a new one needs a default.
"""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from layerloom.core.formats.errors import FileError
from layerloom.core.program.values import ValueType
from layerloom.core.settings import LARGEST_INTEGER, MOST_AXES

FORMAT = 1
MOST_PORTS = 1024
MOST_LAYERS, MOST_WIRES = 10_000, 100_000
LARGEST_JSON = 70_000_000

_MOST_VALUES = 2_000_000  # two bytes of JSON can take a hundred of memory
_DEEPEST = 32
_MOST_FAULTS_LISTED = 10_000

Sizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=LARGEST_INTEGER)], ...], Field(min_length=1, max_length=MOST_AXES)
]


class _LimitError(Exception):
    """It is no `ValueError`, so that pydantic stops at once."""


class Record(BaseModel):
    # A field that was ignored would be lost at the next save.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class PortRecord(Record):
    name: str
    type: ValueType = "float"


class LayerRecord(Record):
    """Only a layer that is not built in has `package`, `inputs` and `outputs`, for a Layerloom that lacks it."""

    id: Annotated[str, Field(pattern=r"^[^.]+$")]
    name: str
    kind: Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=200)]
    settings: dict[str, Any] = {}
    package: str = ""
    inputs: Annotated[list[PortRecord], Field(max_length=MOST_PORTS)] = []
    outputs: Annotated[list[PortRecord], Field(max_length=MOST_PORTS)] = []


class WireRecord(Record):
    source: str
    target: str
    source_port: int = 0
    target_port: int = 0


class GraphRecord(Record):
    layers: list[LayerRecord]
    wires: list[WireRecord]

    @field_validator("layers", "wires", mode="before")
    @classmethod
    def _check_count(cls, entries: object, field: ValidationInfo) -> object:
        most = MOST_LAYERS if field.field_name == "layers" else MOST_WIRES
        if isinstance(entries, list) and len(entries) > most:
            raise _LimitError(f"it has {len(entries):,} {field.field_name}, and the limit is {most:,}.")
        return entries


AnyRecord = TypeVar("AnyRecord", bound=Record)


def parse_record(kind: type[AnyRecord], content: bytes, place: str, newest: int) -> AnyRecord:
    """Reads JSON that has a `format` number, which is judged first: a newer file may look like anything."""
    document = parse_json(content, place)
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise FileError(f"{place}: it is damaged: it has no format number.")
    if version > newest:
        raise FileError(
            f"{place}: it was made by a newer Layerloom (format {version}; this one reads up to {newest}). "
            "Update Layerloom to open it."
        )
    return as_record(kind, document, place)


def parse_json(content: bytes, place: str) -> object:
    """Whatever comes of it is small and shallow enough for any later step."""
    if sum(map(content.count, (b",", b"[", b"{"))) > _MOST_VALUES:
        raise FileError(f"{place}: it holds over {_MOST_VALUES:,} values, which is the limit.")
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise FileError(f"{place}: it is damaged at line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise FileError(f"{place}: it is damaged: it is not JSON text.") from None
    level: list[Any] = [[document]]
    for _ in range(_DEEPEST + 1):
        inner = (each for holder in level for each in (holder.values() if isinstance(holder, dict) else holder))
        if not (level := [each for each in inner if isinstance(each, (list, dict))]):
            return document
    raise FileError(f"{place}: it is damaged: its lists are nested over {_DEEPEST} deep.")


def as_record(kind: type[AnyRecord], document: object, place: str) -> AnyRecord:
    try:
        return kind.model_validate(document)
    except _LimitError as error:
        raise FileError(f"{place}: {error}") from None
    except ValidationError as error:
        raise FileError(f"{place}: {_first_fault(error)}") from None


def _first_fault(error: ValidationError) -> str:
    if error.error_count() > _MOST_FAULTS_LISTED:  # pydantic words all of them or none
        return f"it is damaged in {error.error_count():,} places."
    fault = error.errors()[0]
    where = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"it has the entry {where}, which this Layerloom doesn't know. A newer one may have made it."
    cause = fault["msg"].removeprefix("Value error, ")
    return f"it is damaged at {where}: {cause[:1].lower()}{cause[1:]}."
