"""Chooses between the card and Numba's simulator."""

import os

from layerloom.core.engine.cuda.device import Device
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


def open_device() -> Device:
    device_name()
    if is_simulated():
        from layerloom.core.engine.cuda.simulator import Simulator

        return Simulator()
    from layerloom.core.engine.cuda.card import Card

    return Card()
