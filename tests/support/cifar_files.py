"""CIFAR-10's binary files, in small."""

import io
import tarfile

from layerloom.core.data.readers.cifar import BATCHES
from support.media_files import noise


def batch(seed, count=10):
    """The pictures, and their file: for each, a label, then the red, green and blue planes."""
    pictures = noise(count, 3, 32, 32, seed=seed)
    return pictures, b"".join(bytes([number % 10]) + picture.tobytes() for number, picture in enumerate(pictures))


def archive(members=None):
    members = members or {f"cifar-10-batches-bin/{name}": batch(seed)[1] for seed, name in enumerate(BATCHES)}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as file:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            file.addfile(member, io.BytesIO(data))
    return packed.getvalue()
