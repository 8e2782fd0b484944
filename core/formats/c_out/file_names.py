"""What the files of a C export are called, and the names within them start with."""

import re

from layerloom.core.formats.c_out.text import identifier

# With the export's folder on the include path, a header of such a name would stand in for the system's. They are the
# standard's, then those that the usual C libraries include by themselves, or that a program is likely to.
_SYSTEM_HEADERS = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg stdatomic
    stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype
    alloca arduino corecrt dirent endian fcntl features io malloc memory newlib picolibc poll process pthread reent
    regex sal sched search semaphore strings syslog termios unistd vcruntime windows
"""


def prefix_of(stem: str) -> str:
    return identifier(stem, "model")


def header_name(stem: str) -> str:
    """The source's own name, unless C can't include that, or it would hide a header of the system's."""
    if not stem.isprintable() or re.search(r"""["'\\]|\?\?|/\*""", stem):
        stem = prefix_of(stem)
    return f"{stem}_model.h" if stem.lower() in _SYSTEM_HEADERS.split() else f"{stem}.h"


def self_test_name(stem: str) -> str:
    return f"{stem}_test.c"


def names_beside(stem: str) -> tuple[str, ...]:
    return header_name(stem), self_test_name(stem)
