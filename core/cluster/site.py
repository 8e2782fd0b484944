"""Where a run happens. No project or checkpoint holds this, so a run may stop in one place and go on in another."""

import re
from dataclasses import dataclass
from typing import get_args

from layerloom.core.engine.devices import DeviceName, require_device
from layerloom.core.errors import SettingError
from layerloom.core.wording import counted

__all__ = ["HERE", "MOST_LOCAL_STEPS", "MOST_WORKERS", "TRUST_WARNING", "DeviceName", "Site", "checked_address"]

MOST_WORKERS = 256
MOST_LOCAL_STEPS = 10_000
TRUST_WARNING = "A Dask scheduler runs any code that it is sent. Use one only on a trusted network, or behind TLS."

_USUAL_PORT = 8786
_ADDRESS = re.compile(r"(?:(tcp|tls|ws|wss)://)?(\[[0-9a-f:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?/?", re.IGNORECASE)


@dataclass(frozen=True)
class Site:
    """In this process, or on so many `workers` started on this computer, or on the Dask scheduler at `cluster`.

    `device` is what does the arithmetic there. Workers merge after each step, or take `merge_every` steps alone first.
    """

    device: DeviceName = "cpu"
    workers: int = 0
    cluster: str = ""
    merge_every: int = 1

    def __post_init__(self) -> None:
        if self.device not in get_args(DeviceName):
            raise SettingError(f"The device must be cpu or cuda, not {self.device!r}.")
        for name, least, most in (("workers", 0, MOST_WORKERS), ("merge_every", 1, MOST_LOCAL_STEPS)):
            if type(number := getattr(self, name)) is not int or not least <= number <= most:
                raise SettingError(f"“{name}” must be a whole number from {least} to {most:,}, not {number!r}.")
        if self.cluster != "":
            object.__setattr__(self, "cluster", checked_address(self.cluster))
        if self.workers and self.cluster:
            raise SettingError("Give either a number of workers to start, or a cluster to join, but not both.")
        if self.is_local and self.merge_every > 1:
            raise SettingError("There is nothing to merge without workers or a cluster.")

    @property
    def is_local(self) -> bool:
        return not (self.workers or self.cluster)

    @property
    def title(self) -> str:
        if self.cluster:
            return f"the cluster at {self.cluster}"
        if self.workers:
            return f"{counted(self.workers, 'worker')} on this computer"
        return "the graphics card" if self.device == "cuda" else "this computer's processor"

    def require_precision(self, precision: str) -> None:
        if precision != "float32" and not self.is_local:
            raise SettingError("Workers exchange float32 numbers. Set the precision to float32, or train without them.")

    def require_device(self) -> None:
        """Raises `LayerloomError` with the reason if this computer must have the device, and can't use it."""
        if not self.cluster:
            require_device(self.device)


HERE = Site()


def checked_address(text: str) -> str:
    """A scheduler's address, with its port. Without a scheme, Dask's settings choose between tcp and tls."""
    match = _ADDRESS.fullmatch(text.strip()) if isinstance(text, str) else None
    if not match or not 0 < (port := int(match[3] or _USUAL_PORT)) < 65_536:
        raise SettingError(f"“{text}” is not a scheduler's address, such as tcp://lab-server:8786.")
    return f"{match[1].lower() + '://' if match[1] else ''}{match[2]}:{port}"
