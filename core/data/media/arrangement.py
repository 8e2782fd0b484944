"""Telling from the names of folders which class and split their files belong to."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from layerloom.core.data.raw import SplitName

# A folder, as the names that lead to it.
Route: TypeAlias = tuple[str, ...]

_SPLITS: Mapping[str, SplitName] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "validating", "dev"), "validation"),
    **dict.fromkeys(("test", "tests", "testing", "eval", "evaluation", "holdout"), "test"),
}
_CONTAINERS = "sets?|split|data|dataset|images?|imgs?|pictures|pics|photos|files|samples|audio|sounds|wavs?|clips"
# train, Training set, seg_train, trainset, train2017
_SPLIT_NAME = re.compile(rf"(?:.*[-_. ])?({'|'.join(_SPLITS)})(?:[-_. ]?(?:{_CONTAINERS}|\d+))?", re.IGNORECASE)
_CONTAINER = re.compile(rf"{_CONTAINERS}|recordings|raw|all|dcim|jpe?g|png|tiff?", re.IGNORECASE)


@dataclass(frozen=True)
class Placing:
    """Where a folder's files belong. `home` is the class's own folder, which may be further up; None for no class."""

    split: SplitName | None
    home: Route | None = None
    label: str = ""


def arrange(counts: Mapping[Route, int], known_classes: Collection[str] = ()) -> dict[Route, Placing]:
    """`counts` says how many files lie directly in each folder that has any. A split of None means “not used”."""
    root = _unwrapped(counts, known_classes)
    tops = _children(counts, root)
    splits = _split_folders(counts, root, tops, known_classes)
    inner = [route[len(root) + 1 :] for route in counts if route[: len(root)] == root and route != root]
    if not splits and len(tops) > 1 and _are_splits([route[0] if route else "" for route in inner]):
        # cats/train, cats/test, dogs/train…
        return {
            route: Placing(split_named(route[len(root) + 1]), route[: len(root) + 1], route[len(root)])
            if route[: len(root)] == root and route != root
            else Placing(None)
            for route in counts
        }
    placings = dict.fromkeys(counts, Placing(None))
    for start, split in (splits or {root: "train"}).items():
        below = {route: count for route, count in counts.items() if route[: len(start)] == start}
        placings |= _classes_under(below, start, split, known_classes, alone=not splits)
    return placings


def split_named(name: str) -> SplitName | None:
    match = _SPLIT_NAME.fullmatch(name.strip())
    return _SPLITS.get(match[1].lower()) if match else None


def _are_splits(names: Collection[str]) -> bool:
    splits = {split_named(name) for name in set(names)}
    return "train" in splits and None not in splits


def _children(routes: Collection[Route], parent: Route) -> list[str]:
    depth = len(parent)
    return list(dict.fromkeys(route[depth] for route in routes if len(route) > depth and route[:depth] == parent))


def _unwrapped(counts: Mapping[Route, int], known_classes: Collection[str]) -> Route:
    """Unpacking an archive often leaves everything in one more folder."""
    root: Route = ()
    while len(names := _children(counts, root)) == 1 and names[0] not in known_classes:
        inner = (*root, names[0])
        if not _children(counts, inner) or 2 * counts.get(root, 0) > sum(counts.values()):
            break
        root = inner
    return root


def _split_folders(
    counts: Mapping[Route, int], root: Route, tops: list[str], known_classes: Collection[str]
) -> dict[Route, SplitName]:
    """None, if they are more likely classes: a train among buses, “valid” beside “invalid”, “test” beside “control”."""
    splits = {(*root, name): split for name in tops if (split := split_named(name))}
    kinds, others = set(splits.values()), [(*root, name) for name in tops if not split_named(name)]
    if not splits or all(name in known_classes for name in tops):
        return {}
    nested = any(_children(counts, route) for route in splits)
    if not others:
        return splits if len(kinds) > 1 or len(splits) == 1 or (nested and "train" in kinds) else {}
    if "train" not in kinds or not nested:
        return {}
    return splits if len(kinds) > 1 or (len(others) == 1 and not _children(counts, others[0])) else {}


def _classes_under(
    counts: Mapping[Route, int], start: Route, split: SplitName, known_classes: Collection[str], alone: bool
) -> dict[Route, Placing]:
    """`alone` says that there are no other splits, whose classes a single folder here could be one of."""
    while len(names := _children(counts, start)) == 1 and names[0] not in known_classes:
        if not (_CONTAINER.fullmatch(names[0]) or (split_named(names[0]) == split and not alone)):
            break
        start = (*start, names[0])
    # Loose files with one small folder beside them, such as “rejected”, are not a class with strays.
    flat = len(names) == 1 and alone and 2 * counts.get(start, 0) > sum(counts.values())
    depth = len(start)
    return {
        route: Placing(split) if flat or len(route) <= depth else Placing(split, route[: depth + 1], route[depth])
        for route in counts
    }
