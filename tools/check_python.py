"""Ends with a plain message if this Python can't run Layerloom. Old Pythons must be able to read this file."""

import sys
import sysconfig

# The newest is the last for which Numba and PySide6, as constraints.txt pins them, have wheels.
OLDEST, NEWEST = (3, 11), (3, 15)


def obstacle(version=sys.version_info[:2]):
    if OLDEST <= version <= NEWEST:
        if sys.maxsize < 2**32:
            return "Layerloom needs a 64-bit Python, and this one is 32-bit."
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            return "Layerloom needs the ordinary Python, and this one is free-threaded."
        return None
    nearest, this, oldest, newest = (
        ".".join(map(str, each)) for each in (max(OLDEST, min(version, NEWEST)), version, OLDEST, NEWEST)
    )
    example = "py -VERSION tools/start.py run" if sys.platform == "win32" else "make run PYTHON=pythonVERSION"
    return " ".join(
        [
            "Layerloom needs Python " + oldest + " to " + newest + ", and this is " + this + ".",
            "Install another beside it, and name it like this:",
            example.replace("VERSION", nearest),
        ]
    )


if __name__ == "__main__":
    sys.exit(obstacle())
