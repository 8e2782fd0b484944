"""What each column is for: as the user chose, or else as its name and values suggest."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from layerloom.core.data.errors import TableError
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.recipe import ColumnKind, ColumnRole, DataRecipe
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Column, Table
from layerloom.core.data.tables.target_guess import likeliest_target, named_target
from layerloom.core.data.tables.values import Values
from layerloom.core.wording import quote_some, quoted

_NUMBERED = r"( (id|no|nr|number|code|name))?"
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|barcode|serial)|id .*|index|idx|no|nr|row|unnamed 0|(sample|row|serial|case) (no|nr|number)"
)
_GROUP_NAME = re.compile(r"(patient|patienten|pat|subject|subj|participant|proband|donor|recording)" + _NUMBERED)
_MAYBE_GROUP_NAME = re.compile(
    r"(plate|batch|slide|well|dish|case|specimen|biopsy|mouse|rat|animal|cage|plant|experiment|session|run|speaker|user)"
    + _NUMBERED
)
_TIME_NAME = re.compile(r"(.* )?(time|timestamp|datetime|zeit)( .*)?|t( m?s)?|seconds|millis|ms")
# These are the time only if they rise: a column of ticks may as well count an encoder's steps.
_MAYBE_TIME_NAME = re.compile(r"(.* )?(uptime|elapsed|epoch|clock|ticks?|systick|ts|millis|micros|secs?|[mun]s)( .*)?")
_FILE_NAME = re.compile(r"(.* )?(image|img|picture|photo|file|filename|clip)( (name|id))?")
_SINGLE: tuple[ColumnRole, ...] = ("file", "group", "time", "split", "target")


@dataclass(frozen=True)
class _Guess:
    role: ColumnRole = "input"
    reason: str = ""


def assign_roles(sheet: Sheet, recipe: DataRecipe, file_column: int | None) -> Table:
    """`file_column` is the one that names pictures or sounds, if they are there."""
    kinds: list[ColumnKind] = [values.kind for values in sheet.guessed]
    chosen: dict[int, ColumnRole] = {}
    for choice in recipe.columns:
        if (place := sheet.find(choice.name)) is not None:
            kinds[place] = choice.kind or kinds[place]
            chosen |= {place: choice.role} if choice.role else {}
    named: tuple[tuple[ColumnRole, str | None], ...] = (("group", recipe.group), ("target", recipe.target))
    for role, name in named:
        if (place := sheet.find(name)) is not None:
            chosen = {other: own for other, own in chosen.items() if own != role} | {place: role}
    values = [sheet.values(place, kind) for place, kind in enumerate(kinds)]
    guesses = [_guess(name, own, len(sheet), recipe) for name, own in zip(sheet.names, values, strict=True)]
    if file_column is not None:
        guesses[file_column] = _Guess("file", "It names the files.")
    _keep_one_of_each(guesses, chosen)
    if "target" not in chosen.values():
        _guess_target(sheet, values, guesses, chosen)
    else:
        # A choice that agrees with the guess is not shown as overriding it.
        unaided = list(guesses)
        _guess_target(sheet, values, unaided, {at: role for at, role in chosen.items() if role != "target"})
        guesses = [unaided[at] if chosen.get(at) == "target" else guess for at, guess in enumerate(guesses)]
    roles = [chosen.get(place, guess.role) for place, guess in enumerate(guesses)]
    if "file" in roles and not recipe.second_input:
        beside = _Guess("ignored", "Only the files are an input, unless the other columns are made a second one.")
        guesses = [beside if guess.role == "input" else guess for guess in guesses]
    elif not {"input", "file"} & set(roles):
        # In a table of x and y, x may well count up.
        guesses = [_Guess() if "counts up" in guess.reason else guess for guess in guesses]
    columns = tuple(
        Column(name, kinds[at], chosen.get(at, guess.role), sheet.guessed[at].kind, guess.role, sheet.cells[at])
        for at, (name, guess) in enumerate(zip(sheet.names, guesses, strict=True))
    )
    columns = tuple(
        replace(column, missing=own.missing, reason=guess.reason)
        for column, own, guess in zip(columns, values, guesses, strict=True)
    )
    about = (sheet.header_row, sheet.worksheet, sheet.worksheets, sheet.encoding, sheet.habits.separator)
    return Table(sheet.place, columns, sheet.lines, *about)


def require_column(sheet: Sheet, name: str, table: Table | None, setting: str) -> int:
    if (place := sheet.find(name)) is not None:
        return place
    close = "".join(f" Did you mean {quoted(other)}?" for other in difflib.get_close_matches(name, sheet.names, 1))
    raise TableError(
        f"{sheet.place}: it has no column {quoted(name)}.{close} Its columns are {quote_some(sheet.names, 30)}.",
        table,
        setting,
    )


def likely_groups(sheet: Sheet, table: Table) -> Iterator[int]:
    """Columns that may say which samples belong together, though their names don't make that certain."""
    for place, column in enumerate(table.columns):
        words = _words(column.name)
        named = any(pattern.fullmatch(words) for pattern in (_GROUP_NAME, _MAYBE_GROUP_NAME, _ID_NAME))
        if named and column.role in ("input", "ignored") and _forms_groups(sheet.guessed[place], len(sheet)):
            yield place


def may_name_files(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(_words(name)))


def is_clock(name: str, values: Values) -> bool:
    """Whether it is a time that rises from nearly every row to the next."""
    named = any(pattern.fullmatch(_words(name)) for pattern in (_TIME_NAME, _MAYBE_TIME_NAME))
    if values.kind != "date" and not (values.kind == "number" and named):
        return False
    return len(values.numbers) > 1 and bool(np.mean(np.diff(values.numbers) > 0) > 0.9)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def _guess(name: str, values: Values, rows: int, recipe: DataRecipe) -> _Guess:
    words, present = _words(name), rows - values.missing
    if not present:
        return _Guess("ignored", "It is empty." if not len(values.bad) else f"No cell holds a {values.kind}.")
    rises = (recipe.finds_clocks or values.kind == "date") and recipe.window and is_clock(name, values)
    if recipe.window and len(values.numbers) and (_TIME_NAME.fullmatch(words) or rises):
        return _Guess("time", "It holds the time of each row.")
    if _GROUP_NAME.fullmatch(words) and _forms_groups(values, rows) and not (values.numbers[:1000] % 1 > 0).any():
        return _Guess("group", "Its name suggests that rows with the same value belong together.")
    if values.kind in ("category", "text"):
        return _guess_for_words(words, values, present)
    if present > 1 and np.fmin.reduce(values.numbers) == np.fmax.reduce(values.numbers):
        return _Guess("ignored", "It has the same value in every row.")
    if values.kind == "number" and not (values.numbers[:1000] % 1 > 0).any():
        if _ID_NAME.fullmatch(words) and (_counts_up(values) or not words.endswith(("no", "nr", "index", "row"))):
            return _Guess("ignored", "It is an identifier, by its name.")
        if _counts_up(values):
            return _Guess("ignored", "It counts up, as an identifier does.")
    if recipe.window and recipe.finds_clocks and _rises_steadily(values):
        # Classes are recorded one after another, so a network would learn to tell them by it.
        return _Guess("ignored", "It rises steadily from row to row, as a clock or a counter does.")
    return _Guess()


def _guess_for_words(words: str, values: Values, present: int) -> _Guess:
    if values.kind == "text":
        if values.distinct == present:
            return _Guess("ignored", "It differs in every row, as an identifier does.")
        return _Guess("ignored", f"With {values.distinct:,} different values, it is an identifier or free text.")
    if 1 < values.distinct <= 6 and not values.missing:
        found = {split_named(text.strip()) for text in values.spellings.tolist()}
        if "train" in found and None not in found:
            return _Guess("split", "It says which rows are for training.")
    if values.distinct == 1 < present and not values.missing:
        return _Guess("ignored", "It has the same value in every row.")
    return _Guess("ignored", "It is an identifier, by its name.") if _ID_NAME.fullmatch(words) else _Guess()


def _counts_up(values: Values) -> bool:
    """Rows may have been sorted since they were numbered, and a few deleted."""
    numbers = values.numbers
    if (
        values.missing
        or len(numbers) < 5
        or np.ptp(numbers) > 1.25 * len(numbers)
        or np.ptp(numbers) < len(numbers) - 1
    ):
        return False
    in_order = bool((np.diff(numbers) > 0).all())
    return in_order or (len(numbers) >= 20 and bool((np.diff(np.sort(numbers)) > 0).all()))


def _rises_steadily(values: Values) -> bool:
    """It may wrap round or start again now and then, as a packet's number does."""
    steps = np.diff(values.numbers)
    usual = np.median(steps) if len(steps) >= 20 and not values.missing else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= usual / 4) > 0.9)


def _forms_groups(values: Values, rows: int) -> bool:
    if values.kind == "date":
        return False
    distinct = values.distinct or len(np.unique(values.numbers))
    return 3 <= distinct < rows - values.missing


def _keep_one_of_each(guesses: list[_Guess], chosen: dict[int, ColumnRole]) -> None:
    for role in _SINGLE:
        places = [place for place, guess in enumerate(guesses) if guess.role == role and place not in chosen]
        for place in places if role in chosen.values() else places[1:]:
            guesses[place] = _Guess("ignored", f"It looks like a {role} column, but another is used as that.")


def _guess_target(sheet: Sheet, values: list[Values], guesses: list[_Guess], chosen: dict[int, ColumnRole]) -> None:
    free = {
        place: (_words(sheet.names[place]), own)
        for place, own in enumerate(values)
        if place not in chosen and own.kind in ("number", "category") and own.missing < len(sheet)
    }
    if (named := named_target(free)) is not None:
        guesses[named] = _Guess("target", "Its name suggests so.")
        return
    usable = [place for place in free if guesses[place].role == "input"]
    # A column of remarks often comes last, and is mostly empty.
    places = [place for place in usable if 2 * values[place].missing < len(sheet)] or usable
    if not places:
        return
    labels_likely = any(guess.role in ("file", "time") for guess in guesses)
    # “Animal” may hold the classes or say which animal it was, so it is taken only for want of better.
    plain = [place for place in places if not _MAYBE_GROUP_NAME.fullmatch(free[place][0])]
    if any(values[place].kind == "category" for place in plain) or (labels_likely and places[-1] in plain):
        places = plain
    place, reason = likeliest_target({at: free[at] for at in places}, labels_likely=labels_likely)
    guesses[place] = _Guess("target", reason)
