"""Every choice that a user can make about how data is read."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, TypeAlias, get_args

from layerloom.core.errors import SettingError

Task = Literal["classification", "regression", "detection"]
DecimalMark: TypeAlias = Literal[".", ","]
ColumnKind: TypeAlias = Literal["number", "category", "date", "text"]
ColumnRole: TypeAlias = Literal["input", "target", "group", "time", "file", "split", "ignored"]


@dataclass(frozen=True)
class ColumnChoice:
    name: str
    kind: ColumnKind | None = None
    role: ColumnRole | None = None

    def __post_init__(self) -> None:
        _check_among("A column's kind", self.kind, get_args(ColumnKind))
        _check_among("A column's role", self.role, get_args(ColumnRole))


@dataclass(frozen=True)
class DataRecipe:
    """How to get a data set again. What is None is guessed.

    `source` is an absolute path, or "sample:NAME" for data that ships. `joined` is the folder of a table's pictures or
    sounds, or the table for a folder. With `second_input`, such a table's other columns are an input too.
    `image_size` is height and width. `window` cuts a log into samples of that many rows, one every `stride` rows.
    `header_row` counts from 1, and 0 says that there is none. `match_case` keeps “Aa” and “AA” apart.
    Without `finds_clocks`, a log's column such as uptime_ms is an input, as in projects from the first Layerloom.
    """

    source: str
    validation: float = 0.1
    task: Task | None = None
    fingerprint: str = ""
    _: KW_ONLY
    target: str | None = None
    group: str | None = None
    image_size: tuple[int, int] | None = None
    image_fit: Literal["stretch", "crop", "pad"] = "stretch"
    clip_seconds: float | None = None
    columns: tuple[ColumnChoice, ...] = ()
    joined: str | None = None
    second_input: bool = False
    window: int | None = None
    stride: int | None = None
    split_seed: int = 0
    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    match_case: bool = False
    finds_clocks: bool = True

    def __post_init__(self) -> None:
        _check_among("The decimal mark", self.decimal, get_args(DecimalMark))
        for name, least in (("window", 2), ("stride", 1), ("header_row", 0), ("split_seed", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and least <= value < 2**31):
                raise SettingError(f"The {name.replace('_', ' ')} must be a whole number from {least}, not {value}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise SettingError(f"The separator must be one character, such as ; or a tab, not “{self.separator}”.")

    def with_column(self, name: str, *, kind: ColumnKind | None = None, role: ColumnRole | None = None) -> "DataRecipe":
        """Sets a column's kind, its role or both. A role that only one column can have is taken from the last."""
        old = next((choice for choice in self.columns if choice.name == name), ColumnChoice(name))
        others = [choice for choice in self.columns if choice.name != name]
        target, group = self.target, self.group
        if role:
            target = name if role == "target" else None if target == name else target
            group = name if role == "group" else None if group == name else group
        if role not in (None, "input", "ignored"):
            others = [replace(choice, role=None) if choice.role == role else choice for choice in others]
        new = ColumnChoice(name, kind or old.kind, None if role in ("target", "group") else role or old.role)
        columns = tuple(choice for choice in (*others, new) if choice.kind or choice.role)
        # A task that was chosen for one target says nothing about another, or about another kind.
        task = self.task if target == self.target and not (kind and name == target) else None
        return replace(self, columns=columns, target=target, group=group, task=task)


def _check_among(what: str, value: str | None, allowed: tuple[str, ...]) -> None:
    if value is not None and value not in allowed:
        raise SettingError(f"{what} must be {' or '.join(f'“{each}”' for each in allowed)}, not “{value}”.")
