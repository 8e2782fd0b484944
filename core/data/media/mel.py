"""Log-mel spectrograms, exactly as `SoundFormat` describes them."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from layerloom.core.arrays import Array
from layerloom.core.data.errors import DataError
from layerloom.core.data.media.formats import SoundFormat


def log_mel(samples: Array, format: SoundFormat) -> Array:
    """Turns each clip of `format.length` samples, along the last axis, into 1×bands×frames."""
    if samples.shape[-1:] != (format.length,):
        raise DataError(f"A clip must have {format.length:,} samples, but the array's shape is {samples.shape}.")
    window, filters = hann_window(format.window), mel_filters(format)
    clips = samples.reshape(-1, format.length)
    result = np.empty((len(clips), *format.shape), np.float32)
    for clip, spectrogram in zip(clips, result, strict=True):
        spectrum = np.fft.rfft(sliding_window_view(clip, format.window)[:: format.hop] * window, format.fft)
        # Not BLAS, whose own threads would fight those that decode, and whose sums depend on their number.
        power = np.einsum("bf,tf->bt", filters, spectrum.real**2 + spectrum.imag**2)
        spectrogram[0] = np.log(power + format.floor)
    return result.reshape(*samples.shape[:-1], *format.shape)


def hann_window(size: int) -> Array:
    return np.asarray(0.5 - 0.5 * np.cos(2 * np.pi * np.arange(size) / size))


def band_edges(format: SoundFormat) -> Array:
    """In hertz. Band b rises from edge b to edge b + 1, and falls to edge b + 2."""
    low, high = np.log1p(np.array([format.low, format.high]) / 700)
    return np.asarray(700 * np.expm1(np.linspace(low, high, format.bands + 2)))


@lru_cache(maxsize=4)
def mel_filters(format: SoundFormat) -> Array:
    """Bands × frequencies of the Fourier transform."""
    edges, frequencies = band_edges(format)[:, None], np.fft.rfftfreq(format.fft, 1 / format.rate)
    rising = (frequencies - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - frequencies) / (edges[2:] - edges[1:-1])
    filters: Array = np.maximum(0, np.minimum(rising, falling))
    filters.flags.writeable = False
    return filters
