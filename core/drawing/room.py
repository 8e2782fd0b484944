"""Moving things out of the way, and closing the gaps that they leave."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from layerloom.core.drawing.sizes import COLUMN_GAP, ROW_GAP, Obstacles, Point, Rect

LayersIn: TypeAlias = Callable[[str], Iterable[str]]
_CLEARANCE = 20.0


def shifted(positions: Mapping[str, Point], layers: Iterable[str], across: float, down: float) -> dict[str, Point]:
    moved = {key: (positions[key][0] + across, positions[key][1] + down) for key in layers if key in positions}
    return {**positions, **moved}


def clear_around(
    positions: Mapping[str, Point], bodies: Mapping[str, Rect], fixed: Rect, layers_in: LayersIn
) -> dict[str, Point]:
    """Pushes to the right whatever `fixed` crowds, and whatever that then crowds."""
    pushers, result = [fixed], dict(positions)
    top, bottom = fixed.top, fixed.bottom
    for body, rect in sorted(bodies.items(), key=lambda entry: entry[1][0]):
        if rect.bottom <= top or rect.top >= bottom or rect.right + _CLEARANCE <= fixed.left:
            continue
        ahead = [each.right for each in pushers if each.top < rect.bottom and rect.top < each.bottom]
        if ahead and rect.left < max(ahead) + COLUMN_GAP - _CLEARANCE / 2:
            push = max(ahead) + COLUMN_GAP - rect.left
            result |= {
                key: (positions[key][0] + push, positions[key][1]) for key in layers_in(body) if key in positions
            }
            pushers.append(rect.moved(push, 0))
            top, bottom = min(top, rect.top), max(bottom, rect.bottom)
    return result


def open_row(
    positions: Mapping[str, Point], bodies: Mapping[str, Rect], fixed: Rect, below: float, layers_in: LayersIn
) -> tuple[dict[str, Point], dict[str, Rect]]:
    """Lowers all that lies `below`, by as much as clears `fixed`. Gives the positions and the bodies."""
    lower = {body: rect for body, rect in bodies.items() if rect.top >= below}
    crowded = [rect.top for rect in lower.values() if rect.meets(fixed.grown(_CLEARANCE, _CLEARANCE))]
    drop = fixed.bottom + ROW_GAP - min(crowded) if crowded else 0
    positions = shifted(positions, (layer for body in lower for layer in layers_in(body)), 0, drop)
    return positions, {**bodies, **{body: rect.moved(0, drop) for body, rect in lower.items()}}


def close_gap(
    positions: Mapping[str, Point], bodies: Mapping[str, Rect], old: Rect, new: Rect, layers_in: LayersIn
) -> dict[str, Point]:
    """After a body has shrunk, draws in what lay to its right and below it, wherever that covers nothing."""
    bodies, result = dict(bodies), dict(positions)
    beside = [body for body, rect in bodies.items() if rect.left >= old.right and old.top <= rect.top < new.bottom]
    under = [body for body, rect in bodies.items() if rect.top >= old.bottom]
    for group, across, down in ((beside, new.right - old.right, 0.0), (under, 0.0, new.bottom - old.bottom)):
        moved = {body: bodies[body].moved(across, down) for body in group}
        rest = Obstacles([new, *(rect for body, rect in bodies.items() if body not in moved)])
        if not any(rest.meet(*rect.grown(_CLEARANCE, _CLEARANCE)) for rect in moved.values()):
            result = shifted(result, (layer for body in group for layer in layers_in(body)), across, down)
            bodies |= moved
    return result
