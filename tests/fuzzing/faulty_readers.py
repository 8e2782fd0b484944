"""python -m fuzzing.faulty_readers FOLDER prints the finding for each of some readers that do wrong on purpose."""

import json
import sys
from pathlib import Path

from fuzzing import judging
from fuzzing.targets import Target
from layerloom.core import FileError


def _vague(folder):
    raise FileError("Something is damaged.")


def _greedy(folder):
    try:
        bytearray(judging.MEMORY_CAP)
    except MemoryError:
        raise FileError(f"{folder}: it is too large.") from None


def _endless(folder):
    while True:
        pass


READERS = {
    "KeyError at": lambda folder: {}["a"],
    "The refusal names no file": _vague,
    "It ran out of memory": _greedy,
    "It hangs": _endless,
    "It left its folder: open": lambda folder: (folder / ".." / "outside" / "p0.png").read_bytes(),
    "It left its folder: os.mkdir": lambda folder: (folder / ".." / "made").mkdir(),
}

if __name__ == "__main__":
    judging.cap_memory()
    judge = judging.Judge(Path(sys.argv[1]), patience=1)
    for reader in READERS.values():
        try:
            print(json.dumps([judge.verdict(Target(None, reader), {"a": b""})]))
        except judging.Finding as finding:
            print(json.dumps([str(finding)]))
