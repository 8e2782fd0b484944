"""The types of a kernel's arguments. Each is one machine word, so one loop can call any kernel."""

import operator
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from layerloom.core.engine.cpu.native.bounds import BoundedPointer, checked
from layerloom.core.engine.cpu.native.lowering import INT64, Call, Llvm, compiled_only, lowering
from layerloom.core.engine.cpu.target import CHECKING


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

# The words of a source, through which a kernel reads an array that changes from call to call: its first byte, a number
# whose meaning is the kernel's, and its end.
SOURCE_WORDS = 3

_POINTED_TO: dict[object, np.dtype[Any]] = {
    Doubles: np.dtype(np.float64),
    Indices: np.dtype(np.int32),
    Longs: np.dtype(np.int64),
}
_PointerType = BoundedPointer if CHECKING else types.CPointer


def argument_type(annotation: type, real: np.dtype[Any]) -> Llvm:
    return (
        types.int64 if annotation in (int, bool) else _PointerType(numba.from_dtype(_POINTED_TO.get(annotation, real)))
    )


def address_of(array: object, annotation: type, real: np.dtype[Any]) -> int:
    """Only if it lies in memory as the kernel will read it."""
    expected = real if annotation is Reals else _POINTED_TO[annotation]
    if not (
        isinstance(array, np.ndarray) and array.dtype == expected and array.flags.c_contiguous and array.flags.aligned
    ):
        raise TypeError(f"A kernel needs a contiguous, aligned array of {expected}")
    return int(array.ctypes.data)


def source_words(array: np.ndarray[Any, Any], detail: int) -> tuple[int, int, int]:
    first = array.ctypes.data
    return first, detail, first + array.nbytes


def ahead(memory: Pointer, count: int) -> Pointer:
    """The pointer that is `count` numbers further on."""
    compiled_only()


def numbers_of(source: Longs, kind: type) -> _Floats:
    """A source's array, as numbers of a NumPy type."""
    compiled_only()


@dataclass(frozen=True)
class Place:
    """A pointer, while a kernel is being compiled. Every load and store goes through one, so all can be checked."""

    call: Call
    address: Llvm
    bounds: tuple[Llvm, ...] = ()

    @classmethod
    def of(cls, call: Call, number: int) -> "Place":
        """One of the call's arguments."""
        address, *bounds = (
            cgutils.unpack_tuple(call.builder, call.values[number]) if CHECKING else [call.values[number]]
        )
        return cls(call, address, tuple(bounds))

    @classmethod
    def element(cls, call: Call) -> "Place":
        """That of values[0][values[1]]."""
        return cls.of(call, 0).ahead(call.integer(1))

    @classmethod
    def at(cls, call: Call, word: Llvm, number_type: Llvm, bounds: tuple[Llvm, ...]) -> "Place":
        return cls(call, call.builder.inttoptr(word, call.context.get_value_type(number_type).as_pointer()), bounds)

    def value(self) -> Llvm:
        """As a kernel holds it."""
        return (
            cgutils.make_anonymous_struct(self.call.builder, [self.address, *self.bounds]) if CHECKING else self.address
        )

    def ahead(self, count: Llvm) -> "Place":
        return replace(
            self, address=self.call.builder.gep(self.address, [INT64(count) if type(count) is int else count])
        )

    def pinned(self) -> "Place":
        """Hides how it was made, so that LLVM keeps it in a register instead of redoing the sum at every step."""
        builder = self.call.builder
        hidden = builder.asm(
            ir.FunctionType(INT64, [INT64]), "", "=r,0", [builder.ptrtoint(self.address, INT64)], False
        )
        return replace(self, address=builder.inttoptr(hidden, self.address.type))

    def reach(self, kind: Llvm) -> Llvm:
        """The address, for a load or a store of this type."""
        address = self.call.builder.bitcast(self.address, kind.as_pointer())
        if CHECKING:
            return checked(self.call.builder, address, self.call.context.get_abi_sizeof(kind), self.bounds)
        return address

    def load(self) -> Llvm:
        return self.call.builder.load(self.reach(self.address.type.pointee))

    def load_vector(self, kind: Llvm) -> Llvm:
        return self.call.builder.load(self.reach(kind), align=1)

    def store_vector(self, vector: Llvm) -> None:
        self.call.builder.store(vector, self.reach(vector.type), align=1)


@lowering(numbers_of, lambda source, kind: _PointerType(kind.instance_type))
def _(call: Call) -> Llvm:
    source = Place.of(call, 0)
    first = source.load()
    bounds = (first, source.ahead(SOURCE_WORDS - 1).load(), source.bounds[-1]) if CHECKING else ()
    return Place.at(call, first, call.result.dtype, bounds).value()


@lowering(ahead, lambda memory, count: memory)
def _(call: Call) -> Llvm:
    return Place.element(call).value()


# Numba types these two as for any pointer.
@lowering(operator.getitem, None, (BoundedPointer, types.Integer))
def _(call: Call) -> Llvm:
    return Place.element(call).load()


@lowering(operator.setitem, None, (BoundedPointer, types.Integer, types.Any))
def _(call: Call) -> None:
    call.builder.store(call.values[2], Place.element(call).reach(call.values[2].type))
