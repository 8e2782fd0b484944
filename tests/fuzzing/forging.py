"""Files that claim far more than they hold, made without ever holding it."""

import gzip
import io
import json
import struct
import tarfile
import zipfile
import zlib

import numpy as np

from layerloom.core.formats.tensors import encode_tensors

MB, GB = 1 << 20, 1 << 30


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def hollow(path, size, start=b""):
    """It takes no room on the disk."""
    with put(path, start).open("r+b") as file:
        file.truncate(size)
    return path


def gzip_bomb(start, size):
    return gzip.compress(start) + gzip.compress(bytes(MB)) * (size // MB)


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    """A member given as its first bytes and a size goes on with so many zeros."""
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            if not isinstance(content, tuple):
                archive.writestr(name, content)
                continue
            packer = zlib.compressobj(wbits=-15)
            start, zeros = (packer.compress(each) + packer.flush(zlib.Z_FULL_FLUSH) for each in (content[0], bytes(MB)))
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                member.write(start + zeros * (content[1] // MB) + packer.flush())
            entry = archive.getinfo(name)
            entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, len(content[0]) + content[1]
            # The member's own header says the same.
            archive.fp.seek(entry.header_offset)
            archive.fp.write(entry.FileHeader(zip64=True))
    return path


def npy_header(shape, kind="|u1"):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": kind, "fortran_order": False, "shape": shape})
    return file.getvalue()


def idx_header(*sizes):
    return struct.pack(f">4B{len(sizes)}I", 0, 0, 8, len(sizes), *sizes)


def tar_header(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry.tobuf(tarfile.PAX_FORMAT if entry.pax_headers else tarfile.GNU_FORMAT)


def png_header(height, width):
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(99)),
        b"IEND",
    )
    framed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def wav_header(samples, rate=8000):
    fields = b"RIFF", 36 + samples, b"WAVEfmt ", 16, 1, 1, rate, rate, 1, 8, b"data", samples
    return struct.pack("<4sI8sIHHIIHH4sI", *fields)


def drawing(kinds, wires=(), settings=None, **more):
    """Each wire is its source's number, its target's, and perhaps their ports."""
    layers = [{"id": str(at), "name": str(at), "kind": kind} for at, kind in enumerate(kinds)]
    for at, own in (settings or {}).items():
        layers[at]["settings"] = own
    keys = ("source", "target", "source_port", "target_port")
    wires = [dict(zip(keys, (str(source), str(target), *ports), strict=False)) for source, target, *ports in wires]
    return json.dumps({"format": 1, "graph": {"layers": layers, "wires": wires}, **more})


def project(folder, document, weights=None):
    members = {"project.json": document, "weights.safetensors": weights or encode_tensors({})}
    return zipped(folder / "a.layerloom", members)
