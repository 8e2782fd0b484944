import numpy as np
import pytest

from layerloom.core import Conv2d, Dense, Dropout, Input, MaxPool2d, Scale, SettingError
from layerloom.core.training.settings import TrainingSettings


def field(layer, name):
    return next(each for each in layer.fields() if each.name == name)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Dense(0), "Units must be a whole number from 1 to 1,000,000, not 0."),
        (lambda: Dense(2.5), "Units must be a whole number from 1 to 1,000,000, not 2.5."),
        (lambda: Dense(True), "Units must be a whole number from 1 to 1,000,000, not true."),
        (lambda: Dense(bias="no"), "Bias must be true or false, not “no”."),
        (lambda: Dropout(1), "Rate must be a number of at least 0 and below 1, not 1."),
        (lambda: Dropout(float("nan")), "Rate must be a number of at least 0 and below 1, not nan."),
        (lambda: Scale(1e40), "Scale must be a number, not 1e+40. Its size can be at most 1e+30."),
        (
            lambda: TrainingSettings(seed=2**31),
            "Seed must be a whole number of at least 0, not 2147483648. Its size can be at most 2,147,483,647.",
        ),
        (lambda: Input(()), "Shape must be 1 to 4 whole numbers"),
        (
            lambda: Conv2d(kernel=(1, 2, 3)),
            "Kernel must be a whole number, or two such as 3×5, from 1 to 1,024, not 1×2×3.",
        ),
        (
            lambda: Conv2d(padding="full"),
            "Padding must be a whole number, or two such as 3×5, from 0 to 1,024, or “same”",
        ),
        (lambda: Dense().replace(size=3), "Dense has no setting “size”. Its settings are units, bias,"),
    ],
)
def test_a_wrong_value_is_refused_with_what_is_allowed(make, message):
    with pytest.raises(SettingError) as refused:
        make()
    assert str(refused.value).startswith(message)


def test_a_value_has_one_stored_form():
    assert Conv2d(np.int64(4), [3, 3], (1, 2)) == Conv2d(4, 3, (1, 2))
    assert type(Conv2d(np.int64(4)).channels) is int
    assert Input(5).shape == Input([5]).shape == (5,)


@pytest.mark.parametrize(
    ("layer", "name", "text", "value"),
    [
        (Input, "shape", "3x32 X 32", (3, 32, 32)),
        (Input, "shape", "(1, 28, 28)", (1, 28, 28)),
        (Input, "shape", "784", (784,)),
        (Conv2d, "kernel", " 3×5", (3, 5)),
        (Conv2d, "padding", "Same", "same"),
        (MaxPool2d, "stride", "2 2", 2),
        (Dropout, "rate", "0,25", 0.25),
        (Dropout, "rate", "1e-1", 0.1),
    ],
)
def test_typed_text_is_read_as_people_write_it(layer, name, text, value):
    assert field(layer, name).parse(text) == value
