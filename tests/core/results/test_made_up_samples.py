import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.dataset import Split
from layerloom.core.data.errors import DataError
from layerloom.core.data.loading import load_data
from layerloom.core.data.schema import InputSchema, Scaling
from layerloom.core.model import Model
from layerloom.core.prediction.inference import bare_schema
from layerloom.core.project import Project
from layerloom.core.results.handwriting import Shades, drawn_sample
from layerloom.core.results.typing_in import typed_inputs

SEVEN = np.array([(0.0, 0.0), (0.7, 0.0), (0.25, 1.0)])


def measure(picture):
    """Its centre of mass, its longer side and its ink."""
    places = np.indices(picture.shape)
    side = max(np.ptp(axis[picture > 0]) + 1 for axis in places)
    return *((axis * picture).sum() / picture.sum() for axis in places), side, picture.sum() / 255


@pytest.mark.parametrize(("size", "corner"), [(0.9, 0.05), (0.25, 0.7)])
def test_a_drawing_is_centred_sized_and_inked_like_the_real_digits(size, corner):
    data = load_data("sample:digits")
    (part,), rows = data.schema.inputs, data.train.rows
    sevens = data.train.inputs[part.name][rows[next(iter(data.train.targets.values()))[rows] == 7]]
    real = np.median([measure(each[0].astype(float)) for each in sevens], 0)
    assert Shades.of(part, data.train) == Shades.of(part, None) == Shades(0, 255)
    drawn = measure(drawn_sample([(SEVEN * size + corner).tolist()], part.shape, Shades(0, 255))[0])
    assert drawn[:2] == pytest.approx(real[:2], abs=0.3)
    assert drawn[2] == pytest.approx(real[2], abs=1)
    assert drawn[3] == pytest.approx(real[3], rel=0.25)


def test_the_pen_is_dark_where_the_datas_paper_is_light():
    pictures = np.full((3, 3, 10, 12), 240, np.uint8)
    pictures[:, :, 4:6, 4:6] = 10
    part = InputSchema("x", (3, 10, 12), Scaling((1 / 255,)))
    shades = Shades.of(part, Split({"x": pictures}, {}, np.arange(3)))
    dot = drawn_sample([[(0.1, 0.1)]], part.shape, shades)
    assert (shades, dot.shape, dot[0, 0, 0]) == (Shades(240, 10), part.shape, 240)
    assert dot[0, 5, 6] == dot.min() < 50


def typed(size, cells):
    model = Model(Project(ll.chain(ll.Input((size,)), ll.Dense(2), ll.Output())))
    name = model.analysis.inputs[0].name
    inputs = typed_inputs(model, bare_schema(model.analysis), {name + key: text for key, text in cells.items()})
    return inputs.arrays[name].ravel().tolist()


def test_plain_numbers_are_typed_one_by_one_or_pasted():
    assert typed(2, {" 1": " −1,5", " 2": "2e3"}) == [-1.5, 2000]
    assert typed(20, {"": str(list(range(20)))}) == list(range(20))
    assert typed(20, {"": "\t".join(["0,5"] * 20)}) == [0.5] * 20


@pytest.mark.parametrize(
    ("size", "text", "message"),
    [
        (1, "", "needs a number"),
        (1, "many", "“many” is not a number"),
        (1, "1e99", "“1e99” is not a number"),
        (1, "1,500", "two ways"),
        (20, "1 2 3", "needs 20 numbers, not 3"),
    ],
)
def test_a_slip_in_typing_is_named(size, text, message):
    with pytest.raises(DataError, match=message):
        typed(size, {"": text})
