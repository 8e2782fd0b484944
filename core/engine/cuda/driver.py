"""Calls to NVIDIA's driver, and finding the card."""

import os
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from cuda.bindings import driver

from layerloom.core.engine.devices import DeviceError, DeviceFullError

_TOOLKIT = int(version("cuda-bindings").partition(".")[0])
_LEAST_CAPABILITY = (7, 5) if _TOOLKIT > 12 else (5, 0)
# Where both toolkits are installed, the newer one is loaded.
_WAY_BACK = (_TOOLKIT > 12) * '. For CUDA 12, run this in a new environment: pip install . "numba-cuda[cu12]"'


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
        # Most failures spoil the process's context for good.
        raise DeviceError(
            f"The graphics card failed ({status.name} in {function.__name__}). "
            "Layerloom may have to be started again before it can use the card."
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
        raise _unusable(f"The NVIDIA driver doesn't start, and says {status.name}")
    if (offered := call(driver.cuDriverGetVersion) // 1000) < _TOOLKIT:
        raise _unusable(f"The NVIDIA driver is for CUDA {offered}, and must be updated to {_TOOLKIT}{_WAY_BACK}")
    turn = os.environ.get("LAYERLOOM_CARD", "")
    handle = call(driver.cuDeviceGet, int(turn) % call(driver.cuDeviceGetCount) if turn.isdecimal() else 0)
    facts = driver.CUdevice_attribute
    name = call(driver.cuDeviceGetName, 256, handle).partition(b"\0")[0].decode(errors="replace")
    major = call(driver.cuDeviceGetAttribute, facts.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle)
    minor = call(driver.cuDeviceGetAttribute, facts.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle)
    if (major, minor) < _LEAST_CAPABILITY:
        raise _unusable(f"The {name} is too old for CUDA {_TOOLKIT}{_WAY_BACK}")
    return FoundCard(handle, name, (major, minor))


def _unusable(cause: str) -> DeviceError:
    return DeviceError(f"The graphics card can't be used. {cause}" + "." * cause[-1].isalnum())
