"""What the JSON in our files is made of.

Once released, a field keeps its name and meaning; a new one needs a default.
"""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from layerloom.core.formats.errors import FileError
from layerloom.core.program.values import ValueType
from layerloom.core.settings import LARGEST_INTEGER, MOST_AXES

FORMAT = 1
MOST_PORTS = 1024

Sizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=LARGEST_INTEGER)], ...], Field(min_length=1, max_length=MOST_AXES)
]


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


AnyRecord = TypeVar("AnyRecord", bound=Record)


def parse_record(kind: type[AnyRecord], content: bytes, place: str, newest: int) -> AnyRecord:
    """Reads JSON that has a `format` number, which is judged first: a newer file may look like anything."""
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise FileError(f"{place}: it is damaged at line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise FileError(f"{place}: it is damaged: it is not JSON text.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise FileError(f"{place}: it is damaged: it has no format number.")
    if version > newest:
        raise FileError(
            f"{place}: it was made by a newer Layerloom (format {version}; this one reads up to {newest}). "
            "Update Layerloom to open it."
        )
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        raise FileError(f"{place}: {describe_fault(error)}") from None


def describe_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    where = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"it has the entry {where}, which this Layerloom doesn't know. A newer one may have made it."
    cause = fault["msg"].removeprefix("Value error, ")
    return f"it is damaged at {where}: {cause[:1].lower()}{cause[1:]}."
