import numpy as np
import pytest

from layerloom.core import DataError, data_from_arrays
from layerloom.core.data.conform import conform
from support.datasets import plane, stripes

X, Y = stripes(12)
SCHEMA = data_from_arrays(X, np.array(["ant", "bee", "cat"] * 4)).schema


def test_classes_take_the_projects_order():
    data = conform(data_from_arrays(X, np.array(["bee", "cat"])[Y], validation=0.5), SCHEMA)
    assert data.schema == SCHEMA
    assert np.array_equal(data.train.targets["y"], Y + 1)
    assert data.train.targets["y"] is data.validation.targets["y"]
    assert not set(data.train.rows) & set(data.validation.rows)


def test_numbered_labels_stand_for_named_classes_and_that_is_said():
    data = conform(data_from_arrays(X, Y * 2), SCHEMA)
    assert np.array_equal(data.train.targets["y"], Y * 2)
    assert data.problems[0].message == "Its labels are numbers, and are taken as places among ant, bee, cat."


def test_the_stored_scaling_replaces_the_fitted_one():
    schema = data_from_arrays(*plane()).schema
    x, y = plane(seed=1)
    data = conform(data_from_arrays(x * 2, y), schema)
    assert data.schema == schema
    assert np.allclose(data.train.inputs["x"], x * 2)


def test_pictures_in_another_range_are_pointed_out():
    assert "expects 8-bit values" in conform(data_from_arrays(X / 255, Y), SCHEMA).problems[0].message
    small = data_from_arrays(X / 255, Y).schema
    assert "expects small numbers" in conform(data_from_arrays(X, Y), small).problems[0].message


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X, np.array(["bee", "dog"])[Y], "the project doesn't know the class “dog”. Its classes are ant, bee, cat."),
        (X, Y * 3, "the project doesn't know the class “3”."),
        (X.reshape(12, 4, 16), Y, "its samples are 1×4×16, but 1×8×8 is needed."),
        (X, Y + 0.5, "its targets were read as numbers, but the project predicts classes."),
    ],
)
def test_data_that_cannot_fit_is_refused(x, y, message):
    with pytest.raises(DataError) as caught:
        conform(data_from_arrays(x, y), SCHEMA)
    assert str(caught.value).startswith(f"The data: {message}")
