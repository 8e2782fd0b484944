"""The words under a picture."""

import math

import numpy as np

from layerloom.core.arrays import Array


def format_number(value: float) -> str:
    return (f"{value + 0.0:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value + 0.0:.3g}").replace("-", "−")


def exact_number(value: float) -> str:
    """For reading one value off a picture."""
    return f"{value + 0.0:.5g}".replace("-", "−")


def caption(description: str, values: Array) -> str:
    """The description as a sentence, led by whatever is odd about the values, since that must never be cut off."""
    return f"{_oddity(values)} {description[:1].upper()}{description[1:]}.".strip()


def _oddity(values: Array) -> str:
    low, high = float(values.min()), float(values.max())
    if math.isfinite(low) and math.isfinite(high):
        return f"All are equal ({format_number(low)})." if values.size > 1 and low == high else ""
    bad = values.size - int(np.count_nonzero(np.isfinite(values)))
    if bad == values.size:
        return "Every value is NaN or infinite (magenta)."
    return f"{bad:,} of {values.size:,} values {'is' if bad == 1 else 'are'} NaN or infinite (magenta)."
