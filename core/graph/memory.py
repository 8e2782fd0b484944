"""How much memory a network takes."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from layerloom.core.errors import GraphError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.wording import size_in_words

# A weight, its gradient, two running means, a transposed copy, the tables that pack both, and a snapshot.
_COPIES_OF_WEIGHTS = 8
_COPIES_IN_RUNNING = 4  # a weight, the table that packs it, and the packed copy
_COPIES_AT_REST = 2  # a weight, and its bytes on their way to a file


def training_bytes(analysis: Analysis, batch_size: int, itemsize: int = 4) -> int:
    """An estimate, without the data: the weights with all that training keeps beside them, and a batch's values."""
    weights, values = analysis.numbers
    return itemsize * (_COPIES_OF_WEIGHTS * weights + batch_size * values)


def require_memory(analysis: Analysis, batch_size: int, itemsize: int = 4) -> None:
    """Refuses to train a network that can't fit in this computer, before anything is allocated."""
    batch_would_help = training_bytes(analysis, 1, itemsize) < installed_bytes()
    remedy = "a smaller batch" if batch_would_help else "smaller layers"
    _require(training_bytes(analysis, batch_size, itemsize), "Training this network", remedy)
    require_room_for_weights(analysis)


def require_room_for_weights(analysis: Analysis) -> None:
    """Layers that lead to no output count too, since they also get weights."""
    weights = sum(facts.stored for facts in analysis.facts.values())
    _require(4 * _COPIES_AT_REST * weights, "Holding this network's weights", "smaller layers")


def require_room_to_run(analysis: Analysis, results: int = 0) -> None:
    """`results` is how many numbers the caller will keep."""
    weights, values = analysis.numbers
    needed = 4 * (_COPIES_IN_RUNNING * weights + values)
    _require(needed, "Running this network", "smaller layers")
    _require(needed + 4 * results, "Running this network on these samples", "fewer at a time")


@cache
def installed_bytes() -> int:
    """Or less, if a job's scheduler, a container or ulimit gives this process less."""
    return min([psutil.virtual_memory().total, *_caps()])


def _caps() -> Iterator[int]:
    if sys.platform == "linux":
        if (address_space := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
            yield address_space
        with suppress(OSError):
            group = Path(Path("/proc/self/cgroup").read_text("utf-8", "replace").rpartition("::/")[2].strip())
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # “max” is no cap
                    yield int((Path("/sys/fs/cgroup") / level / "memory.max").read_bytes())


def _require(needed: int, what: str, remedy: str) -> None:
    if needed > installed_bytes():
        raise GraphError(
            f"{what} needs about {size_in_words(needed)} of memory, "
            f"and this computer has {size_in_words(installed_bytes())}. Use {remedy}."
        )
