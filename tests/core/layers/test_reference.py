import math

import numpy as np
import pytest

from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.program.builder import Builder
from layerloom.core.program.operations.base import TwinRun
from layerloom.core.program.values import Value


@pytest.mark.parametrize("layer", built_in_kinds().values())
def test_every_layer_and_setting_says_what_it_does_and_when_to_use_it(layer):
    assert all(vars(layer).get(part) for part in ("__doc__", "when_to_use", "formula"))
    assert all(field.setting.help and field.setting.tip for field in layer.fields())


_ONE_LINE = [
    layer
    for layer in built_in_kinds().values()
    if layer.family in ("Activation", "Arithmetic") and layer.kind not in ("softmax", "log-softmax", "affine")
]
_NOTATION = [
    ("e⁻ˣ", "exp(-x)"),
    ("eˣ", "exp(x)"),
    ("√2", "sqrt(2)"),
    ("√", "sqrt"),
    ("|x|", "abs(x)"),
    ("tanh x", "tanh(x)"),
    ("²", "**2"),
    ("^", "**"),
    ("·", "*"),
    ("−", "-"),
    ("ln(", "log("),
    (", else", " else"),
]


@pytest.mark.parametrize("kind", _ONE_LINE)
def test_a_formula_read_as_written_gives_what_the_layer_gives(kind):
    layer = kind(
        **{field.name: 3.0 for field in kind.fields() if field.name not in ("threshold", "low", "approximate")}
    )
    formula = kind.formula.splitlines()[0].removeprefix("y = ")
    for written, python in _NOTATION:
        formula = formula.replace(written, python)
    builder, numbers = Builder(), np.array([[-2.5, -0.3, 0.4, 1.7, 6.5]])
    values = {Value((5,)): numbers}
    layer.lower(builder, *values)
    for operation in builder.operations:
        (given,), _ = operation.twin(TwinRun({}), *(values[each] for each in operation.inputs))
        values[operation.y] = given
    expected = [eval(formula, {**vars(math), **layer.settings(), "x": x}) for x in numbers[0]]
    assert given[0] == pytest.approx(expected, rel=1e-4)
