"""Giving freed memory back to the system. glibc would keep it, which after one large network can be a gigabyte."""

import ctypes
import sys

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Before any thread starts. Each would get a heap of its own, whose free end even a trim doesn't return."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def return_free_memory() -> None:
    if glibc := _glibc():
        glibc.malloc_trim(ctypes.c_size_t(0))


def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None) if sys.platform == "linux" else None
    return library if hasattr(library, "malloc_trim") else None
