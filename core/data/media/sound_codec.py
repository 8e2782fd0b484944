"""Many sounds: the format that suits them, and what must be said about bringing them to it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.media.decoding import Decoded, Facts, Remark, commonest, digest_of
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.mel import log_mel
from layerloom.core.data.media.sounds import Sound, clip_of, sound_bytes, sound_in
from layerloom.core.errors import SettingError

LONGEST_SECONDS = 30

_FACTS = np.dtype([(name, "<i4") for name in ("rate", "channels", "length", "cut_short")] + [("peak", "<f4")])
_MOST_SAMPLES = 1 << 23
_FEWEST_FRAMES, _MOST_FRAMES = 16, 256
_SHORTEST_HOP = 80
_FARTHEST_RATE = 10_000  # resampling takes memory in proportion, however short the sound is
# Decoders and mixers overshoot a little. Far more means whole numbers that were saved as floating-point.
_FAR_TOO_LOUD = 16


@dataclass(frozen=True)
class SoundCodec:
    """`seconds` is the clips' length that the user asked for, if a format is to be chosen."""

    seconds: float | None = None

    noun = "sound"
    facts = _FACTS

    def read(self, path: str) -> bytes:
        return sound_bytes(path)

    def survey(self, data: bytes) -> Facts:
        return _facts_of(sound_in(data))

    def decode(self, data: bytes, format: SoundFormat) -> Decoded:
        sound = sound_in(data)
        facts, digest = _facts_of(sound), digest_of(sound.samples, sound.rate)
        if max(sound.rate, format.rate) > _FARTHEST_RATE * min(sound.rate, format.rate):
            misfit = f"its rate, {sound.rate:,} Hz, is over {_FARTHEST_RATE:,} times above or below {format.rate:,} Hz"
            return Decoded(facts, digest, None, misfit)
        return Decoded(facts, digest, log_mel(clip_of(sound.samples, sound.rate, format), format))

    def choose(self, facts: Array) -> SoundFormat:
        """The rate that nine in ten sounds reach, so that the recorder can't be told by what is missing above."""
        rate = int(np.quantile(facts["rate"], 0.1, method="lower"))
        usual = float(np.quantile(facts["length"] / facts["rate"], 0.95, method="lower"))
        tenths = max(1, math.ceil(round(10 * usual, 3)))
        return format_for(rate, self.seconds or min(tenths / 10, LONGEST_SECONDS))

    def remarks(self, facts: Array, format: SoundFormat) -> Iterator[Remark]:
        yield Remark(facts["cut_short"] != 0, "The file is cut short. What there is of the sound is used.")
        yield Remark(facts["peak"] == 0, "Nothing but silence.")
        yield Remark(facts["peak"] > _FAR_TOO_LOUD, "The samples go far beyond −1 to 1, and are used as they are.")
        yield Remark(
            facts["length"] / facts["rate"] > 1.05 * format.seconds,
            f"Longer than the network's {format.seconds:.3g} s, so only the loudest stretch of that length is used.",
        )
        yield Remark(
            facts["rate"] < 1.8 * format.high,
            f"Recorded at less than {format.rate:,} Hz, so the highest bands of the spectrogram are empty.",
        )

    def kinds(self, facts: Array) -> list[tuple[str, int]]:
        names = {1: "mono", 2: "stereo"}
        return [
            (f"{rate:,} Hz, {names.get(channels, f'{channels} channels')}", count)
            for (rate, channels), count in commonest([facts["rate"], facts["channels"]])
        ]

    def bytes_to_decode(self, facts: Array) -> int:
        return int(((4.0 * facts["channels"] + 8) * facts["length"]).max(initial=0))


def format_for(rate: int, seconds: float) -> SoundFormat:
    """Windows of 25 ms every 10 ms, as is usual for speech; longer ones for long clips and for very low rates."""
    if not 0 < seconds < math.inf:
        raise SettingError(f"A clip's length must be a number of seconds above 0, not {seconds}.")
    length = min(round(seconds * rate), _MOST_SAMPLES)
    hop = max(round(rate / 100), _SHORTEST_HOP, math.ceil(length / _MOST_FRAMES))
    window = round(2.5 * hop)
    length = max(length, window + (_FEWEST_FRAMES - 1) * hop)
    fft = 1 << (window - 1).bit_length()
    return SoundFormat(rate, length, window, hop, fft, 40 if rate <= 24000 else 64, min(20.0, rate / 400), rate / 2)


def _facts_of(sound: Sound) -> Facts:
    peak = max(float(sound.samples.max()), -float(sound.samples.min()))
    return sound.rate, sound.channels, len(sound.samples), sound.cut_short, peak
