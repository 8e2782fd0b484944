"""How each sample fared."""

from dataclasses import dataclass

from layerloom.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The first axis is the objective and the last the sample. A hit is 1 where the highest score is the true class."""

    losses: Array
    hits: Array
