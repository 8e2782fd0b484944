"""How long folders of pictures take to open, and how much memory it takes to train on one of 4 GB.

An argument scales the sizes: 0.01 makes a quick check. It needs 5 GB of free disk in the temporary folder.
"""

import os
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import tifffile
from PIL import Image

from layerloom.core import AvgPool2d, Conv2d, Dense, Input, Output, ReLU, chain, load_data, train

SMALL_COUNT, SMALL_SIDE, CLASSES = 100_000, 28, 10
LARGE_BYTES, LARGE_SIDE = 4e9, 512
PHOTOGRAPHS, PHOTOGRAPH_SIDE = 200, 2048


def png(pixels):
    """Grey, and several times quicker to make than with Pillow."""

    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">IIBBBBB", SMALL_SIDE, SMALL_SIDE, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(pixels, 1)) + chunk(b"IEND")


def class_folders(folder, count):
    folders = [folder / f"class {number}" for number in range(count)]
    for each in folders:
        each.mkdir(parents=True)
    return folders


def write_small(folder, count):
    folders = class_folders(folder, CLASSES)
    rows = np.random.default_rng(0).integers(0, 32, (count, SMALL_SIDE, 1 + SMALL_SIDE), np.uint8)
    rows[..., 0] = 0  # Each row's filter.
    for number, pixels in enumerate(rows):
        (folders[number % CLASSES] / f"picture {number}.png").write_bytes(png(pixels))


def write_large(folder, count):
    """16-bit TIFF files that differ in their first row. The rest is a hole, which takes no time to write."""
    folders = class_folders(folder, 2)
    offset, size = tifffile.imwrite(folder / ".empty", shape=(LARGE_SIDE,) * 2, dtype="uint16", returnoffset=True)
    header, random = (folder / ".empty").read_bytes()[:offset], np.random.default_rng(0)
    for number in range(count):
        with (folders[number % 2] / f"{number}.tif").open("wb") as file:
            file.write(header + random.integers(0, 2000 * (1 + number % 2), LARGE_SIDE, np.uint16).tobytes())
            file.truncate(offset + size)


def write_photographs(folder, count):
    """One JPEG, copied."""
    folders, first = class_folders(folder, 2), folder / ".first.jpg"
    blur = Image.fromarray(np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8))
    blur.resize((PHOTOGRAPH_SIDE,) * 2).save(first, quality=90)
    for number in range(count):
        (folders[number % 2] / f"{number}.jpg").write_bytes(first.read_bytes())


def pillow_loop(folder, size=None):
    images = (Image.open(path) for path in sorted(folder.glob("*/*")))
    return np.stack([np.asarray(image.resize(size, Image.Resampling.BILINEAR) if size else image) for image in images])


def seconds_of(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def compare(title, folder, size=None):
    first, second = seconds_of(load_data, folder), seconds_of(load_data, folder)
    print(f"| {title} | {first:.2f} s | {second:.2f} s | {seconds_of(pillow_loop, folder, size):.2f} s |", flush=True)


def train_on(folder):
    data = load_data(folder, image_size=(LARGE_SIDE,) * 2)
    layers = Conv2d(8, kernel=8, stride=8), ReLU(), AvgPool2d(4), Dense(2)
    train(chain(Input((1, LARGE_SIDE, LARGE_SIDE)), *layers, Output("cross-entropy")), data, epochs=1)


def peak_private_bytes(folder):
    """Of a process that opens the folder and trains. Pages of the mapped cache, which the system may drop, are not."""
    child, peak = psutil.Popen([sys.executable, "-m", "benchmarks.picture_loading", "train", folder]), 0
    while child.poll() is None:
        with suppress(psutil.Error):
            # On Linux, this is RssAnon.
            memory = child.memory_info()
            peak = max(peak, memory.rss - memory.shared if psutil.LINUX else child.memory_full_info().uss)
        time.sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return peak


def main(scale):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        os.environ["LAYERLOOM_DATA_CACHE"] = str(root / "cache")
        write_small(root / "warm-up", CLASSES)
        load_data(root / "warm-up")
        print("\n| pictures | first opening | second opening | a plain Pillow loop |\n| --- | --: | --: | --: |")
        for count in (round(SMALL_COUNT * scale / 10), round(SMALL_COUNT * scale)):
            write_small(root / str(count), count)
            compare(f"{count:,} PNG, {SMALL_SIDE}×{SMALL_SIDE}", root / str(count))
        count = max(2, round(PHOTOGRAPHS * scale))
        write_photographs(root / "photographs", count)
        compare(f"{count:,} JPEG, {PHOTOGRAPH_SIDE}×{PHOTOGRAPH_SIDE}, to 128×128", root / "photographs", (128, 128))

        count = round(LARGE_BYTES * scale / (2 * LARGE_SIDE**2))
        write_large(root / "large", count)
        peak = peak_private_bytes(root / "large")
        print("\n| opening and training on | peak private memory |\n| --- | --: |")
        print(f"| {count:,} 16-bit TIFF, {LARGE_BYTES * scale / 1e9:.2g} GB in the cache | {peak / 1e9:.2f} GB |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", folder]:
            train_on(folder)
        case scale:
            main(float(scale[0]) if scale else 1)
