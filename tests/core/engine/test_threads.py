import threading
import tracemalloc

import numba
import numpy as np
import pytest

from layerloom.core import BatchNorm, Conv2d, Dense, Dropout, Input, MaxPool2d, Output, ReLU, chain
from layerloom.core.engine.cores import count_cores
from layerloom.core.engine.cpu.compiler import all_kernels
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Reals
from layerloom.core.program.optimiser import Optimiser
from support.rig import Rig, assert_close


@pytest.fixture(scope="module")
def rig():
    layers = (
        Conv2d(16, 3, padding=1),
        BatchNorm(),
        ReLU(),
        Conv2d(16, 3),
        MaxPool2d(),
        Dropout(0.2),
        Dense(90),
        Dense(4),
    )
    return Rig(chain(Input((2, 12, 12)), *layers, Output()), samples=50)


def trained(rig, threads, shards, dtype=np.float32):
    with rig.open(dtype, threads) as engine:
        learner = rig.learner(engine, shards, Optimiser("momentum", clip=1.0))
        for first in range(0, 12, 3):
            learner.train(np.tile(rig.rows, (3, 1)), first, np.full(3, 0.01))
        return engine.weights()


@pytest.mark.parametrize("threads", [3, 8, 16])
def test_many_threads_train_as_one_does(rig, threads):
    np.testing.assert_equal(trained(rig, threads, threads), trained(rig, 1, threads))
    alone, shared = trained(rig, 1, 1, np.float64), trained(rig, threads, threads, np.float64)
    for weight in rig.program.weights:
        assert_close(shared[weight.layer][weight.name], alone[weight.layer][weight.name], 1e-9)


def test_closing_an_engine_ends_its_threads(rig):
    before = set(threading.enumerate())
    trained(rig, 4, 4)
    assert set(threading.enumerate()) <= before


def test_more_steps_and_larger_layers_allocate_nothing_more():
    def peak(units, steps):
        rig = Rig(chain(Input((50,)), Dense(units), ReLU(), Dense(4), Output()), samples=2)
        with rig.open() as engine:
            learner, rows, rates = rig.learner(engine), np.tile(rig.rows, (steps, 1)), np.full(steps, 0.01)
            learner.train(rows, 0, rates)
            tracemalloc.start()
            learner.train(rows, steps, rates)
            traced = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return traced

    # A call has some bookkeeping of its own. One row of the large layer would take 80,000 bytes.
    assert peak(20_000, 10) < peak(2, 1) + 4000


def test_kernels_have_names_of_their_own_and_cannot_allocate():
    assert len({kernel.name for kernel in all_kernels()}) == len(all_kernels())

    @Kernel
    def allocates(x: Reals) -> None:
        x[0] = np.ones(3).sum()

    with pytest.raises(numba.TypingError, match="function empty"):
        allocates.address(np.dtype(np.float32))


@pytest.mark.parametrize(
    ("allowed", "quota", "cores"),
    [
        (range(8), "max 100000", 4),
        ([0, 4], "max 100000", 1),
        ([0, 1, 4], "max 100000", 2),
        (range(8), "250000 100000", 3),
    ],
)
def test_the_default_is_the_physical_cores_that_the_process_may_use(tmp_path, allowed, quota, cores):
    for cpu in range(8):
        folder = tmp_path / f"devices/system/cpu/cpu{cpu}/topology"
        folder.mkdir(parents=True)
        (folder / "thread_siblings_list").write_text(f"{cpu % 4},{cpu % 4 + 4}\n")
    (tmp_path / "fs/cgroup").mkdir(parents=True)
    (tmp_path / "fs/cgroup/cpu.max").write_text(quota)
    assert count_cores(allowed, tmp_path) == cores
