"""Reading what is typed on the canvas, such as “conv 16 3 same, bn, relu”."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from layerloom.core.drawing.catalogue import Entry
from layerloom.core.errors import SettingError
from layerloom.core.settings import Field


@dataclass
class Wish:
    """One thing to add. `branch` names what feeds it in place of the selection, and `others` its further inputs."""

    entry: Entry
    settings: dict[str, Any] = field(default_factory=dict)
    name: str | None = None
    branch: str | None = None
    others: list[str] = field(default_factory=list)
    times: int = 1


def steps_of(text: str) -> list[str]:
    """A comma between digits belongs to a number or a shape."""
    return re.split(r"\s*(?:[;>]|(?<![0-9]),|,(?!\s*-?[0-9]))\s*", text.strip())


def words_of(step: str) -> list[str]:
    """A name with spaces goes in double quotes."""
    step = re.sub(r"\s*=\s*|(?<=[0-9]),\s+", lambda found: found[0].strip(), step)
    return [word.strip('"') for word in re.findall(r'"[^"]*"?|\S+', step)]


def matches(step: str, entries: Iterable[Entry]) -> list[tuple[tuple[int, int], Entry, list[str]]]:
    """Each entry that the step's first words name, with its rank, lowest first, and the words that are left."""
    words, found = words_of(step), []
    lowered = [word.lower() for word in words]
    for entry in entries:
        count, looseness = entry.match(lowered)
        # In “output mse” and “conv depthwise”, the second word helps to find the layer, and is a setting too.
        rest = [word for word in words[1:count] if any(word.lower() in each.words for each in entry.fields)]
        if count or not words:
            found.append(((-count, looseness), entry, rest + words[count:]))
    return sorted(found, key=lambda each: each[0])


def read_wish(entry: Entry, words: Sequence[str], names: Sequence[str]) -> Wish:
    """Bare values go to the settings in their order. Raises `SettingError` for a word that means nothing."""
    wish, waiting, fields = Wish(entry), list(words), entry.fields
    while waiting:
        word = waiting.pop(0)
        key, equals, value = word.lower().partition("=")
        if word in ("as", "from", "no"):
            _read_pair(wish, word, _next(waiting, word), names)
        elif times := re.fullmatch(r"[x×*]([0-9]{1,4})", key):
            wish.times = int(times[1])
        elif equals:
            named = _field(entry, key)
            wish.settings[named.name] = named.parse(value)
        elif re.match(r"[-−.(]?[0-9]", word):
            wish.settings |= _next_in_order(entry, wish, word)
        elif takers := [each for each in fields if key in each.words]:
            taker = next((each for each in takers if each.name not in wish.settings), takers[0])
            wish.settings[taker.name] = key
        elif word in names or not any(each.name.startswith(key.replace("-", "_")) for each in fields):
            wish.others.append(named_in(word, names, f"{entry.title} has no setting “{word}”, and no"))
        else:
            named = _field(entry, key)
            wish.settings[named.name] = True if named.kind == "switch" else named.parse(_next(waiting, word))
    if wish.others and any(each.name == "inputs" for each in fields):
        wish.settings.setdefault("inputs", len(wish.others) + 1)
    return wish


def named_in(word: str, names: Sequence[str], complaint: str = "No") -> str:
    """The name that was typed, or the only one that starts or ends with it."""
    if word in names:
        return word
    found = [name for name in names if name.lower().startswith(word.lower()) or name.endswith(f".{word}")]
    if len(found) == 1:
        return found[0]
    if found:
        raise SettingError(f"“{word}” could be {', '.join(found[:4])}{'…' if found[4:] else ''}. Type more of it.")
    raise SettingError(f"{complaint} layer is named “{word}”.")


def hint(entry: Entry) -> str:
    """The settings that bare values go to."""
    return "  ".join(each.name.replace("_", "-") for each in _in_order(entry)[:4])


def _read_pair(wish: Wish, word: str, following: str, names: Sequence[str]) -> None:
    if word == "as":
        wish.name = following
    elif word == "from":
        wish.branch = named_in(following, names)
    else:
        named = _field(wish.entry, following.lower())
        wish.settings[named.name] = named.check(False)


def _in_order(entry: Entry) -> list[Field]:
    shared = ("weight_scale", "bias_scale")
    return [each for each in entry.fields if each.kind not in ("switch", "choice", "grid") and each.name not in shared]


def _next_in_order(entry: Entry, wish: Wish, word: str) -> dict[str, Any]:
    for each in _in_order(entry):
        if each.name not in wish.settings:
            return {each.name: each.parse(word)}
    raise SettingError(f"{entry.title} has no setting left for “{word}”.")


def _next(waiting: list[str], after: str) -> str:
    if not waiting:
        raise SettingError(f"Type what follows “{after}”.")
    return waiting.pop(0)


def _field(entry: Entry, key: str) -> Field:
    key = key.replace("-", "_")
    found = sorted(
        (each for each in entry.fields if key and each.name.startswith(key)), key=lambda each: each.name != key
    )
    if not found:
        raise SettingError(f"{entry.title} has no setting “{key}”.")
    return found[0]
