"""Files of arrays, archives and messages that are past a limit."""

import zipfile
from functools import partial

import numpy as np

from fuzzing.excesses import excess, loading
from fuzzing.forging import GB, gzip_bomb, hollow, idx_header, npy_header, put, tar_header, zipped
from fuzzing.mutations import as_npy
from layerloom import core as ll
from layerloom.core.cluster.message import read_message


@excess("a.npy: the file is damaged or cut short.")
def array_that_is_not_there(folder):
    return loading(put(folder / "a.npy", npy_header((GB, 1000))))


@excess("a.npz, x: reading it would take 3.2 GB of memory, and this computer has 2.1 GB.")
def array_beyond_memory(folder):
    return loading(zipped(folder / "a.npz", {"x.npy": (npy_header((3 * GB,)), 3 * GB)}))


@excess("MB to 1.1 GB, which is over a quarter of this computer's memory.")
def array_bomb(folder):
    return loading(zipped(folder / "a.npz", {"x.npy": (npy_header((GB,)), GB)}))


@excess("a.npz, x: the file is damaged or cut short.")
def array_header_bomb(folder):
    return loading(zipped(folder / "a.npz", {"x.npy": (b"\x93NUMPY\2\0\0\0\0\xc0", 3 * GB)}))


@excess("a.npz, class_names: the file is damaged or cut short.")
def names_of_no_width(folder):
    pair = dict.fromkeys(("x.npy", "y.npy"), as_npy(np.arange(4)))
    return loading(zipped(folder / "a.npz", pair | {"class_names.npy": npy_header((1 << 40,), "<U0")}))


@excess("a.npz, x.npy: it is packed in an unusual way.")
def array_in_bzip2(folder):
    return loading(zipped(folder / "a.npz", {"x.npy": as_npy(np.arange(4))}, zipfile.ZIP_BZIP2))


@excess("it has the label 1099511627776, but the class names cover only 0 to 1.")
def huge_label(folder):
    np.savez(folder / "a.npz", x=np.ones((2, 1)), y=[0, 1 << 40], class_names=["a", "b"])
    return loading(folder / "a.npz")


@excess("MB to 1.1 GB, which is over a quarter")
def idx_bomb(folder):
    put(folder / "train-images-idx3-ubyte.gz", gzip_bomb(idx_header(1024, 1024, 1024), GB))
    return loading(put(folder / "train-labels-idx1-ubyte", idx_header(1024) + bytes(1024)))


@excess("cifar.tar.gz: it unpacks to over 1.5 GB, which is the limit.")
def cifar_bomb(folder):
    return loading(put(folder / "cifar.tar.gz", gzip_bomb(tar_header("data_batch_1.bin", size=3 * GB), 3 * GB)))


@excess("MB to 1.1 GB, which is over a quarter")
def cifar_beyond_memory(folder):
    return loading(put(folder / "cifar.tar.gz", gzip_bomb(tar_header("data_batch_1.bin", size=GB), GB)))


@excess("cifar.tar.gz: the archive is damaged or cut short.")
def tar_header_bomb(folder):
    return loading(put(folder / "cifar.tar.gz", gzip_bomb(tar_header("x", size=3 * GB, type=b"x"), 3 * GB)))


@excess("cifar.tar: the archive holds too many files.")
def many_members(folder):
    return loading(put(folder / "cifar.tar", tar_header("empty") * 300))


@excess("w.safetensors: reading it would take 6.4 GB of memory")
def weights_beyond_memory(folder):
    model = ll.Model(ll.Project(ll.chain(ll.Input((2,)), ll.Dense(2), ll.Output())))
    return partial(model.with_weights_from, hollow(folder / "w.safetensors", 3 * GB))


@excess("The message has 1,000,000 current matrices, and the limit is 100,000.")
def many_matrices(folder):
    return partial(read_message, bytes(5) + b"\1" + (10**6).to_bytes(4, "big") + bytes(8 * 10**6 + 1))
