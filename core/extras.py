"""The parts that a plain install leaves out."""

from importlib.util import find_spec
from typing import Literal, TypeAlias

from layerloom.core.errors import LayerloomError

Extra: TypeAlias = Literal["cluster", "cuda", "verify"]

_PACKAGES = {
    "cluster": ("distributed", "Dask"),
    "cuda": ("numba_cuda", "numba-cuda"),
    "verify": ("onnxruntime", "onnxruntime"),
}


def lack_of(extra: Extra) -> str | None:
    """If the extra is not installed, sentences that say how to get it. Nothing is imported."""
    module, title = _PACKAGES[extra]
    if find_spec(module):
        return None
    return f'{title} is not installed. In Layerloom\'s folder, run: pip install ".[{extra}]"'


def require_extra(extra: Extra) -> None:
    if lack := lack_of(extra):
        raise LayerloomError(lack)
