"""Small data sets and networks for tests of files and commands."""

import gzip
import struct

import numpy as np

from layerloom.core import Conv2d, Dense, Input, MaxPool2d, Output, ReLU, chain

IDX_TYPES = {"uint8": 0x08, "int8": 0x09, "int16": 0x0B, "int32": 0x0C, "float32": 0x0D, "float64": 0x0E}


def stripes(count=40, height=8, width=8, seed=0):
    """Noisy 8-bit pictures: class 0 is striped across, and class 1 down."""
    y = np.arange(count, dtype=np.uint8) % 2
    rows, columns = np.indices((height, width))
    pattern = np.where(y[:, None, None], columns % 2, rows % 2)
    return (pattern * 180 + np.random.default_rng(seed).integers(0, 70, pattern.shape)).astype(np.uint8), y


def plane(count=80, seed=0):
    """Three features far from 0, and a target in the thousands that is linear in them."""
    x = np.random.default_rng(seed).normal([100, -5, 0], [20, 1, 0.01], (count, 3))
    return x, 5000 + x @ [10.0, 100.0, 5000.0]


def save_npz(path, **arrays):
    np.savez(path, **arrays)
    return path


def idx_bytes(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, IDX_TYPES[array.dtype.name], array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def save_idx(folder, x, y, prefix="train", joint="-", packed=False):
    """Writes a pair of IDX files, and returns their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for role, array in (("images", x), ("labels", y)):
        paths.append(folder / f"{prefix}-{role}{joint}idx{array.ndim}-ubyte{'.gz' if packed else ''}")
        paths[-1].write_bytes(gzip.compress(idx_bytes(array)) if packed else idx_bytes(array))
    return paths


def small_network(classes=2):
    """For `stripes`."""
    return chain(Input((1, 8, 8)), Conv2d(3, kernel=3), ReLU(), MaxPool2d(2), Dense(classes), Output())


def same_weights(first, second):
    flat = [{(key, name): a for key, held in each.items() for name, a in held.items()} for each in (first, second)]
    return flat[0].keys() == flat[1].keys() and all(np.array_equal(flat[0][key], flat[1][key]) for key in flat[0])
