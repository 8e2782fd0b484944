"""What the runner needs of the machine: atomics, calls by address, and the floating-point mode."""

from llvmlite import ir
from numba import types
from numba.core import cgutils

from layerloom.core.engine.cpu.native.bounds import LIMIT_WORDS, guarded, word
from layerloom.core.engine.cpu.native.lowering import INT32, INT64, Call, Llvm, call_named, compiled_only, lowering
from layerloom.core.engine.cpu.native.pointers import Longs, Place
from layerloom.core.engine.cpu.target import CHECKING, IS_X86

# An instruction is a kernel's address, its arguments, and how much each argument grows from one step to the next.
# In the checking mode, the arguments' limits follow.
MOST_ARGUMENTS = 16
LIMITS = 1 + 2 * MOST_ARGUMENTS
INSTRUCTION_WORDS = LIMITS + CHECKING * MOST_ARGUMENTS * LIMIT_WORDS

FLUSH_DENORMALS = 0x8040


def atomic_read(cells: Longs, at: int) -> int:
    compiled_only()


def atomic_add(cells: Longs, at: int, amount: int) -> int:
    """Returns what was there before."""
    compiled_only()


def atomic_replace(cells: Longs, at: int, expected: int, new: int) -> bool:
    """Writes `new` only if `expected` is there, and says whether it was."""
    compiled_only()


def relax() -> None:
    """Tells the processor that this is a wait loop."""
    compiled_only()


def change_float_mode(keep: int, add: int) -> int:
    """Sets x86's mode to (mode & keep) | add and returns the old one. Other processors need no change."""
    compiled_only()


def execute(instructions: Longs, at: int, step: int) -> None:
    compiled_only()


def acquire_lock(function: int, lock: int, microseconds: int) -> bool:
    """Calls CPython's `PyThread_acquire_lock_timed`: a sleep that needs no GIL and exists on every system."""
    compiled_only()


def release_lock(function: int, lock: int) -> None:
    compiled_only()


def arguments_at(builder: Llvm, instruction: Llvm, step: Llvm) -> list[Llvm]:
    words = [word(builder, instruction, at) for at in range(1, LIMITS)]
    pairs = zip(words[:MOST_ARGUMENTS], words[MOST_ARGUMENTS:], strict=True)
    return [builder.add(first, builder.mul(growth, step)) for first, growth in pairs]


def _cell(call: Call) -> Llvm:
    return Place.element(call).reach(INT64)


def _call_address(builder: Llvm, address: Llvm, result: Llvm, *values: Llvm) -> Llvm:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), values)


@lowering(atomic_read, lambda cells, at: types.int64)
def _(call: Call) -> Llvm:
    return call.builder.load_atomic(_cell(call), "seq_cst", 8)


@lowering(atomic_add, lambda cells, at, amount: types.int64)
def _(call: Call) -> Llvm:
    return call.builder.atomic_rmw("add", _cell(call), call.integer(2), "seq_cst")


@lowering(atomic_replace, lambda cells, at, expected, new: types.boolean)
def _(call: Call) -> Llvm:
    outcome = call.builder.cmpxchg(_cell(call), call.integer(2), call.integer(3), "seq_cst", "seq_cst")
    return call.builder.extract_value(outcome, 1)


@lowering(relax, lambda: types.void)
def _(call: Call) -> None:
    if IS_X86:
        call_named(call.builder, "llvm.x86.sse2.pause", ir.VoidType())


@lowering(change_float_mode, lambda keep, add: types.int32)
def _(call: Call) -> Llvm:
    if not IS_X86:
        return INT32(0)
    builder = call.builder
    cell = cgutils.alloca_once(builder, INT32)
    address = builder.bitcast(cell, cgutils.voidptr_t)
    call_named(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), address)
    old = builder.load(cell)
    builder.store(builder.or_(builder.and_(old, call.cast(0, types.int32)), call.cast(1, types.int32)), cell)
    call_named(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), address)
    return old


@lowering(execute, lambda instructions, at, step: types.void)
def _(call: Call) -> None:
    builder, instruction, step = call.builder, Place.element(call), call.integer(2)
    address = instruction.load()
    if CHECKING:
        with guarded(builder, instruction.ahead(LIMITS).address, MOST_ARGUMENTS):
            _call_address(builder, address, ir.VoidType(), instruction.address, step)
    else:
        # The caller cleans up in every 64-bit C convention, so a kernel may take fewer arguments than it is passed.
        _call_address(builder, address, ir.VoidType(), *arguments_at(builder, instruction.address, step))


@lowering(acquire_lock, lambda function, lock, microseconds: types.boolean)
def _(call: Call) -> Llvm:
    status = _call_address(call.builder, call.integer(0), INT32, call.integer(1), call.integer(2), INT32(0))
    return call.builder.icmp_signed("==", status, INT32(1))


@lowering(release_lock, lambda function, lock: types.void)
def _(call: Call) -> None:
    _call_address(call.builder, call.integer(0), ir.VoidType(), call.integer(1))
