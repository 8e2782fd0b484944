from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerloom.widgets.views.pictures.colours import NOT_FINITE, ramp_colours
from layerloom.widgets.views.pictures.grid import WIDE_GAP
from layerloom.widgets.views.pictures.kinds import Bars, Mosaic, Paper
from layerloom.widgets.views.pictures.mosaic import RULE
from layerloom.widgets.views.pictures.outputs import output_picture
from layerloom.widgets.views.pictures.paper import Viewport
from layerloom.widgets.views.pictures.weights import weight_picture
from support.pictures import assert_colours_show, assert_tile_shows, tile_colours

PAPER = Paper(170, 380)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("dark", [False, True])
def test_each_filter_is_a_tile_on_one_scale_about_zero(dark):
    weight = normal(6, 1, 5, 4)
    picture = weight_picture(weight, Paper(170, 380, dark))
    reach = np.abs(weight).max()
    assert (picture.scale.low, picture.scale.high) == (-reach, reach)
    assert picture.scale.ramp == ("diverging-dark" if dark else "diverging")
    for number in range(6):
        assert_tile_shows(picture, number, weight[number, 0])
    assert picture.caption == "6 filters of 5×4."


def test_negative_is_blue_positive_is_red_and_zero_is_neutral():
    picture = weight_picture(np.array([[[[-1, 0, 1.0]]]]), PAPER)
    negative, zero, positive = tile_colours(picture, 0, (1, 3))[0].astype(int)
    assert negative[2] > 2 * negative[0] and positive[0] > 2 * positive[2] and np.ptp(zero) < 5


def test_a_few_filters_shrink_a_little_rather_than_leave_some_out_of_sight():
    picture = weight_picture(np.arange(392.0).reshape(8, 1, 7, 7), Paper(150, 90))
    assert picture.caption == "8 filters of 7×7." and (picture.grid.rows, picture.grid.columns) == (4, 2)


def test_gaps_between_coarse_filters_are_grey_so_that_they_cannot_pass_for_zeros():
    picture = weight_picture(normal(7, 1, 3, 3), Paper(120, 240, dark=True))
    rows, columns = picture.grid.box(0)
    assert (picture.pixels[rows, columns.stop : columns.stop + WIDE_GAP] == (*RULE, 255)).all()
    assert not picture.pixels[picture.grid.box(7)].any()


def test_gaps_between_fine_tiles_and_spare_places_are_clear():
    picture = weight_picture(normal(7, 1, 20, 20), Paper(120, 240))
    covered = np.zeros(picture.pixels.shape[:2], bool)
    for number in range(7):
        covered[picture.grid.box(number)] = True
    assert not covered.all()
    assert np.array_equal(picture.pixels[..., 3], covered * 255)


def test_filters_on_a_colour_image_are_in_colour():
    weight = normal(8, 3, 3, 3)
    picture = weight_picture(weight, PAPER, sample=(3, 32, 32))
    expected = (np.moveaxis(weight[5], 0, -1) / np.abs(weight).max() + 1) * 127.5
    assert np.abs(tile_colours(picture, 5, (3, 3)) - expected).max() <= 1.01


@pytest.mark.parametrize("channels", [3, 6])
def test_deeper_filters_have_a_column_each_and_a_row_for_each_channel(channels):
    weight = normal(16, channels, 5, 5)
    picture = weight_picture(weight, PAPER)
    assert (picture.grid.rows, picture.grid.columns) == (channels, 16)
    assert_tile_shows(picture, 2 * 16 + 7, weight[7, 2])


def test_a_first_dense_layer_takes_the_shape_of_its_input_and_the_rest_lies_below():
    weight = normal(256, 784)
    picture = weight_picture(weight, PAPER, sample=(1, 28, 28))
    assert picture.caption == "256 units as inputs of 28×28; drag for more."
    assert_tile_shows(picture, 12, weight[12].reshape(28, 28))
    bottom = replace(picture, paper=replace(PAPER, viewport=Viewport(top=1)))
    last = bottom.pixels[-picture.grid.height :, picture.grid.box(255)[1], :3]
    middles = ((np.arange(28) + 0.5) * len(last) / 28).astype(int)
    assert_colours_show(last[middles][:, middles], picture.scale, weight[255].reshape(28, 28))


@pytest.mark.parametrize(("shape", "sample"), [((10, 84), None), ((64, 8), (20, 8)), ((16, 8, 1, 1), None)])
def test_other_matrices_are_heat_maps(shape, sample):
    weight = normal(*shape)
    assert_tile_shows(weight_picture(weight, PAPER, sample), 0, weight.reshape(shape[:2]))


def test_a_huge_matrix_keeps_a_pixel_for_each_value_and_says_that_there_is_more():
    weight = normal(128, 3136)
    picture = weight_picture(weight, PAPER)
    assert picture.caption == "128 units down, 3,136 inputs across; drag for more."
    assert_tile_shows(picture, 0, weight[:, :380])


def test_one_dimensional_filters_are_tiles_of_channels_by_taps():
    weight = normal(4, 3, 7)
    assert_tile_shows(weight_picture(weight, PAPER, sample=(3, 100)), 3, weight[3])


def test_a_vector_is_bars():
    bias = normal(12)
    assert np.array_equal(weight_picture(bias, PAPER).values, bias)


def test_constant_weights_are_one_colour_and_said():
    picture = weight_picture(np.zeros((2, 1, 3, 3)), PAPER)
    assert picture.caption.startswith("All are equal (0).")
    assert (tile_colours(picture, 1, (3, 3)) == ramp_colours("diverging")[127]).all()


def test_values_that_are_not_finite_stand_out_and_leave_the_scale_alone():
    weight = np.array([[[[np.nan, 2], [-np.inf, -1]]]], np.float32)
    picture = weight_picture(weight, PAPER)
    assert (picture.scale.low, picture.scale.high) == (-2, 2)
    assert (tile_colours(picture, 0, (2, 2))[:, 0] == NOT_FINITE).all()
    assert picture.caption.startswith("2 of 4 values are NaN or infinite")


@pytest.mark.filterwarnings("error")
@settings(deadline=None, max_examples=150)
@given(
    shape=st.lists(st.sampled_from([1, 1, 2, 3, 5, 17]), min_size=1, max_size=5),
    fill=st.sampled_from([None, 0, np.nan, np.inf, -3e38, 1e-45]),
    room=st.tuples(st.integers(0, 400), st.integers(0, 400)),
)
def test_any_array_draws_within_any_room(shape, fill, room):
    array = normal(*shape) if fill is None else np.full(shape, fill, np.float32)
    paper = Paper(*room)
    for picture in (weight_picture(array, paper, (3, 8, 8)), output_picture(array, paper)):
        assert isinstance(picture, Mosaic | Bars) and picture.caption
        if isinstance(picture, Mosaic):
            assert 0 < picture.pixels.shape[0] <= paper.room[0] and 0 < picture.pixels.shape[1] <= paper.room[1]


@pytest.mark.parametrize("shape", [(16, 1, 3, 3), (64, 1, 7, 7)])
def test_coarse_filters_stand_well_apart(shape):
    assert weight_picture(normal(*shape), Paper(178, 294)).grid.gap == WIDE_GAP
