import numpy as np
import pytest

from layerloom.widgets.theme import LIGHT
from layerloom.widgets.views.pictures.kinds import Paper
from layerloom.widgets.views.pictures.miniatures import bar_pixels
from layerloom.widgets.views.pictures.outputs import class_picture, image_row, output_picture, thumbnail
from support.pictures import assert_tile_shows, tile_colours

PAPER = Paper(170, 380)
RANDOM = np.random.default_rng(0)


def test_channels_share_one_scale():
    values = RANDOM.normal(size=(6, 14, 12)) * np.arange(1, 7)[:, None, None]
    picture = output_picture(values, PAPER)
    assert picture.scale.high == -picture.scale.low == np.abs(values).max()
    for channel in range(6):
        assert_tile_shows(picture, channel, values[channel])
    assert picture.caption == "6 channels of 14×12."


def test_values_that_are_never_negative_use_the_whole_ramp():
    values = RANDOM.random((2, 4, 4))
    picture = output_picture(values, PAPER)
    assert (picture.scale.ramp, picture.scale.low, picture.scale.high) == ("sequential", 0, values.max())
    assert_tile_shows(picture, 1, values[1])


def test_a_dead_layer_is_said_to_be():
    assert output_picture(np.zeros((4, 5, 5)), PAPER).caption == "All are equal (0). 4 channels of 5×5."


@pytest.mark.parametrize("shape", [(8, 100), (8, 1, 100), (8, 100, 1)])
def test_a_sequence_is_a_heat_map(shape):
    values = RANDOM.normal(size=shape)
    assert_tile_shows(output_picture(values, PAPER), 0, values.reshape(8, 100))


@pytest.mark.parametrize("shape", [(20,), (20, 1, 1), (1, 20)])
def test_a_vector_is_bars(shape):
    values = RANDOM.normal(size=shape)
    assert np.array_equal(output_picture(values, PAPER).values, values.ravel())


def test_among_more_bars_than_pixels_no_peak_is_lost():
    values = np.zeros(3136)
    values[[1001, 3135]] = 2, -2
    inked = bar_pixels(values, (100, 98), LIGHT, (-2, 2))[..., 3] > 0
    assert inked[:50, 1001 // 32].all() and inked[50:, 97].all() and inked.sum() == 100


@pytest.mark.parametrize("axes", [("channel", "step"), ("step", "feature")])
def test_steps_run_across_as_traces_or_strips(axes):
    few, many = RANDOM.normal(size=(3, 40)), RANDOM.normal(size=(9, 40))
    traces, strips = (output_picture(each.T if axes[0] == "step" else each, PAPER, axes) for each in (few, many))
    assert np.array_equal(traces.values, few)
    assert_tile_shows(strips, 0, many)


def test_an_output_and_its_target_share_a_scale():
    source, target = RANDOM.random((2, 1, 6, 6))
    parts = image_row(source * 9, target / 2 + 0.2, target, PAPER).parts
    assert list(parts) == ["Input", "Output", "Target"] and parts["Output"].scale == parts["Target"].scale
    for part, image in zip(parts.values(), (source * 9, target / 2 + 0.2, target), strict=True):
        assert_tile_shows(part, 0, image[0])


def test_classes_keep_their_order_and_mark_the_truth():
    picture = class_picture(np.array([0.2, 0.7, 0.1]), ("a", "b", "c"), 2, 10)
    assert (picture.names, picture.marked, picture.values.tolist()) == (("a", "b", "c"), 2, [0.2, 0.7, 0.1])


def test_of_many_classes_the_highest_and_the_true_one_are_kept():
    picture = class_picture(np.arange(100.0), tuple(map(str, range(100))), 5, 4)
    assert (picture.names, picture.marked) == (("5", "97", "98", "99"), 0)
    assert "of 100" in picture.caption


@pytest.mark.parametrize("channels", [1, 3])
def test_a_thumbnail_looks_like_its_image(channels):
    image = RANDOM.integers(0, 256, (channels, 28, 28)).astype(np.uint8)
    image[0, 0, :2] = 0, 255
    shown = tile_colours(thumbnail(image, Paper(56, 56)), 0, (28, 28)).astype(int)
    assert np.abs(shown - np.moveaxis(image, 0, -1)).max() <= 1


@pytest.mark.parametrize("shape", [(1,), (13,), (2, 900), (5, 300, 200), (2, 3, 4, 5)])
def test_any_sample_has_a_thumbnail(shape):
    assert max(thumbnail(RANDOM.random(shape), Paper(56, 56)).pixels.shape[:2]) <= 56


@pytest.mark.parametrize("steps_first", [False, True])
def test_a_window_of_a_few_signals_is_shown_as_traces(steps_first):
    rising = np.linspace(0, 1, 41)
    window = np.array([1000 * rising, -rising])
    lit = thumbnail(window.T if steps_first else window, Paper(40, 40)).values[0]
    assert lit.shape == (40, 40) and lit[:20].any(0).all() and lit.mean() < 0.1
    assert lit[18, 0] and lit[0, -1] and lit[20, 0] and lit[38, -1]
