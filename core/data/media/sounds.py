"""Decoding a sound file, and cutting a clip of a format's rate and length from it."""

import io
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.decoding import Unusable, read_bytes
from layerloom.core.data.media.formats import HIGHEST_RATE, SoundFormat

MOST_SAMPLES = 1 << 29

_NUMBERS_AT_A_TIME = 1 << 20
_PLACES_IN_A_CLIP = 100
_SLOW_TO_READ = 1 << 26
# libsndfile reads what there is of a file that is cut short, and says so only in its log.
_SHORTFALL = re.compile(r"^\s*(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
# A program that writes to a pipe can't know the length, and promises about 2 or 4 GB.
_UNKNOWN_LENGTH = 0x7FF00000
_UNKNOWN_FRAMES = 1 << 62  # libsndfile gives more than this where a file doesn't say
_PASSED_SHARE = 0.96
_TOO_LONG = f"it has more than {MOST_SAMPLES:,} samples, which is the limit"


@dataclass(frozen=True, eq=False)
class Sound:
    """`samples` is the mean of its `channels`, with full scale at 1."""

    samples: Array
    rate: int
    channels: int = 1
    cut_short: bool = False


def sound_bytes(path: str) -> bytes:
    """A large file's header is judged before the rest is read."""
    import soundfile

    with suppress(OSError, ValueError, soundfile.SoundFileError):
        if Path(path).stat().st_size > _SLOW_TO_READ:
            with Path(path).open("rb") as stream, soundfile.SoundFile(stream) as file:
                _check_header(file.samplerate, file.frames)
    return read_bytes(path)


def _check_header(rate: int, frames: int) -> None:
    if rate > HIGHEST_RATE:
        raise Unusable(f"its rate is {rate:,} Hz, and the limit is {HIGHEST_RATE:,}")
    if MOST_SAMPLES < frames < _UNKNOWN_FRAMES:
        raise Unusable(_TOO_LONG)


def sound_in(data: bytes) -> Sound:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(_with_length(data))) as file:
            _check_header(file.samplerate, file.frames)
            pieces: list[Array] = []
            count, step = 0, max(1, min(file.frames, _NUMBERS_AT_A_TIME // file.channels))
            while len(piece := file.read(step, "float32", always_2d=True)):
                with np.errstate(all="ignore"):
                    pieces.append(piece.mean(1))
                if (count := count + len(piece)) > MOST_SAMPLES:
                    raise Unusable(_TOO_LONG)
            rate, channels, shortfall = file.samplerate, file.channels, _SHORTFALL.search(file.extra_info)
    except soundfile.SoundFileError:
        if data[4:8] == b"ftyp":
            raise Unusable("it is an M4A or MP4 recording, which must first be saved as WAV") from None
        raise Unusable("it is damaged, or not a sound of a type that Layerloom reads") from None
    if not pieces:
        raise Unusable("it holds no sound")
    samples = np.concatenate(pieces)
    if not np.isfinite(samples).all():
        raise Unusable("some of its samples are NaN or infinite")
    cut_short = shortfall is not None and int(shortfall[2]) + 8 < int(shortfall[1]) < _UNKNOWN_LENGTH
    return Sound(samples, rate, channels, cut_short)


def clip_of(samples: Array, rate: int, format: SoundFormat) -> Array:
    """Takes samples, or samples × channels. A longer sound gives its loudest stretch; a shorter ends in silence."""
    mono = samples.mean(1) if samples.ndim == 2 else samples
    stretch = _loudest(mono, math.ceil(format.length * rate / format.rate))
    clip = resampled(stretch, rate, format.rate)[: format.length]
    return np.pad(clip, (0, format.length - len(clip))).astype(np.float32)


def resampled(samples: Array, rate: int, new_rate: int) -> Array:
    """Band-limited, by way of the spectrum: what the lower rate can't hold is removed, not folded back."""
    if rate == new_rate:
        return samples
    shared = math.gcd(rate, new_rate)
    # The silence at the end keeps the transform from wrapping the sound's end round to its start.
    margin = 256 * math.ceil(rate / new_rate)
    periods = _quick_size(math.ceil((len(samples) + margin) / (rate // shared)))
    size, new_size = periods * (rate // shared), periods * (new_rate // shared)
    spectrum = np.fft.rfft(samples.astype(np.float64), size)[: min(size, new_size) // 2 + 1]
    # A sharp edge would ring.
    fade = np.clip((1 - np.linspace(0, 1, len(spectrum))) / (1 - _PASSED_SHARE), 0, 1)
    result = np.fft.irfft(spectrum * np.sin(fade * np.pi / 2) ** 2, new_size) * (new_size / size)
    return np.asarray(result[: math.ceil(len(samples) * new_rate / rate)])


def _quick_size(least: int) -> int:
    """A number with only small factors."""
    unit = 1 << max(0, least.bit_length() - 3)
    return math.ceil(least / unit) * unit


def _loudest(samples: Array, length: int) -> Array:
    """The stretch with the most energy. Where several hold all of a short event, the one that has it in the middle."""
    if len(samples) <= length:
        return samples
    step = max(1, length // _PLACES_IN_A_CLIP)
    blocks = samples[: len(samples) // step * step].reshape(-1, step)
    at_a_time = max(1, _NUMBERS_AT_A_TIME // step)
    # The variance, since a cheap recorder's constant offset is no sound.
    energy = np.concatenate(
        [
            blocks[start : start + at_a_time].var(1, np.float64)
            if step > 1
            else blocks[start : start + at_a_time, 0] ** 2
            for start in range(0, len(blocks), at_a_time)
        ]
    )
    span = length // step
    totals = np.convolve(energy, 1 + 0.1 * np.hanning(span), "valid")
    start = min(int(totals.argmax()) * step, len(samples) - length)
    return samples[start : start + length]


def _with_length(data: bytes) -> bytes:
    """A recorder that lost its power leaves 0 as the length. With “unknown” there, the sound is read to the end."""
    place = data.find(b"data\0\0\0\0", 12, 1 << 16) if data.startswith(b"RIFF") else -1
    promised = int.from_bytes(data[4:8], "little")
    if place < 0 or promised > place or data.find(b"data", 12, place) >= 0:
        return data
    return data[: place + 4] + b"\xff" * 4 + data[place + 8 :]
