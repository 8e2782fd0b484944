"""What a network can be trained on. Nothing of CUDA is imported until the card is asked about."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from layerloom.core.errors import LayerloomError

DeviceName: TypeAlias = Literal["cpu", "cuda"]

CUDA_NOTE = "This back end has run only in the simulator, and never on a real card."


class DeviceError(LayerloomError):
    """The graphics card can't be used, or has failed."""


class DeviceFullError(DeviceError):
    """The card is sound, and has too little memory."""


@dataclass(frozen=True)
class DeviceOffer:
    """`reason` says why it can't be used, if it can't."""

    name: DeviceName
    title: str
    note: str = ""
    reason: str | None = None


def devices() -> tuple[DeviceOffer, ...]:
    """It starts the card's driver, which may take a second."""
    try:
        card = DeviceOffer("cuda", _card_name(), CUDA_NOTE)
    except DeviceError as error:
        card = DeviceOffer("cuda", "NVIDIA graphics card", CUDA_NOTE, str(error))
    return DeviceOffer("cpu", "Processor"), card


def require_device(name: DeviceName) -> None:
    if name == "cuda":
        _card_name()


def compile_for(name: DeviceName, precision: str, go_on: Callable[[float], bool]) -> bool:
    """Compiles the kernels that a card lacks, as opening an engine would in silence. Whether they are all there.

    `go_on` hears often of the share that is done, and ends it by saying no. It hears nothing if there is nothing to do.
    """
    if name != "cuda":
        return True
    from layerloom.core.engine.cuda.opening import compile_kernels

    return compile_kernels(precision, go_on)


def _card_name() -> str:
    from layerloom.core.engine.cuda.opening import device_name

    return device_name()
