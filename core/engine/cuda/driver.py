"""Calls to NVIDIA's driver, and finding the card."""

import os
from dataclasses import dataclass
from typing import Any

from cuda.bindings import driver

from layerloom.core.engine.cuda.device import DeviceFullError
from layerloom.core.engine.devices import DeviceError

_LEAST_DRIVER, _LEAST_CAPABILITY = 12000, (5, 0)


@dataclass(frozen=True)
class FoundCard:
    handle: Any
    name: str
    capability: tuple[int, int]


def call(function: Any, *arguments: object) -> Any:
    """The function's one result, or several, without its status."""
    status, *results = function(*arguments)
    if status == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise DeviceFullError("The graphics card's memory is full.")
    if status != driver.CUresult.CUDA_SUCCESS:
        raise DeviceError(
            f"The graphics card failed ({status.name} in {function.__name__}). A run resumes on the processor."
        )
    return results[0] if len(results) == 1 else results


def find_card() -> FoundCard:
    """The first that `CUDA_VISIBLE_DEVICES` allows. Local workers take turns at them, by `LAYERLOOM_CARD`."""
    try:
        (status,) = driver.cuInit(0)
    except RuntimeError:
        raise _unusable("No NVIDIA driver is installed") from None
    if status == driver.CUresult.CUDA_ERROR_NO_DEVICE:
        raise _unusable("The NVIDIA driver finds no card")
    if status != driver.CUresult.CUDA_SUCCESS:
        raise _unusable(f"The NVIDIA driver doesn't start ({status.name})")
    if (version := call(driver.cuDriverGetVersion)) < _LEAST_DRIVER:
        raise _unusable(f"The NVIDIA driver is for CUDA {version // 1000}, and must be updated to 12 or later")
    turn = os.environ.get("LAYERLOOM_CARD", "")
    handle = call(driver.cuDeviceGet, int(turn) % call(driver.cuDeviceGetCount) if turn.isdecimal() else 0)
    facts = driver.CUdevice_attribute
    name = call(driver.cuDeviceGetName, 256, handle).partition(b"\0")[0].decode(errors="replace")
    major = call(driver.cuDeviceGetAttribute, facts.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle)
    minor = call(driver.cuDeviceGetAttribute, facts.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle)
    if (major, minor) < _LEAST_CAPABILITY:
        raise _unusable(f"The {name} has compute capability {major}.{minor}, and 5.0 or later is needed")
    return FoundCard(handle, name, (major, minor))


def _unusable(cause: str) -> DeviceError:
    return DeviceError(f"The graphics card can't be used. {cause}.")
