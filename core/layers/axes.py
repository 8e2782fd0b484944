"""Naming an axis of a sample."""

from typing import Annotated, TypeAlias

from layerloom.core.program.builder import MismatchError
from layerloom.core.program.values import Value
from layerloom.core.settings import MOST_AXES, Setting

Axis: TypeAlias = Annotated[
    int,
    Setting(
        "Which axis of a sample to work along: 0 is the first (an image's channels), and -1 the last.",
        minimum=-MOST_AXES,
        maximum=MOST_AXES - 1,
        tip="Use 0 for pictures and rows, and -1 for the features of a sequence.",
    ),
]


def axis_of(x: Value, axis: int) -> int:
    count = len(x.shape)
    if not -count <= axis < count:
        needed = axis + 1 if axis >= 0 else -axis
        raise MismatchError(
            f"at least {needed} axes to work along axis {axis}", f"Choose an axis from 0 to {count - 1}."
        )
    return axis % count


def require_sequence(x: Value) -> None:
    if len(x.shape) != 2:
        raise MismatchError(
            "steps×features, such as 50×3",
            "Put a Reshape before it. To read channels×length as steps, put a Permute before it.",
        )
