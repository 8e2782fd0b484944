"""Small pictures and sounds, written as the tests need them."""

import numpy as np
import soundfile
from PIL import Image

from layerloom.core.data.errors import DataError
from layerloom.core.data.media.loading import load_media


def noise(*shape, dtype=np.uint8, top=None, seed=0):
    top = top or (1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max)
    return (np.random.default_rng(seed).random(shape) * top).astype(dtype)


def save_picture(path, pixels, **options):
    """Returns the path as text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return str(path)


def save_pictures(folder, names):
    """A different small picture under each name."""
    return [save_picture(folder / name, noise(6, 8, seed=seed)) for seed, name in enumerate(names)]


def tone(hertz, rate=16000, seconds=1.0, level=0.5):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def save_sound(path, samples, rate=16000, subtype=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype)
    return str(path)


def read_media(path, format):
    """One sample and the remarks on it, or the reason why it can't be used."""
    media = load_media([str(path)], format, cache=False)
    if media.faults:
        raise DataError(f"{path}: {media.faults[0]}.")
    return media.array[0], tuple(problem.message for problem in media.problems)
