"""Settings declared as annotated dataclass fields, from which checks, editors, files and help all follow."""

import dataclasses
import math
import numbers
import re
import types
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin, get_type_hints

from layerloom.core.errors import SettingError

LARGEST_INTEGER = 2**31 - 1
MOST_AXES = 4

Kind = Literal["switch", "choice", "integer", "number", "sizes", "numbers", "grid"]


@dataclass(frozen=True)
class Setting:
    """What a field means and allows. `minimum` and `maximum` are allowed themselves; `above` and `below` are not.

    `tip` says when to change it, or what is usual.
    """

    help: str
    minimum: float | None = None
    maximum: float | None = None
    above: float | None = None
    below: float | None = None
    label: str = ""
    tip: str = ""


@dataclass(frozen=True)
class Field:
    """One setting of a class.

    A field of kind "sizes" takes whole numbers such as 3×5, as many as `lengths` allows; "numbers" takes a list of
    any length; "grid" takes a string of 0s and 1s for each row of ticks. Any kind may take `words`.
    """

    name: str
    kind: Kind
    default: Any
    setting: Setting
    words: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()
    takes_single: bool = False

    @property
    def label(self) -> str:
        return self.setting.label or self.name.replace("_", " ").capitalize()

    @property
    def explanation(self) -> str:
        return f"{self.setting.help} {self.setting.tip}".rstrip()

    @property
    def allowed(self) -> str:
        """The allowed values, in words."""
        if self.kind == "switch":
            return "true or false"
        words = [f"“{word}”" for word in self.words]
        if self.kind == "choice":
            return "one of " + ", ".join(words)
        if self.kind == "grid":
            noun = "rows of 0 and 1, all of one length, such as 110 011"
        elif self.kind == "numbers":
            noun = "a list of numbers, such as 1 2.5 1, each"
        elif self.kind != "sizes":
            noun = "a whole number" if self.kind == "integer" else "a number"
        elif self.takes_single:
            noun = "a whole number, or two such as 3×5,"
        else:
            noun = f"1 to {MOST_AXES} whole numbers, such as 1×28×28, each"
        return ", or ".join([f"{noun} {self._range()}".rstrip(" ,"), *words])

    def check(self, value: object) -> Any:
        """The value in its one stored form, or a `SettingError` that states what is allowed."""
        checked = self._normalise(value)
        if checked is None:
            shown = f"“{value}”" if isinstance(value, str) else self.format(value)
            raise SettingError(f"{self.label} must be {self.allowed}, not {shown}.{self._hidden_limit(value)}")
        return checked

    def parse(self, text: str) -> Any:
        """The checked value of what a person typed."""
        text = text.strip()
        value: object = text
        if text.lower() in self.words:
            value = text.lower()
        elif self.kind == "switch":
            value = {"true": True, "false": False}.get(text.lower(), text)
        elif self.kind != "choice":
            try:
                value = self._parse_numbers(text)
            except ValueError:
                value = text
        return self.check(value)

    def format(self, value: object) -> str:
        """The text that `parse` reads back."""
        if isinstance(value, tuple | list):
            return ("×" if self.kind == "sizes" else " ").join(map(self.format, value))
        if isinstance(value, bool):
            return str(value).lower()
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    @property
    def _largest(self) -> float:
        return LARGEST_INTEGER if self.kind in ("integer", "sizes") else 1e30

    def _hidden_limit(self, value: object) -> str:
        """Without this, a huge number would be refused in words that seem to allow it."""
        parts = value if isinstance(value, tuple | list) else [value]
        huge = any(isinstance(part, int | float) and abs(part) > self._largest for part in parts)
        unbounded = self.setting.maximum is None and self.setting.below is None
        return f" Its size can be at most {self._largest:,}." if huge and unbounded else ""

    def _parse_numbers(self, text: str) -> object:
        if self.kind == "number":
            return float(text.replace(",", ".").replace("−", "-"))
        if self.kind == "integer":
            return int(text)
        if self.kind == "grid":
            return text.split()
        if self.kind == "numbers":
            # Where spaces or semicolons part the numbers, a comma within one is its decimal mark.
            parts = re.split(r",?[\s;]+" if re.search(r"[\s;]", text) else ",", text.strip("()[] ,"))
            return [float(part.replace(",", ".")) for part in parts]
        sizes = [int(part) for part in re.split(r"\s*[×xX*,]\s*|\s+", text.strip("()[] ,"))]
        return sizes[0] if len(sizes) == 1 else sizes

    def _normalise(self, value: object) -> Any:
        if isinstance(value, str):
            return value if value in self.words else None
        if self.kind == "switch":
            return value if isinstance(value, bool) else None
        if self.kind == "sizes":
            return self._normalise_sizes(value)
        if self.kind in ("numbers", "grid"):
            return self._normalise_list(value) if isinstance(value, Sequence) and value else None
        return None if self.kind == "choice" else self._normalise_number(value)

    def _normalise_list(self, parts: Sequence[Any]) -> Any:
        if self.kind == "grid":
            ticks = all(isinstance(row, str) and re.fullmatch("[01]+", row) for row in parts)
            return tuple(parts) if ticks and len(set(map(len, parts))) == 1 else None
        checked = tuple(self._normalise_number(part) for part in parts)
        return None if None in checked else checked

    def _normalise_sizes(self, value: object) -> Any:
        parts = value if isinstance(value, Sequence) else [value]
        sizes = tuple(self._normalise_number(part) for part in parts)
        if None in sizes or len(sizes) not in (*self.lengths, 1):
            return None
        return sizes[0] if self.takes_single and len(set(sizes)) == 1 else sizes

    def _normalise_number(self, value: object) -> float | None:
        whole = self.kind in ("integer", "sizes")
        if isinstance(value, bool) or not isinstance(value, numbers.Integral if whole else numbers.Real):
            return None
        raw: Any = value
        if not abs(raw) <= self._largest:
            return None
        number = int(raw) if whole else float(raw)
        limits = self.setting
        inside = _or(limits.minimum, -math.inf) <= number <= _or(limits.maximum, math.inf) and _or(
            limits.above, -math.inf
        ) < number < _or(limits.below, math.inf)
        return number if inside else None

    def _range(self) -> str:
        limits = self.setting
        if limits.minimum is not None and limits.maximum is not None:
            return f"from {limits.minimum:,} to {limits.maximum:,}"
        bounds = {
            "of at least": limits.minimum,
            "above": limits.above,
            "at most": limits.maximum,
            "below": limits.below,
        }
        return " and ".join(f"{words} {bound:,}" for words, bound in bounds.items() if bound is not None)


def _or(bound: float | None, otherwise: float) -> float:
    return otherwise if bound is None else bound


@dataclass(frozen=True)
class Configurable:
    """A frozen record whose fields are `Annotated[type, Setting(...)]`. No instance ever holds a refused value."""

    def __post_init__(self) -> None:
        for field in self.fields():
            object.__setattr__(self, field.name, field.check(getattr(self, field.name)))

    @classmethod
    def fields(cls) -> tuple[Field, ...]:
        """The settings in the order to show them: a class's own first, then the keyword-only ones it shares."""
        owner: Any = cls
        return _fields_of(owner)

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in self.fields()}

    def applies(self, name: str) -> bool:
        """Whether a setting has any effect, given the others. Editors hide one that has none."""
        return True

    def replace(self, **changes: Any) -> Self:
        known = self.settings()
        for name in changes:
            if name not in known:
                offered = f"Its settings are {', '.join(known)}." if known else "It has no settings."
                raise SettingError(f"{type(self).__name__} has no setting “{name}”. {offered}")
        return dataclasses.replace(self, **changes)


@cache
def _fields_of(owner: Any) -> tuple[Field, ...]:
    hints = get_type_hints(owner, include_extras=True)
    declared = sorted(dataclasses.fields(owner), key=lambda field: field.kw_only is True)
    return tuple(_read_field(owner, field, hints[field.name]) for field in declared)


def _read_field(owner: type, field: dataclasses.Field[Any], hint: Any) -> Field:
    if get_origin(hint) is not Annotated or field.default is dataclasses.MISSING:
        raise TypeError(f"{owner.__name__}.{field.name} needs the form `name: Annotated[type, Setting(...)] = default`")
    annotation, setting = get_args(hint)[:2]
    members = get_args(annotation) if get_origin(annotation) in (Union, types.UnionType) else (annotation,)
    words = tuple(word for member in members if get_origin(member) is Literal for word in get_args(member))
    for member in members:
        if get_origin(member) is tuple:
            parts = get_args(member)
            if parts[0] is not int:
                return Field(field.name, "grid" if parts[0] is str else "numbers", field.default, setting, words)
            lengths = tuple(range(1, MOST_AXES + 1)) if Ellipsis in parts else (len(parts),)
            return Field(field.name, "sizes", field.default, setting, words, lengths, takes_single=int in members)
    kinds: dict[type, Kind] = {bool: "switch", float: "number", int: "integer"}
    kind: Kind = next((kind for member, kind in kinds.items() if member in members), "choice")
    if kind == "choice" and not words:
        raise TypeError(f"{owner.__name__}.{field.name} has the type {annotation}, which a setting cannot have")
    return Field(field.name, kind, field.default, setting, words)
