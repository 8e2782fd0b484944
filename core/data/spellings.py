"""Names that people typed, where “Cat”, “cat ” and “CAT” are one and the same."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.natural_order import natural_key

_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\u200b\u200e\u200f\u2060\ufeff]")
# Three zeros may be thousands.
_WHOLE = re.compile(r"(-?\d+)[.,](?:0{1,2}|0{4,})")


def tidy(name: str) -> str:
    """Without what can't be seen, and with single spaces. A whole number loses the “.0” that programs add."""
    name = " ".join(unicodedata.normalize("NFC", _UNSEEN.sub("", name)).split())
    return whole[1] if (whole := _WHOLE.fullmatch(name)) else name


def name_key(name: str, match_case: bool = False) -> str:
    """What all the spellings of a name have in common."""
    if match_case:
        return tidy(name)
    key = unicodedata.normalize("NFKC", tidy(name)).casefold().replace(" ", "")
    return key.lstrip("0") or "0" if key.isdecimal() else key.removesuffix(".") or key


@dataclass(frozen=True, eq=False)
class Names:
    """`codes` holds places in `names`, which is in natural order, or −1 where there is no name.

    `merged` gives, for a name that was spelt in several ways, the other spellings and the rows that have them.
    """

    codes: Array
    names: tuple[str, ...]
    merged: dict[str, tuple[list[str], Array]]


def merge_spellings(codes: Array, spellings: Sequence[str], match_case: bool = False) -> Names:
    """`codes` holds places in `spellings`, or −1. The commonest spelling wins, and unused ones are dropped."""
    counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:]
    alike: dict[str, list[int]] = {}
    for place in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        alike.setdefault(name_key(spellings[place], match_case), []).append(place)
    winners = {tidy(spellings[places[0]]): places for places in alike.values()}
    names = tuple(sorted(winners, key=natural_key))
    renumbered, lost = np.full(len(spellings) + 1, -1, np.int32), np.zeros(len(spellings) + 1, bool)
    losers: dict[int, list[str]] = {}
    for number, name in enumerate(names):
        renumbered[winners[name]] = number
        # An accent that is stored in another way is no news to anyone.
        seen = {place: unicodedata.normalize("NFC", spellings[place]) for place in winners[name]}
        if others := [place for place in seen if seen[place] != seen[winners[name][0]]]:
            lost[others], losers[number] = True, [spellings[place] for place in others]
    new, respelt = renumbered[codes], np.flatnonzero(lost[codes])
    merged = {names[number]: (others, respelt[new[respelt] == number]) for number, others in losers.items()}
    return Names(new, names, merged)


def folded_name(name: str) -> str:
    """A file's name as it is compared, whatever its case and however its accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def common_start(texts: Sequence[str]) -> str:
    first, last = min(texts, default=""), max(texts, default="")
    return next((first[:at] for at, letter in enumerate(first) if letter != last[at]), first)
