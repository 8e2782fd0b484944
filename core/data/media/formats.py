"""What pictures and sounds are turned into for a network. A project keeps these, so that predicting does the same."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from layerloom.core.arrays import Shape
from layerloom.core.errors import SettingError

Depth: TypeAlias = Literal["uint8", "uint16", "float32"]
Fit: TypeAlias = Literal["stretch", "crop", "pad"]

MOST_CHANNELS = 1024
LONGEST_WORKING_SIDE = 8192
MOST_WORKING_NUMBERS = 1 << 28
BRIGHTEST_FLOAT = 1e38
HIGHEST_RATE = 1_000_000
LONGEST_CLIP = 1 << 25

DEPTH_NAMES: dict[Depth, str] = {"uint8": "8-bit", "uint16": "16-bit", "float32": "floating-point"}
FULL_SCALE: dict[Depth, float] = {"uint8": 255.0, "uint16": 65535.0, "float32": 1.0}


@dataclass(frozen=True)
class PictureFormat:
    """One channel is grey and three are RGB, unless `planes` says that each is a measurement of its own.

    A picture of another size is resized with a triangle filter, antialiased. If its proportions differ too, `fit`
    stretches it, crops its middle or pads it with zeros. A picture of another depth is scaled so that its full scale
    becomes `white`, which is 4095 for a 12-bit camera's files, say. None is the full scale of `depth`.
    """

    channels: int
    height: int
    width: int
    depth: Depth = "uint8"
    planes: bool = False
    fit: Fit = "stretch"
    white: float | None = None

    def __post_init__(self) -> None:
        _check_whole("A picture's number of channels", self.channels, 1, MOST_CHANNELS)
        _check_whole("The working height", self.height, 1, LONGEST_WORKING_SIDE)
        _check_whole("The working width", self.width, 1, LONGEST_WORKING_SIDE)
        _check_whole("Channels × height × width", math.prod(self.shape), 1, MOST_WORKING_NUMBERS)
        for name, value, allowed in (("depth", self.depth, get_args(Depth)), ("fit", self.fit, get_args(Fit))):
            if value not in allowed:
                raise SettingError(f"A picture's {name} must be one of {', '.join(allowed)}, not “{value}”.")
        if not self.planes and self.channels not in (1, 3):
            raise SettingError(f"A grey or colour picture has 1 or 3 channels, not {self.channels}.")
        brightest = BRIGHTEST_FLOAT if self.depth == "float32" else FULL_SCALE[self.depth]
        if self.white is not None and not 0 < self.white <= brightest:
            raise SettingError(f"White must be above 0 and at most {brightest:g}, not {self.white}.")

    @property
    def shape(self) -> Shape:
        return self.channels, self.height, self.width

    @property
    def full_scale(self) -> float:
        return self.white or FULL_SCALE[self.depth]

    def describe(self) -> str:
        return f"{self.height}×{self.width}, {DEPTH_NAMES[self.depth]} {colour_name(self.channels, self.planes)}"


@dataclass(frozen=True)
class SoundFormat:
    """A clip is `length` mono samples from −1 to 1, at `rate` a second. The network sees its log-mel spectrogram.

    Frame t is the `window` samples from t · `hop`, times a periodic Hann window, with zeros after it up to `fft`.
    Its power spectrum is summed by `bands` triangles of height 1, evenly spaced on the HTK mel scale from `low` to
    `high` hertz. The result is ln(sum + `floor`).
    """

    rate: int = 16000
    length: int = 16000
    window: int = 400
    hop: int = 160
    fft: int = 512
    bands: int = 40
    low: float = 20.0
    high: float = 8000.0
    floor: float = 1e-6

    def __post_init__(self) -> None:
        _check_whole("The sample rate", self.rate, 1, HIGHEST_RATE)
        _check_whole("A clip's number of samples", self.length, 2, LONGEST_CLIP)
        _check_whole("The Fourier transform's size", self.fft, 2, 1 << 17)
        _check_whole("The window", self.window, 2, min(self.length, self.fft))
        _check_whole("The hop", self.hop, 1, self.length)
        _check_whole("The number of mel bands", self.bands, 1, 512)
        _check_whole("The number of frames", self.frames, 1, min(LONGEST_WORKING_SIDE, (1 << 27) // self.fft))
        if not 0 <= self.low < self.high <= self.rate / 2:
            raise SettingError(
                f"The mel bands must lie between 0 and {self.rate / 2:g} Hz, not from {self.low:g} to {self.high:g}."
            )
        if not 0 < self.floor < math.inf:
            raise SettingError(f"The spectrogram's floor must be above 0, not {self.floor}.")

    @property
    def frames(self) -> int:
        return 1 + (self.length - self.window) // self.hop

    @property
    def shape(self) -> Shape:
        """Like a grey picture's, with the lowest band first and time running across."""
        return 1, self.bands, self.frames

    @property
    def seconds(self) -> float:
        return self.length / self.rate

    def describe(self) -> str:
        return f"{self.seconds:.3g} s at {self.rate:,} Hz, as {self.bands} mel bands × {self.frames} frames"


MediaFormat: TypeAlias = PictureFormat | SoundFormat


def colour_name(channels: int, planes: bool) -> str:
    return f"with {channels} channels" if planes else "grey" if channels == 1 else "colour"


def _check_whole(what: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= most:
        raise SettingError(f"{what} must be a whole number from {least} to {most:,}, not {value}.")
