"""The log-mel step's tables, and its NumPy twin."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from layerloom.core.arrays import Array
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.mel import hann_window, mel_filters
from layerloom.core.formats.c_out.calls import Call, Place, Record, Table


def log_mel_call(layers: tuple[str, ...], x: Place, sound: SoundFormat) -> Call:
    bands, filters = _sparse_filters(sound)
    cosines = _cosines(sound.fft)
    sizes = {"frames": sound.frames, "length": sound.window, "hop": sound.hop, "fft": sound.fft, "bands": sound.bands}
    arguments = (
        Record("framing", "struct framing", sizes),
        Table("hann", "float", sound.window, lambda: hann_window(sound.window)),
        "fast_fourier" if _is_fast(sound.fft) else "plain_fourier",
        Table("cosine", "float", len(cosines), lambda: cosines),
        Table("bands", "struct band", len(bands), lambda: bands),
        Table("filters", "float", len(filters), lambda: filters),
        float(sound.floor),
    )
    writes = Place.new(sound.bands * sound.frames), Place.new(sound.fft + sound.fft // 2 + 1)
    return Call(layers, "log_mel", (x,), writes, arguments, note="from PCM samples to a log-mel spectrogram")


def log_mel_twin(clips: Array, sound: SoundFormat) -> Array:
    """It rounds as the C does, step for step, since the least difference can tip a value onto another int8."""
    frames = np.zeros((len(clips), sound.frames, sound.fft), np.float32)
    windows = sliding_window_view(clips, sound.window, -1)[:, :: sound.hop]
    frames[..., : sound.window] = windows * hann_window(sound.window).astype(np.float32)
    power = (_fast_power if _is_fast(sound.fft) else _plain_power)(frames, _cosines(sound.fft))
    bands, filters = _sparse_filters(sound)
    sums, weights = np.zeros((len(clips), sound.bands, sound.frames), np.float32), iter(filters)
    for band, (first, count) in enumerate(bands):
        for frequency in range(first, first + count):
            sums[:, band] += power[..., frequency] * next(weights)
    return np.asarray(np.log(sums + np.float32(sound.floor), dtype=np.float64), np.float32)


def _is_fast(size: int) -> bool:
    return size >= 4 and size.bit_count() == 1


@lru_cache(4)
def _cosines(size: int) -> Array:
    angles = 2 * np.pi * np.arange(size) / size
    table = np.cos(angles[: size // 2 + 1]) if _is_fast(size) else np.concatenate([np.cos(angles), np.sin(angles)])
    return np.asarray(np.round(table, 15) + 0.0, np.float32)


@lru_cache(4)
def _sparse_filters(sound: SoundFormat) -> tuple[list[tuple[int, int]], Array]:
    """Each band's first frequency and their count, and all the bands' weights end to end."""
    bands, weights = [], []
    for row in mel_filters(sound):
        covered = np.flatnonzero(row) if row.any() else np.zeros(1, int)
        bands.append((int(covered[0]), len(covered)))
        weights.append(row[covered])
    return bands, np.concatenate(weights).astype(np.float32)


def _fast_power(frames: Array, cosine: Array) -> Array:
    half, quarter = frames.shape[-1] // 2, frames.shape[-1] // 4
    order = np.arange(half).reshape((2,) * (half.bit_length() - 1)).T.ravel()
    re, im = (np.ascontiguousarray(frames[..., 2 * order + part]) for part in (0, 1))
    for reach in (1 << power for power in range(half.bit_length() - 1)):
        turns = np.arange(reach) * (half // reach)
        c, s = cosine[turns], cosine[abs(turns - quarter)]
        (a_re, b_re), (a_im, b_im) = (part.reshape(-1, 2, reach).swapaxes(0, 1) for part in (re, im))
        turned_re, turned_im = b_re * c + b_im * s, b_im * c - b_re * s
        b_re[:], b_im[:] = a_re - turned_re, a_im - turned_im
        a_re += turned_re
        a_im += turned_im
    k = np.arange(half + 1)
    a, b, c, s = k % half, (half - k) % half, cosine[k], cosine[abs(k - quarter)]
    odd_re, odd_im = im[..., a] + im[..., b], re[..., b] - re[..., a]
    real = (re[..., a] + re[..., b]) + (odd_re * c + odd_im * s)
    imaginary = (im[..., a] - im[..., b]) + (odd_im * c - odd_re * s)
    return np.asarray(np.float32(0.25) * (real * real + imaginary * imaginary))


def _plain_power(frames: Array, cosine: Array) -> Array:
    size = frames.shape[-1]
    k = np.arange(size // 2 + 1)
    re, im = np.zeros((2, *frames.shape[:-1], len(k)), np.float32)
    for i in range(size):
        re += frames[..., i, None] * cosine[i * k % size]
        im += frames[..., i, None] * cosine[size + i * k % size]
    return np.asarray(re * re + im * im)
