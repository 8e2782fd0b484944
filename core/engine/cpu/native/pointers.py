"""The types of a kernel's arguments. Each is one machine word, so one loop can call any kernel."""

from typing import Protocol, TypeVar

from numba import types

from layerloom.core.engine.cpu.native.lowering import Call, Llvm, compiled_only, lowering


class _Floats(Protocol):
    def __getitem__(self, at: int) -> float: ...
    def __setitem__(self, at: int, number: float) -> None: ...


class _Integers(Protocol):
    def __getitem__(self, at: int) -> int: ...
    def __setitem__(self, at: int, number: int) -> None: ...


class Reals(_Floats, Protocol):
    """Points to float32 or float64, whichever the kernel is compiled for."""


class Doubles(_Floats, Protocol):
    """Points to float64."""


class Indices(_Integers, Protocol):
    """Points to int32."""


class Longs(_Integers, Protocol):
    """Points to int64."""


Pointer = TypeVar("Pointer", Reals, Indices, Longs)


def argument_type(annotation: type, real: Llvm) -> Llvm:
    pointed_to: dict[object, Llvm] = {Reals: real, Doubles: types.float64, Indices: types.int32, Longs: types.int64}
    return types.int64 if annotation in (int, bool) else types.CPointer(pointed_to[annotation])


def ahead(memory: Pointer, count: int) -> Pointer:
    """The pointer that is `count` numbers further on."""
    compiled_only()


def pointer_to(address: int, kind: type) -> _Floats:
    """The memory at an address, as numbers of a NumPy type."""
    compiled_only()


@lowering(pointer_to, lambda address, kind: types.CPointer(kind.instance_type))
def _(call: Call) -> Llvm:
    return call.builder.inttoptr(call.integer(0), call.context.get_value_type(call.result))


@lowering(ahead, lambda memory, count: memory)
def _(call: Call) -> Llvm:
    return call.element()
