"""Chooses between the card and Numba's simulator."""

import os
from collections.abc import Callable

from layerloom.core.engine.cuda.device import Device
from layerloom.core.engine.cuda.kernel import every_variant
from layerloom.core.engine.devices import DeviceError
from layerloom.core.extras import lack_of


def is_simulated() -> bool:
    return os.environ.get("NUMBA_ENABLE_CUDASIM", "0") not in ("", "0")


def device_name() -> str:
    """Raises `DeviceError` with the reason if there is none. It takes none of the card's memory."""
    if lack := lack_of("cuda"):
        raise DeviceError(f"The graphics card can't be used. {lack}")
    if is_simulated():
        return "Numba's CUDA simulator"
    from layerloom.core.engine.cuda.driver import find_card

    return find_card().name


def compile_kernels(precision: str, go_on: Callable[[float], bool] = lambda _: True) -> bool:
    """All of them, so that no run stalls later, at a validation or at a batch of another size."""
    device_name()
    if is_simulated():
        return True
    from layerloom.core.engine.cuda.binaries import compile_missing
    from layerloom.core.engine.cuda.driver import find_card

    variants = [each for each in every_variant() if each.dtype.name == precision]
    return compile_missing(variants, find_card().capability, go_on)


def open_device() -> Device:
    device_name()
    if is_simulated():
        from numba.core.config import reload_config

        reload_config()  # Numba may have read the environment before the variable was set
        from layerloom.core.engine.cuda.simulator import Simulator

        return Simulator()
    from layerloom.core.engine.cuda.card import Card

    return Card()
