"""The order in which a person would list names."""

import re


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts “2” before “10”, and “b” before “C”."""
    pieces = re.split(r"(\d{1,100})", name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name
