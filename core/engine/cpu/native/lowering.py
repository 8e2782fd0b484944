"""Gives a Python function a body in LLVM, for use inside kernels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

Llvm: TypeAlias = Any  # a value or a type of llvmlite's, or one of Numba's types

INT32 = ir.IntType(32)
INT64 = ir.IntType(64)


def compiled_only() -> NoReturn:
    raise TypeError("This function exists only inside compiled kernels.")


@dataclass(frozen=True)
class Call:
    """One use of a function, while its caller is being compiled."""

    context: Llvm
    builder: Llvm
    kinds: tuple[Llvm, ...]
    values: tuple[Llvm, ...]
    result: Llvm

    def cast(self, number: int, kind: Llvm) -> Llvm:
        return self.context.cast(self.builder, self.values[number], self.kinds[number], kind)

    def integer(self, number: int) -> Llvm:
        return self.cast(number, types.int64)


def lowering(
    function: Callable[..., object], typer: Callable[..., Llvm] | None, *patterns: tuple[Llvm, ...]
) -> Callable[[Callable[[Call], Llvm]], None]:
    """`typer` gives the result's type from the arguments'. `patterns` limit which arguments of an operator are ours."""

    def register(body: Callable[[Call], Llvm]) -> None:
        def lower(context: Llvm, builder: Llvm, signature: Llvm, values: tuple[Llvm, ...]) -> Llvm:
            result = body(Call(context, builder, signature.args, values, signature.return_type))
            return context.get_dummy_value() if result is None else result

        if typer:
            type_callable(function)(lambda context: typer)
        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(lower)

    return register


def call_named(builder: Llvm, name: str, result: Llvm, *values: Llvm) -> Llvm:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def call_vector(builder: Llvm, name: str, *vectors: Llvm) -> Llvm:
    """Calls one of LLVM's functions on vectors of floats."""
    kind = vectors[0].type
    return call_named(builder, f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *vectors)


def broadcast(builder: Llvm, scalar: Llvm, count: int) -> Llvm:
    first = builder.insert_element(ir.VectorType(scalar.type, count)(ir.Undefined), scalar, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, count)(None))


def constant(kind: Llvm, number: float) -> Llvm:
    return kind([kind.element(number)] * kind.count)


@contextmanager
def plain_loop(builder: Llvm, count: Llvm) -> Iterator[Llvm]:
    """A loop that LLVM leaves rolled: unrolling a short one of unknown length costs more in branches than it saves."""
    with cgutils.for_range(builder, count) as loop:
        yield loop.index
        latch = builder.basic_block
    module = builder.module
    rolled = module.add_metadata(["llvm.loop.unroll.disable"])
    identity = ir.MDValue(module, [], name=str(len(module.metadata)))
    identity.operands = (identity, rolled)
    latch.terminator.set_metadata("llvm.loop", identity)
