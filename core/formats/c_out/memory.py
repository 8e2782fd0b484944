"""Packs the arrays between the calls into one buffer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from layerloom.core.formats.c_out.calls import Call, Place, Tensor


@dataclass(frozen=True, eq=False)
class Layout:
    """`homes` says in which other tensor some lie. `in_use` has the bytes that are needed during each call."""

    size: int
    offsets: Mapping[Tensor, int]
    homes: Mapping[Tensor, Place]
    in_use: Sequence[int]

    def resolve(self, place: Place) -> Place:
        home = self.homes.get(place.tensor)
        return home.part(place.start, place.size) if home else place


@dataclass(eq=False)
class _Block:
    """For each block in use at the same time, `rivals` has the open ranges that this offset less that must avoid."""

    tensor: Tensor
    size: int
    first: int
    last: int
    rivals: dict["_Block", list[tuple[int, int]]] = field(default_factory=dict)


_ORDERS: tuple[Callable[[_Block], tuple[int, int]], ...] = (
    lambda block: (-block.size, block.first),
    lambda block: (block.first, -block.size),
    lambda block: (-block.last, -block.size),
)


def lay_out(calls: Sequence[Call]) -> Layout:
    """Tries a few orders of placing the arrays, and keeps the tightest."""
    homes = _homes(calls)
    blocks: dict[Tensor, _Block] = {}
    for time, call in enumerate(calls):
        for place in (*call.reads, *call.writes):
            tensor = homes.get(place.tensor, place).tensor
            if not tensor.caller:
                blocks.setdefault(tensor, _Block(tensor, tensor.bytes, time, time)).last = time
    _find_rivals(blocks.values())
    changes = [0] * (len(calls) + 1)
    for block in blocks.values():
        changes[block.first] += block.size
        changes[block.last + 1] -= block.size
    in_use = list(accumulate(changes))[:-1]
    for time, call in enumerate(calls):
        if call.same_start or call.lead is not None:
            x, y = (homes.get(place.tensor, place) for place in (call.reads[0], call.writes[0]))
            if x.whole and y.whole and call.reads[0].whole and x.tensor in blocks and y.tensor in blocks:
                in_use[time] -= _let_overlap(blocks[x.tensor], blocks[y.tensor], time, call.lead)
    least, best = max(in_use, default=0), None
    for ceiling, order in ((ceiling, order) for ceiling in (0, least) for order in _ORDERS):
        offsets = _place(sorted(blocks.values(), key=order), ceiling)
        size = max((offset + block.size for block, offset in offsets.items()), default=0)
        if best is None or size < best.size:
            best = Layout(size, {block.tensor: offset for block, offset in offsets.items()}, homes, in_use)
        if size <= least:
            break
    assert best
    return best


def _homes(calls: Sequence[Call]) -> dict[Tensor, Place]:
    """An array whose last reader can work in place is put where that reader's result will be."""
    last = {place.tensor: call for call in calls for place in call.reads}
    homes: dict[Tensor, Place] = {}
    for call in reversed(calls):
        if call.in_place:
            y = call.writes[0]
            spent = (x for x in call.reads if last[x.tensor] is call and x.whole and not x.tensor.parameter)
            if x := next(spent, None):
                homes[x.tensor] = homes[y.tensor].part(y.start, y.size) if y.tensor in homes else y
    return homes


def _find_rivals(blocks: Iterable[_Block]) -> None:
    """The blocks come in the order of their first use."""
    live: list[_Block] = []
    for block in blocks:
        live = [other for other in live if other.last >= block.first]
        for other in live:
            block.rivals[other], other.rivals[block] = [(-block.size, other.size)], [(-other.size, block.size)]
        live.append(block)


def _let_overlap(x: _Block, y: _Block, time: int, lead: int | None) -> int:
    """Returns the bytes that it can save. With no lead, the two may start at the same address."""
    if x is y or x.last != time or y.first != time or (lead is not None and lead >= y.size):
        return 0
    barred = [(-y.size, 0), (0, x.size)] if lead is None else [(-lead, x.size)]
    y.rivals[x], x.rivals[y] = barred, [(-high, -low) for low, high in barred]
    return min(x.size, y.size - (lead or 0))


def _place(blocks: Sequence[_Block], ceiling: int) -> dict[_Block, int]:
    """Each goes as low as it can. If it can't start at 0 and fits against the `ceiling`, it goes there instead."""
    offsets: dict[_Block, int] = {}
    for block in blocks:
        barred = sorted(
            (offsets[other] + low, offsets[other] + high)
            for other, ranges in block.rivals.items()
            if other in offsets
            for low, high in ranges
        )
        offset, unit = 0, block.tensor.itemsize
        for low, high in barred:
            if low < offset < high:
                offset = high + -high % unit
        top = (ceiling - block.size) // unit * unit
        if 0 < offset < top and not any(low < top < high for low, high in barred):
            offset = top
        offsets[block] = offset
    return offsets
