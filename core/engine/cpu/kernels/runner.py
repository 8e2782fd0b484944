"""The loop that every thread runs: many whole steps, with no GIL.

A step is a list of tasks, each a range of instructions that may start once a given number of tasks is done. Any thread
takes any task, and takes it only when it can start, so a thread that has lost its core holds nobody up for long.
"""

from layerloom.core.engine.cpu.native.control import (
    FLUSH_DENORMALS,
    INSTRUCTION_WORDS,
    acquire_lock,
    atomic_add,
    atomic_read,
    atomic_replace,
    change_float_mode,
    execute,
    relax,
    release_lock,
)
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Indices, Longs

# The cells of `shared`, a cache line apart.
TAKEN, DONE, SLEEPING = 0, 8, 16

# A few tenths of a millisecond, which outlasts a small network's waits: waking a thread would cost a good part of its
# step. Spinning for longer starves the window and other programs.
_SPINS = 8000
_NAP_MICROSECONDS = 50_000


@inlined
def _wait_until_done(count: int, shared: Longs, me: int, locks: Longs, acquire: int) -> None:
    for _ in range(_SPINS):
        if atomic_read(shared, DONE) >= count:
            return
        relax()
    while atomic_read(shared, DONE) < count:
        atomic_add(shared, SLEEPING + me, 1)
        woken = atomic_read(shared, DONE) < count and acquire_lock(acquire, locks[me], _NAP_MICROSECONDS)
        # Whoever clears the flag releases the lock, so if another thread has, take that release.
        if not woken and not atomic_replace(shared, SLEEPING + me, 1, 0):
            acquire_lock(acquire, locks[me], -1)


@Kernel
def run_steps(
    instructions: Longs,
    tasks: Indices,
    task_count: int,
    steps: int,
    shared: Longs,
    me: int,
    threads: int,
    locks: Longs,
    acquire: int,
    release: int,
) -> None:
    """Each task is (first instruction, end, tasks to wait for). Thread 0 returns only when all is done."""
    mode = change_float_mode(-1, FLUSH_DENORMALS)
    while True:
        ticket = atomic_read(shared, TAKEN)
        if ticket >= steps * task_count:
            break
        step, task = ticket // task_count, ticket % task_count
        _wait_until_done(step * task_count + tasks[3 * task + 2], shared, me, locks, acquire)
        if not atomic_replace(shared, TAKEN, ticket, ticket + 1):
            continue
        for instruction in range(tasks[3 * task], tasks[3 * task + 1]):
            execute(instructions, instruction * INSTRUCTION_WORDS, step)
        following = (atomic_add(shared, DONE, 1) + 1) % task_count
        if tasks[3 * following + 2] == following:
            for other in range(threads):
                if atomic_read(shared, SLEEPING + other) and atomic_replace(shared, SLEEPING + other, 1, 0):
                    release_lock(release, locks[other])
    if me == 0:
        _wait_until_done(steps * task_count, shared, me, locks, acquire)
    change_float_mode(0, mode)


@Kernel
def run_alone(instructions: Longs, count: int) -> None:
    mode = change_float_mode(-1, FLUSH_DENORMALS)
    for instruction in range(count):
        execute(instructions, instruction * INSTRUCTION_WORDS, 0)
    change_float_mode(0, mode)
