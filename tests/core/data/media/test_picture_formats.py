"""Choosing a format for a set of pictures, and bringing any picture to one."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from layerloom.core.data.errors import DataError
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.media.loading import load_pictures
from layerloom.core.data.media.picture_codec import working_size
from layerloom.core.errors import SettingError
from support.media_files import noise, read_media, save_picture

GREY = noise(8, 8)


def saved(folder, *pictures):
    paths = [str(folder / f"{number}.tif") for number in range(len(pictures))]
    for path, pixels in zip(paths, pictures, strict=True):
        tifffile.imwrite(path, pixels, photometric="rgb" if pixels.shape[2:] == (3,) else "minisblack")
    return paths


def told(media):
    return "\n".join(f"{problem.where}: {problem.message}" for problem in (*media.skipped(), *media.problems))


@pytest.mark.parametrize(
    ("size", "working"),
    [
        ((16, 24), (16, 24)),
        ((128, 128), (128, 128)),
        ((2048, 2048), (128, 128)),
        ((3024, 4032), (112, 144)),
        ((1, 4000), (1, 4000)),
        ((2, 100_000), (1, 8192)),
    ],
)
def test_the_working_size(size, working):
    assert working_size(*size) == working


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 1.01), (np.uint16, 0.6), (np.float32, 1e-5)])
@pytest.mark.parametrize("size", [(16, 20), (70, 90)])
def test_resizing_is_pytorchs_antialiased_bilinear(tmp_path, dtype, tolerance, size):
    torch = pytest.importorskip("torch")
    pixels = noise(50, 61, 3, dtype=dtype)
    media = load_pictures(saved(tmp_path, pixels), size=size)
    batch = torch.tensor(pixels.transpose(2, 0, 1)[None].astype(np.float64))
    assert media.array.dtype == dtype
    expected = torch.nn.functional.interpolate(batch, size, mode="bilinear", antialias=True)
    np.testing.assert_allclose(media.array, expected, atol=tolerance)


def test_fine_lines_in_a_large_picture_turn_grey_and_not_into_bands(tmp_path):
    lines = np.tile(np.array([0, 255], np.uint8), (1024, 512))
    media = load_pictures([save_picture(tmp_path / "a.png", lines)])
    assert media.format.shape == (1, 128, 128)
    assert media.found == (("1024×1024, 8-bit grey", 1),)
    np.testing.assert_allclose(media.array[..., 1:-1], 127.5, atol=0.5)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_large_jpeg_decoded_at_a_fraction_looks_as_if_decoded_whole(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    smooth = Image.fromarray(noise(6, 8, 3)).resize((803, 601), Image.Resampling.BICUBIC)
    path = save_picture(tmp_path / "a.jpg", smooth, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(path))
    media = load_pictures([path], size=(16, 20))
    assert media.found == ((f"{upright.height}×{upright.width}, 8-bit colour", 1),)
    expected = np.array(upright.resize((20, 16), Image.Resampling.BILINEAR)).transpose(2, 0, 1)
    np.testing.assert_allclose(media.array[0], expected, atol=3)


def test_cropping_and_padding_keep_the_proportions(tmp_path):
    wide = np.repeat(np.array([[50, 100, 100, 200]], np.uint8), 2, 0)
    (path,) = saved(tmp_path, wide)
    assert read_media(path, PictureFormat(1, 2, 2, fit="crop"))[0].tolist() == [[[100, 100]] * 2]
    padded, notes = read_media(path, PictureFormat(1, 4, 4, fit="pad"))
    assert padded[0].tolist() == [[0] * 4, *wide.tolist(), [0] * 4]
    assert notes == ("Padded to the proportions of the working size, 4×4.",)


def test_grey_among_colour_becomes_colour_and_the_commonest_size_wins(tmp_path):
    media = load_pictures(saved(tmp_path, noise(8, 8, 3), GREY, noise(20, 30)))
    assert media.format == PictureFormat(3, 8, 8)
    np.testing.assert_array_equal(media.array[1], [GREY] * 3)
    assert "1.tif, 2.tif: Grey" in told(media)
    assert "2.tif: Stretched" in told(media)


def test_one_screenshot_does_not_make_a_grey_set_colour(tmp_path):
    colour = noise(8, 8, 3)
    media = load_pictures(saved(tmp_path, *[GREY] * 60, colour))
    np.testing.assert_allclose(media.array[60, 0], np.array(Image.fromarray(colour).convert("L")), atol=1)
    assert "60.tif: Turned from colour to grey" in told(media)


@pytest.mark.parametrize("white", [4095, 65535])
def test_eight_bits_among_a_cameras_take_that_cameras_scale(tmp_path, white):
    deep = np.rint(GREY * (white / 255)).astype(np.uint16)
    media = load_pictures(saved(tmp_path, deep, GREY))
    assert (media.format.depth, media.format.white) == ("uint16", white)
    np.testing.assert_array_equal(media.array, [[deep], [deep]])
    assert "1.tif: Converted from 8-bit to 16-bit" in told(media)


def test_the_format_comes_from_all_files_and_not_from_those_surveyed(tmp_path, monkeypatch):
    monkeypatch.setattr("layerloom.core.data.media.filling._MOST_SURVEYED", 1)
    for odd in range(3):
        pictures = [GREY] * 3
        pictures[odd] = noise(8, 8, 3, dtype=np.uint16)
        media = load_pictures(saved(tmp_path, *pictures), cache=False)
        assert media.format == PictureFormat(3, 8, 8, "uint16", white=65535)
        np.testing.assert_array_equal(media.array[odd - 1], [GREY.astype(int) * 257] * 3)


def test_a_deeper_cameras_pictures_are_kept_as_they_are_and_named(tmp_path):
    twelve_bits = PictureFormat(1, 8, 8, "uint16", white=4095)
    media = load_pictures(saved(tmp_path, GREY * np.uint16(20), GREY * np.uint16(257)), twelve_bits)
    np.testing.assert_array_equal(media.array[1, 0], GREY * np.uint16(257))
    (problem,) = media.problems
    assert problem.where.endswith("1.tif") and "stay under 4,096" in problem.message


def test_a_stack_with_a_missing_stain_is_skipped_and_named(tmp_path):
    stack = noise(5, 8, 8)
    media = load_pictures(saved(tmp_path, stack, stack[:4], stack + 1, GREY))
    assert (media.format.channels, media.usable.tolist()) == (5, [True, False, True, False])
    assert "1.tif: Skipped, because it has 4 channels or pages, and 5 are needed." in told(media)
    assert not media.array[1].any()


@pytest.mark.parametrize(
    ("pixels", "format", "expected"),
    [
        (GREY * np.uint16(257), PictureFormat(1, 8, 8), GREY),
        (GREY.astype(np.uint16), PictureFormat(1, 8, 8), GREY),
        (GREY / np.float32(255), PictureFormat(1, 8, 8), GREY),
        (GREY.astype(np.float32), PictureFormat(1, 8, 8), GREY),
        (GREY * np.float32(9), PictureFormat(1, 8, 8, "uint16", white=4095), GREY * 9.0),
        (GREY, PictureFormat(1, 8, 8, "float32"), GREY / 255),
        (GREY * np.uint16(257), PictureFormat(1, 8, 8, "float32"), GREY / 255),
    ],
)
def test_another_depth_is_converted_with_a_word_about_it(tmp_path, pixels, format, expected):
    sample, notes = read_media(saved(tmp_path, pixels)[0], format)
    np.testing.assert_allclose(sample[0], expected, atol=1e-6)
    assert len(notes) == 1
    assert notes[0].startswith("Converted from")


@pytest.mark.parametrize(
    ("pixels", "format", "cause"),
    [
        (GREY * np.uint16(9), PictureFormat(1, 8, 8), "nearly black among 8-bit pictures"),
        (GREY - np.float32(99), PictureFormat(1, 8, 8), "its values run from -99"),
        (GREY, PictureFormat(3, 8, 8, planes=True), "it has 1 channel, and 3 are needed"),
        (noise(2, 8, 8), PictureFormat(1, 8, 8), "it has 2 channels or pages, and 1 is needed"),
    ],
)
def test_what_only_a_guess_could_convert_is_refused(tmp_path, pixels, format, cause):
    with pytest.raises(DataError, match=rf"0\.tif: .*{cause}"):
        read_media(saved(tmp_path, pixels)[0], format)


def test_digests_follow_the_pixels_and_not_the_file_type(tmp_path):
    colour = noise(8, 8, 3)
    paths = [save_picture(tmp_path / f"a.{suffix}", colour) for suffix in ("png", "bmp", "tif")]
    digests = load_pictures([*paths, save_picture(tmp_path / "b.png", colour[::-1]), str(tmp_path / "gone")]).digests
    assert digests[0] == digests[1] == digests[2] != digests[3] != digests[4] == 0


def test_with_no_usable_file_the_first_is_named(tmp_path):
    with pytest.raises(DataError, match=r"a\.png: there is no such file\. None of the 2 pictures"):
        load_pictures([str(tmp_path / "a.png"), str(tmp_path)])


@pytest.mark.parametrize(
    "make",
    [
        lambda: PictureFormat(2, 8, 8),
        lambda: PictureFormat(1, 0, 8),
        lambda: PictureFormat(1, 8, 8.0),
        lambda: PictureFormat(1, 8, 8, "object"),
        lambda: PictureFormat(1, 8, 8, white=float("nan")),
        lambda: PictureFormat(1000, 8000, 8000, planes=True),
        lambda: SoundFormat(window=600),
        lambda: SoundFormat(high=9000),
        lambda: SoundFormat(hop=1),
        lambda: SoundFormat(floor=0),
    ],
)
def test_a_format_that_makes_no_sense_is_refused(make):
    with pytest.raises(SettingError):
        make()
