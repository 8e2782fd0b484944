"""The words under a picture."""

import numpy as np

from layerloom.core.arrays import Array


def format_number(value: float) -> str:
    return (f"{value + 0.0:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value + 0.0:.3g}").replace("-", "−")


def counted(shown: int, total: int, noun: str) -> str:
    """Such as "6 filters", or "first 6 of 40 filters"."""
    things = f"{total:,} {noun}{'' if total == 1 else 's'}"
    return things if shown >= total else f"first {shown:,} of {things}"


def caption(description: str, values: Array) -> str:
    """The description as a sentence, led by whatever is odd about the values, since that must never be cut off."""
    return f"{_oddity(values)} {description[:1].upper()}{description[1:]}.".strip()


def _oddity(values: Array) -> str:
    bad = values.size - int(np.count_nonzero(np.isfinite(values)))
    if bad == values.size:
        return "Every value is NaN or infinite (magenta)."
    if bad:
        return f"{bad:,} of {values.size:,} values {'is' if bad == 1 else 'are'} NaN or infinite (magenta)."
    if values.size > 1 and values.min() == values.max():
        return f"Every value is {format_number(float(values.flat[0]))}."
    return ""
