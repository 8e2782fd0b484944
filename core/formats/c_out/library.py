"""The C functions that an export may need. Only those that it calls go into it."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

from layerloom.core.formats.c_out.calls import Curve
from layerloom.core.formats.c_out.text import number
from layerloom.core.program.functions import Function

_FILES = ("shared.c", "float.c", "preprocessing.c", "int8.c")  # each uses only what comes before it
_DEFINED = re.compile(r"^(?:(struct \w+) \{|typedef \w+ \(\*(\w+)\)|static [^(]*?(\w+)\()", re.MULTILINE)

# The body of each activation, in which a and b are its constants.
CURVES: Mapping[Function, str] = {
    "relu": "x < 0.0f ? 0.0f : x",
    "clamp": "x < {a} ? {a} : x > {b} ? {b} : x",
    "leaky-relu": "x > 0.0f ? x : {a} * x",
    "elu": "{b} * (x > 0.0f ? x : {a} * expm1f(x))",
    "gelu": "0.5f * x * erfcf(-0.70710678f * x)",
    "silu": "x * logistic(x)",
    "sigmoid": "logistic(x)",
    "tanh": "tanhf(x)",
    "softplus": "{a} * x > {b} ? x : (fmaxf({a} * x, 0.0f) + log1pf(expf(-fabsf({a} * x)))) / {a}",
    "softsign": "x / (1.0f + fabsf(x))",
    "asinh": "asinhf(x)",
    "line": "{a} * x + {b}",
    "power": "{b} * powf(x, {a})",
}


def curve_source(curve: Curve, name: str) -> str:
    body = CURVES[curve.function].format(a=number(float(curve.a)), b=number(float(curve.b)))
    return f"static float {name}(float x)\n{{\n    return {body};\n}}"


def library_names() -> Iterable[str]:
    return _definitions().keys()


def definitions_for(code: str) -> list[str]:
    """What the code uses of the library, and what that uses in turn, in an order that compiles."""
    needed, chosen = _mentioned(code), []
    for name, (source, mentioned) in reversed(_definitions().items()):
        if name in needed:
            needed |= mentioned
            chosen.append(source)
    return chosen[::-1]


@cache
def _definitions() -> dict[str, tuple[str, set[str]]]:
    """Each starts with a comment, after an empty line."""
    found = {}
    for name in _FILES:
        text = (files("layerloom.resources") / "c" / name).read_text("utf-8")
        for source in re.split(r"\n\n(?=/\*)", text.strip()):
            defined = _DEFINED.search(source)
            assert defined and defined.lastindex
            found[defined[defined.lastindex]] = source, _mentioned(source)
    return found


def _mentioned(code: str) -> set[str]:
    return set(re.findall(r"struct \w+|\w+", re.sub(r"/\*.*?\*/", "", code, flags=re.DOTALL)))
