"""The checking mode's pointer, which knows its bounds, and the guard bands. No other mode compiles these."""

from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from layerloom.core.engine.cpu.native.lowering import INT64, Llvm

# The words of an argument's limits: its first byte and its end, whether it has guard bands, and then what went wrong,
# if anything, and how many bytes from the first.
LOW, HIGH, GUARDED, FAULT, FAULT_AT, LIMIT_WORDS = range(6)
STRAYED, GUARD_SPOILT = 1, 2

GUARD_BYTES = 64
_BAND = ir.IntType(8 * GUARD_BYTES)
_PATTERN = _BAND(int("7FFFDEAD" * (GUARD_BYTES // 4), 16))  # NaN in either precision, so that reading it shows too
_WORDS = INT64.as_pointer()


class BoundedPointer(types.CPointer):  # type: ignore[misc]
    """An address, the first byte and the end of what it may reach, and the limits in which a fault is noted."""


class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Llvm, kind: BoundedPointer) -> None:
        members = types.CPointer(kind.dtype), types.int64, types.int64, types.CPointer(types.int64)
        super().__init__(manager, kind, list(zip(("address", "low", "high", "limits"), members, strict=True)))


register_model(BoundedPointer)(_Model)


def word(builder: Llvm, words: Llvm, at: int) -> Llvm:
    return builder.load(builder.gep(words, [INT64(at)]))


def checked(builder: Llvm, address: Llvm, size: int, bounds: tuple[Llvm, ...]) -> Llvm:
    """The address, if so many bytes there lie within the bounds. Else it notes a fault and gives a harmless one."""
    check = builder.module.globals.get("check_bounds") or _define_check(builder.module)
    return builder.inttoptr(builder.call(check, [builder.ptrtoint(address, INT64), INT64(size), *bounds]), address.type)


@contextmanager
def guarded(builder: Llvm, all_limits: Llvm, count: int) -> Iterator[None]:
    """Lays a band before and after each buffer of a call, and looks at them afterwards.

    They are laid each time, since buffers that are never in use together share their memory.
    """
    with _bands(builder, all_limits, count) as (_, bands):
        for band in bands:
            builder.store(_PATTERN, band, align=1)
    yield
    with _bands(builder, all_limits, count) as (limits, bands):
        for band in bands:
            with builder.if_then(builder.icmp_unsigned("!=", builder.load(band, align=1), _PATTERN)):
                _note(builder, limits, GUARD_SPOILT, builder.ptrtoint(band, INT64), word(builder, limits, LOW))


@contextmanager
def _bands(builder: Llvm, all_limits: Llvm, count: int) -> Iterator[tuple[Llvm, list[Llvm]]]:
    with cgutils.for_range(builder, INT64(count)) as loop:
        limits = builder.gep(all_limits, [builder.mul(loop.index, INT64(LIMIT_WORDS))])
        with builder.if_then(cgutils.is_true(builder, word(builder, limits, GUARDED))):
            starts = builder.sub(word(builder, limits, LOW), INT64(GUARD_BYTES)), word(builder, limits, HIGH)
            yield limits, [builder.inttoptr(start, _BAND.as_pointer()) for start in starts]


def _note(builder: Llvm, limits: Llvm, fault: int, address: Llvm, low: Llvm) -> None:
    """The first fault stays, since the others may follow from it."""
    with builder.if_then(cgutils.is_false(builder, word(builder, limits, FAULT))):
        builder.store(INT64(fault), builder.gep(limits, [INT64(FAULT)]))
        builder.store(builder.sub(address, low), builder.gep(limits, [INT64(FAULT_AT)]))


def _define_check(module: Llvm) -> Llvm:
    """A function of its own, since a copy at each of a tile's loads would take minutes to compile."""
    check = ir.Function(module, ir.FunctionType(INT64, [INT64] * 4 + [_WORDS]), "check_bounds")
    check.attributes.add("noinline")
    harmless = ir.GlobalVariable(module, ir.ArrayType(INT64, GUARD_BYTES // 8), "harmless")
    harmless.initializer = harmless.value_type(None)
    check.linkage = harmless.linkage = "internal"
    builder, (address, size, low, high, limits) = ir.IRBuilder(check.append_basic_block()), check.args
    below, beyond = builder.icmp_signed("<", address, low), builder.icmp_signed(">", address, builder.sub(high, size))
    with builder.if_then(builder.or_(below, beyond), likely=False):
        _note(builder, limits, STRAYED, address, low)
        builder.ret(builder.ptrtoint(harmless, INT64))
    builder.ret(address)
    return check
