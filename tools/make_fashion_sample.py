"""Remakes the Fashion-MNIST sample that ships, from a folder with the full data set's four IDX files."""

import argparse
from pathlib import Path

import numpy as np

from layerloom.core.data.readers import idx

DESTINATION = Path(__file__).resolve().parents[1] / "resources" / "samples" / "fashion-mnist.npz"
CLASSES = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
PER_CLASS = {"train": 600, "test": 100}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    arrays = {"class_names": np.array(CLASSES)}
    for name, split in idx.read(parser.parse_args().folder).splits.items():
        firsts = [np.flatnonzero(split.y == label)[: PER_CLASS[name]] for label in range(len(CLASSES))]
        rows = np.sort(np.concatenate(firsts))
        arrays |= {f"x_{name}": split.x[rows], f"y_{name}": split.y[rows]}
    np.savez_compressed(DESTINATION, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
