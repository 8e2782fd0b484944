"""Changes that know each format, so that they get past its checksums and lengths to the code behind them."""

import ast
import gzip
import io
import json
import struct
import tarfile
import zipfile
from pathlib import PurePosixPath

import numpy as np

from fuzzing.values import FRACTIONS, Values

_TYPES = ["<f2", "<f8", ">f4", "<i8", "|u1", "<u8", "|b1", "<c8", "<U3", "|S2", "<U0", "|V0", "|O", "<M8[s]", "<f16"]
_PICTURES = (".png",)  # which Pillow parses, and not Layerloom


class Mutator(Values):
    def files(self, files):
        """One change to one of a folder's files."""
        name = self.random.choice([name for name in files if not name.endswith(_PICTURES)] or list(files))
        if len(files) > 1 and self.chance(0.03):
            gone = self.random.choice(list(files))
            return {other: content for other, content in files.items() if other != gone}
        return files | {name: self.file(name, files[name])}

    def file(self, name, content):
        suffix = ".idx" if name.endswith("-ubyte") else PurePosixPath(name).suffix
        try:
            return (
                _BY_SUFFIX.get(suffix, Mutator.blind)(self, name, content) if self.chance(0.93) else self.raw(content)
            )
        except Exception:  # an earlier change has broken the structure
            return self.raw(content)

    def blind(self, name, content):
        return self.raw(content)

    def member(self, name, content):
        """Or else its name."""
        if self.chance(0.9):
            return name, self.file(name, content)
        names = ["x_test", "y_val", "test_labels", "x_a", "y_b", "class_names", "arr_0", "0.weight", "record"]
        return self.word(names)[:200] + PurePosixPath(name).suffix, content

    def zip(self, name, content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members, comment = [(each, archive.read(each)) for each in archive.namelist()], archive.comment
        # Most of a project's structure is in its document.
        at = 0 if members[0][0].endswith(".json") and self.chance(0.7) else self.random.randrange(len(members))
        if self.chance(0.07):
            members = self.reordered(members)
        elif comment and self.chance(0.2):
            comment = json.dumps(self.about(json.loads(comment))).encode()[:65535]
        else:
            members[at] = self.member(*members[at])
        packed = io.BytesIO()
        method = self.pick(*[zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED] * 20, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
        with zipfile.ZipFile(packed, "w") as archive:
            archive.comment = comment
            for member, data in dict(members).items():
                archive.writestr(zipfile.ZipInfo(member), data, method)
            if self.chance(0.07):
                field = self.pick("file_size", "compress_size", "header_offset", "flag_bits", "compress_type")
                entry = self.random.choice(archive.infolist())
                setattr(entry, field, abs(self.whole(getattr(entry, field))))
        return packed.getvalue()

    def about(self, entries):
        """Metadata whose values are JSON."""
        key = self.random.choice(list(entries))
        return entries | {key: self.json(entries[key]).decode()}

    def npy(self, name, content):
        end = 10 + int.from_bytes(content[8:10], "little")
        header, body = ast.literal_eval(content[10:end].decode()), content[end:]
        if name == "record.npy" and self.chance(0.8):
            return as_npy(np.frombuffer(self.json(body), np.uint8))
        if self.chance(0.7):
            return as_npy(self.array(np.load(io.BytesIO(content))))
        shape = header["shape"]
        header |= self.pick(
            {"descr": self.pick(*_TYPES, [("a", "<f4", (self.whole(),))])},
            {"shape": tuple(self.tree(list(shape)))},
            {"shape": (self.whole(), *shape[1:]), "descr": self.pick("<U0", "|S0", header["descr"])},
            {"fortran_order": True},
        )
        text = repr(header).encode()
        length = self.whole() % 2**32 if self.chance(0.2) else len(text)
        return b"\x93NUMPY" + bytes([self.pick(2, 2, 3, 9), 0]) + struct.pack("<I", length) + text + body

    def array(self, array):
        """Another that is sound in itself."""
        kind = self.random.random()
        if kind < 0.3:
            return array.astype(self.pick(*_TYPES[:10]))
        if kind < 0.6:
            shapes = array[None], array[..., None], array.ravel(), array.T, np.zeros((), array.dtype), array[None][:0]
            return self.pick(*shapes, *([array[:0], array[:1], array[:2], array[..., :0]] if array.ndim else []))
        array = array.copy()
        value = (
            self.pick(*FRACTIONS)
            if array.dtype.kind == "f"
            else self.word()
            if array.dtype.kind == "U"
            else self.whole()
        )
        array.flat[self.pick(self.random.randrange(array.size), slice(None))] = np.array(value).astype(array.dtype)
        return array

    def safetensors(self, name, content):
        end = 8 + int.from_bytes(content[:8], "little")
        header, body = json.loads(content[8:end]), content[end:]
        key = self.random.choice(list(header))
        entry, kind = header[key], self.random.random()
        if key == "__metadata__":
            header[key] = self.about(entry)
        elif kind < 0.2:
            header[self.word([key.partition(".")[2], f"module.{key}", f"{key}2"])] = header.pop(key)
        elif kind < 0.4:
            entry["shape"] = self.pick(entry["shape"][::-1], [*entry["shape"], *[1] * self.pick(1, 70)])
        elif kind < 0.5:
            header[self.word([key])] = {"dtype": "F32", "shape": [0, abs(self.whole())], "data_offsets": [0, 0]}
        elif kind < 0.65:
            entry["dtype"], times = self.pick(("I32", 1), ("BF16", 2), ("F16", 2), ("BOOL", 4), ("F8_E4M3", 4))
            entry["shape"][-1] *= times
        elif kind < 0.85:
            at = entry["data_offsets"][0]
            body = body[:at] + np.float64(self.fraction()).astype("<f4").tobytes() + body[at + 4 :]
        else:
            header = self.tree(header)
        text = json.dumps(header).encode()
        return len(text).to_bytes(8, "little") + text + body

    def idx(self, name, content):
        kind, axes = content[2], content[3]
        sizes, body = list(struct.unpack_from(f">{axes}I", content, 4)), content[4 + 4 * axes :]
        if self.chance(0.3):
            kind, body = self.pick(8, 9, 11, 12, 13, 14), body * 8
        else:
            sizes = self.tree(sizes)
        return bytes([0, 0, kind, len(sizes)]) + b"".join(struct.pack(">I", each % 2**32) for each in sizes) + body

    def gzip(self, name, content):
        return gzip.compress(self.file(name.removesuffix(".gz"), gzip.decompress(content)), 1, mtime=0)

    def tar(self, name, content):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            members = [(each, archive.extractfile(each).read()) for each in archive]
        at = self.random.randrange(len(members))
        entry, data = members[at]
        entry.name, data = self.member(entry.name, data)
        entry.size, members[at] = len(data), (entry, data)
        number, outside = str(self.whole()), self.random.choice(self.paths)
        lies = [{"size": int(number)}, {"name": f"{outside}/{entry.name}"}]
        lies += [{"type": self.pick(b"1", b"2", b"5", b"6", b"L", b"S", b"x", b"g"), "linkname": outside}]
        keys = ("size", "path", "hdrcharset", "GNU.sparse.size", "GNU.sparse.map", "GNU.sparse.realsize")
        lies += [{"pax_headers": {self.pick(*keys): self.pick(number, f"0,{number}", self.word())}}]
        for field, value in self.pick(*lies, {}, {}).items():
            setattr(entry, field, value)
        form = tarfile.PAX_FORMAT if entry.pax_headers else tarfile.GNU_FORMAT
        return b"".join(each.tobuf(form) + data + bytes(-len(data) % 512) for each, data in members) + bytes(1024)

    def batch(self, name, content):
        at = 3073 * self.random.randrange(len(content) // 3073)
        relabelled = content[:at] + bytes([self.whole() % 256]) + content[at + 1 :]
        return self.pick(relabelled, content[:at], content[: at + 9], content + content[:3073])

    def message(self, name, content):
        counts = [at for at in range(len(content) - 3) if content[at : at + 3] == bytes(3)]
        at = self.random.choice(counts)
        return content[:at] + struct.pack(">I", self.whole(content[at + 3]) % 2**32) + content[at + 4 :]

    def onnx(self, name, content):
        from fuzzing.onnx_mutations import mutated_model

        return mutated_model(self, content)


def as_npy(array):
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


_BY_SUFFIX = {
    **dict.fromkeys((".layerloom", ".npz"), Mutator.zip),
    **dict.fromkeys((".txt", ".csv", ".yaml"), lambda mutator, name, content: mutator.text(content)),
    ".json": lambda mutator, name, content: mutator.json(content),
    ".xml": lambda mutator, name, content: mutator.xml(content),
    ".npy": Mutator.npy,
    ".safetensors": Mutator.safetensors,
    ".idx": Mutator.idx,
    ".gz": Mutator.gzip,
    ".tar": Mutator.tar,
    ".bin": Mutator.batch,
    ".message": Mutator.message,
    ".onnx": Mutator.onnx,
}
