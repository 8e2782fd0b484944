"""Describes a product to the tiled kernel, and launches it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.geometry import Tile
from layerloom.core.engine.cuda.kernels.product import finish_product, multiply
from layerloom.core.engine.cuda.tape import STRAIGHT, Bend, Place, Tape
from layerloom.core.engine.door import TooLargeError
from layerloom.core.program.values import Weight

_LEAST_SPLITS = 4


@dataclass(frozen=True, eq=False)
class Axis:
    """Rows, terms or columns. Each runs through two of the matrices a, b and c, which are named in that order."""

    first: Array
    second: Array
    fences: Array | None = None

    def __len__(self) -> int:
        return len(self.first)


@dataclass(frozen=True, eq=False)
class Shapes:
    """`strides` are from one group to the next, in a, b and c."""

    rows: Axis
    terms: Axis
    columns: Axis
    groups: int = 1
    strides: tuple[int, int, int] = (0, 0, 0)
    guard: int = 0

    def transposed(self) -> "Shapes":
        """aᵀ · c, which gives b's gradient."""
        a, b, c = self.strides
        return Shapes(
            self.terms, self.rows, Axis(self.columns.second, self.columns.first), self.groups, (a, c, b), self.guard
        )


def offsets(*parts: Array) -> Array:
    """Every sum of one number from each part, the last running fastest."""
    return np.ravel(reduce(np.add.outer, parts, np.zeros((), np.int64)))


def steps(count: int, stride: int = 1) -> Array:
    return np.arange(count, dtype=np.int64) * stride


def fences(
    places: Sequence[Array], shifts: Sequence[Array], space: Sequence[int]
) -> tuple[list[Array], list[Array], int]:
    """Each axis's part of the rows' and of the terms' fences, and the guard, for pixels at place + shift.

    An edge that can be crossed gets a field of bits, whose top one is set while the distance to it isn't negative.
    """
    of_places, of_shifts, guard, used = [], [], 0, 0
    for place, shift, length in zip(places, shifts, space, strict=True):
        of_places.append(np.zeros_like(place))
        of_shifts.append(np.zeros_like(shift))
        for near, far in ((place, shift), (length - 1 - place, -shift)) if len(shift) else ():
            least, most = int(near.min() + far.min()), int(near.max() + far.max())
            if least < 0:
                bits = max(-least, most).bit_length()
                if used + bits > 61:
                    raise TooLargeError("A padded convolution has too many axes of this length for the graphics card.")
                of_places[-1] += (near + (1 << bits)) * (1 << used)
                of_shifts[-1] += far * (1 << used)
                guard, used = guard | 1 << used + bits, used + bits + 1
    return of_places, of_shifts, guard


def record_product(
    tape: Tape,
    shapes: Shapes,
    a: Place,
    b: Place,
    c: Buffer,
    bias: Weight | None = None,
    bend: Bend = STRAIGHT,
    add: bool = False,
) -> None:
    """c = bend(a · b + bias), where the bias runs along the groups' columns."""
    tile, splits = _cut(tape, shapes)
    ending = {"bias": bias, "has_bias": bias is not None, "add": add, **asdict(bend)}
    tiles = tile.count(len(shapes.rows), len(shapes.columns)) * shapes.groups
    is_whole = len(shapes.rows) * len(shapes.columns) * shapes.groups == c.size
    # Splitting costs a second launch, which pays only for a long sum on an idle card.
    if splits < _LEAST_SPLITS or tiles >= tape.geometry.busy_blocks or not is_whole:
        _launch(tape, shapes, tile, 1, a, b, c, 0, **ending)
        return
    parts, columns = Buffer(splits * c.size), shapes.columns.second
    _launch(tape, shapes, tile, splits, a, b, parts, c.size)
    plane = int(columns[1] - columns[0]) if len(columns) > 1 else max(shapes.strides[2], 1)
    sizes = {"size": c.size, "splits": splits, "channels": len(columns) * shapes.groups, "plane": plane}
    tape.by_threads(finish_product, c.size, parts=parts, c=c, **sizes, **ending)


def record_weight_gradient(
    tape: Tape, forward: Shapes, a: Place, dc: Place, weight: Weight, bias: Weight | None
) -> None:
    """For a product whose b is a weight of [group, column, term]. The bias's gradient comes from a row of ones."""
    shapes, terms = forward.transposed(), len(forward.terms)
    height, width = terms + (bias is not None), len(forward.columns)
    rows = Axis(np.resize(shapes.rows.first, height), steps(height), np.resize(_fences_of(shapes.rows), height))
    columns = Axis(shapes.columns.first, steps(width, height))
    shapes = replace(shapes, rows=rows, columns=columns, strides=(*shapes.strides[:2], height * width))
    tile, splits = _cut(tape, shapes)
    places = steps(shapes.groups * width * height).reshape(-1, height)
    room = tape.gradient_room(places.size, splits, {weight: places[:, :terms], bias: places[:, -1]})
    _launch(tape, shapes, tile, splits, a, dc, room, places.size, row_of_ones=terms)


def _cut(tape: Tape, shapes: Shapes) -> tuple[Tile, int]:
    geometry, rows, columns, terms = tape.geometry, len(shapes.rows), len(shapes.columns), len(shapes.terms)
    # A large tile is chosen only if it keeps the card busy with splits that are several times the shortest.
    tile = geometry.tile_for(rows, columns, shapes.groups * geometry.splits_for(1, terms // 4))
    return tile, geometry.splits_for(tile.count(rows, columns) * shapes.groups, terms)


def _launch(
    tape: Tape,
    shapes: Shapes,
    tile: Tile,
    splits: int,
    a: Place,
    b: Place,
    c: Place,
    c_split: int,
    **ending: Place | float,
) -> None:
    rows, terms, columns = shapes.rows, shapes.terms, shapes.columns
    plain: dict[str, Place | float] = {
        "bias": None,
        "has_bias": False,
        "add": False,
        "row_of_ones": -1,
        **asdict(STRAIGHT),
    }
    tape.by_blocks(
        multiply,
        tile.count(len(rows), len(columns)) * shapes.groups * splits,
        tile,
        a=a,
        b=b,
        c=c,
        row_in_a=rows.first,
        row_in_c=rows.second,
        row_fences=_fences_of(rows),
        term_in_a=terms.first,
        term_in_b=terms.second,
        term_fences=_fences_of(terms),
        column_in_b=columns.first,
        column_in_c=columns.second,
        guard=shapes.guard,
        rows=len(rows),
        columns=len(columns),
        terms=len(terms),
        groups=shapes.groups,
        a_group=shapes.strides[0],
        b_group=shapes.strides[1],
        c_group=shapes.strides[2],
        splits=splits,
        split_terms=math.ceil(len(terms) / splits / tile.depth) * tile.depth,
        c_split=c_split,
        a_along_terms=_gap(terms.first) < _gap(rows.first),
        b_along_terms=_gap(terms.second) < _gap(columns.first),
        **(plain | ending),
    )


def _fences_of(axis: Axis) -> Array:
    return np.zeros(len(axis), np.int64) if axis.fences is None else axis.fences


def _gap(places: Array) -> float:
    """How far apart the first few lie, on average."""
    return float(np.abs(np.diff(places[:16])).mean()) if len(places) > 1 else math.inf
