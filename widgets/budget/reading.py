"""The planner's figures in words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from layerloom.core.graph.analysis import Analysis

if TYPE_CHECKING:
    from layerloom.core.formats.c_out.footprint import Footprint

KIB = 1024
_MOST_OBSTACLES = 3


@dataclass(frozen=True)
class Reading:
    """With no `footprint`, `why_not` says why. `refused` says that the network is sound, but has no such form."""

    int8: bool = False
    footprint: "Footprint | None" = None
    why_not: str = "Working out the sizes…"
    refused: bool = False


def read(analysis: Analysis, int8: bool) -> Reading:
    """Too slow for every keystroke on a large network, and safe on any thread."""
    from layerloom.core.formats.c_out.footprint import footprint

    if analysis.errors:
        return Reading(int8, why_not="The figures come once the network has an input, an output and no errors.")
    found = footprint(analysis, int8)
    if not isinstance(found, list):
        return Reading(int8, found, "")
    named, others = [str(obstacle) for obstacle in found[:_MOST_OBSTACLES]], len(found) - _MOST_OBSTACLES
    return Reading(int8, None, " ".join(named) + f" And {others} more." * (others > 0), refused=True)


def memory_size(number: int) -> str:
    """In the units of a microcontroller's data sheet."""
    for limit, unit in ((KIB**3, "GiB"), (KIB**2, "MiB"), (KIB, "KiB")):
        if number >= limit:
            return f"{number / limit:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{number} B"


def against(needed: int, limit: int | None) -> str:
    """Such as “12.5 of 64 KiB”."""
    own = memory_size(needed)
    if limit is None:
        return own
    allowed = memory_size(limit)
    return f"{own.removesuffix(allowed[allowed.index(' ') :])} of {allowed}"


def exceeds(needed: int, limit: int | None) -> bool:
    return limit is not None and needed > limit
