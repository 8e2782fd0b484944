"""One node of the model, with the values that it is given."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.refusals import UnsupportedError, require, require_fit
from layerloom.core.formats.onnx_in.steps import Tap


class Places(NamedTuple):
    """A max pool's indices, which only a max unpooling can take."""

    tap: Tap


Known: TypeAlias = Array | Flow | Places
Handler: TypeAlias = Callable[["Call"], Known | Sequence[Known]]

_MOST_NODES_REPEATED = 500_000


class Allowance:
    """A few bytes of a file can ask for any amount of memory or time, so whatever they ask for is counted first.

    It has `numbers` for the constants that are computed, and `weights` for those that layers keep.
    """

    def __init__(self, numbers: int, weights: int = 0) -> None:
        self._left, self._weights_left, self._nodes_left = numbers, weights, _MOST_NODES_REPEATED

    def keep(self, weights: int) -> None:
        """Each layer has its own copy of an array that many nodes share."""
        require(weights <= self._weights_left, "The layers would have far more weights than the file's size explains.")
        self._weights_left -= weights

    def repeat(self, nodes: int) -> None:
        require(nodes <= self._nodes_left, f"Its loops would run over {_MOST_NODES_REPEATED:,} nodes in all.")
        self._nodes_left -= nodes

    def take(self, shape: Sequence[int]) -> None:
        require_fit(min(shape, default=0) >= 0)
        size = math.prod(map(int, shape))
        require(size <= self._left, f"It would make {size:,} more constants, far more than the file's size explains.")
        self._left -= size


@dataclass(frozen=True, eq=False)
class Call:
    """`args` has None for each optional input that is left out. `wanted` says which outputs anything reads."""

    operator: str
    attributes: Mapping[str, Any]
    args: Sequence[Known | None]
    wanted: Sequence[bool]
    opset: int
    allowance: Allowance

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.attributes.get(attribute, default)

    def given(self, index: int) -> Known | None:
        return self.args[index] if index < len(self.args) else None

    def flow(self, index: int = 0) -> Flow:
        value = self.args[index]
        if not isinstance(value, Flow):
            raise UnsupportedError(f"Its input {index + 1} is a constant, where a layer takes the data.")
        return value

    def constant(self, index: int, role: str = "weights") -> Array:
        value = self.args[index]
        if not isinstance(value, np.ndarray):
            raise UnsupportedError(f"It takes its {role} from the data, and a layer needs that fixed.")
        return value

    def optional(self, index: int, role: str) -> Array | None:
        return None if self.given(index) is None else self.constant(index, role)

    def integers(self, name: str, index: int) -> list[int] | None:
        """What older opsets have as an attribute, and newer ones as an input."""
        found = self.get(name) if name in self.attributes else self.optional(index, name)
        require_fit(found is None or np.size(found) <= 1 << 16)
        return None if found is None else [int(each) for each in np.ravel(found)]

    def number(self, name: str, index: int, default: float) -> float:
        found = self.get(name) if name in self.attributes else self.optional(index, name)
        return default if found is None else tidy_number(np.asarray(found).item())

    def setting(self, name: str, default: float) -> float:
        return tidy_number(self.get(name, default))

    def shape(self, index: int = 0) -> tuple[int, ...]:
        value = self.args[index]
        assert isinstance(value, Flow | np.ndarray)
        return value.shape


def tidy_number(number: float) -> float:
    """The shortest number that is the same in float32: 0.01, and not 0.009999999776."""
    return float(str(np.float32(number)))
