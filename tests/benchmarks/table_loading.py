"""How long a CSV file of 1,000,000 rows by 20 takes to open, beside pandas. An argument scales the rows.

Layerloom's time includes the audit, the split and the encoding. pandas only parses.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from layerloom.core import load_data

ROWS = 1_000_000


def numbers(count, random):
    frame = pd.DataFrame(random.normal(50, 10, (count, 19)).round(4)).add_prefix("reading ")
    return frame.assign(outcome=random.choice(["low", "middle", "high"], count))


def mixed(count, random):
    """With an identifier, dates, categories and missing cells."""
    frame = numbers(count, random)
    frame["reading 0"] = [f"S-{row}" for row in range(count)]
    frame["reading 1"] = np.datetime64("2020-01-01") + random.integers(0, 1500, count)
    frame["reading 2"] = random.choice(["north", "south", "east", "west"], count)
    frame["reading 3"] = frame["reading 3"].mask(random.random(count) < 0.1)
    return frame


def seconds_of(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def main(scale):
    print("\n| table | rows | first opening | second opening | `read_csv` | ratio |\n| --- |" + " --: |" * 5)
    cases = (("numbers", numbers, {}), ("mixed, decimal commas", mixed, {"sep": ";", "decimal": ","}))
    with tempfile.TemporaryDirectory() as name:
        os.environ["LAYERLOOM_DATA_CACHE"] = str(Path(name) / "cache")
        for title, make, dialect in cases:
            for count in (round(ROWS * scale / 10), round(ROWS * scale)):
                path = Path(name) / f"{make.__name__}-{count}.csv"
                make(count, np.random.default_rng(0)).to_csv(path, index=False, **dialect)
                peer = min(seconds_of(pd.read_csv, path, **dialect) for _ in range(2))
                first, second = (seconds_of(load_data, path, target="outcome") for _ in range(2))
                times = f"{first:.2f} s | {second:.2f} s | {peer:.2f} s | {first / peer:.1f}×"
                print(f"| {title} | {count:,} | {times} |", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
