"""Every kind of picture file decodes to the pixels that were put into it."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from layerloom.core.data.media.decoding import Unusable, read_bytes
from layerloom.core.data.media.picture import Oddity
from layerloom.core.data.media.pictures import picture_in
from support.media_files import noise, save_picture

GREY, COLOUR, DEEP = noise(10, 14), noise(10, 14, 3), noise(10, 14, dtype=np.uint16)


def decode_picture(path):
    return picture_in(read_bytes(str(path)))


def planes(pixels):
    return pixels[None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)


def assert_holds(path, expected):
    pixels = decode_picture(path).pixels
    assert pixels.dtype == expected.dtype
    np.testing.assert_array_equal(pixels, expected)


def tiff(tmp_path, pixels, **options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    return tmp_path / "a.tif"


@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [(suffix, pixels) for suffix in ("png", "bmp", "tif", "ppm", "jp2") for pixels in (GREY, COLOUR)]
    + [("webp", COLOUR), ("gif", GREY), ("png", DEEP), ("tif", DEEP), ("pgm", DEEP)]
    + [("tif", noise(10, 14, dtype=np.float32) - 0.5)],
)
def test_lossless_files_keep_every_value_whatever_their_suffix_says(tmp_path, suffix, pixels):
    save_picture(tmp_path / f"a.{suffix}", pixels, lossless=True)
    assert_holds((tmp_path / f"a.{suffix}").rename(tmp_path / "a.jpg"), planes(pixels))


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif", "pbm"])
def test_one_bit_is_black_and_white(tmp_path, suffix):
    assert_holds(save_picture(tmp_path / f"a.{suffix}", GREY > 99), planes(np.uint8(255) * (GREY > 99)))


def test_a_fax_has_white_at_zero(tmp_path):
    path = tiff(tmp_path, GREY > 99, photometric="miniswhite")
    assert_holds(path, planes(np.array(Image.open(path).convert("L"))))
    assert_holds(save_picture(path, GREY > 99, compression="group4"), planes(np.uint8(255) * (GREY > 99)))


def test_sixteen_bit_colour_png_keeps_its_lower_bits(tmp_path):
    pixels = noise(10, 14, 3, dtype=np.uint16, top=4095)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    assert_holds(tmp_path / "a.png", planes(pixels))


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "tif"])
def test_a_palette_gives_its_colours(tmp_path, suffix):
    image = Image.fromarray(COLOUR).quantize(16)
    assert_holds(save_picture(tmp_path / f"a.{suffix}", image), planes(np.array(image.convert("RGB"))))


@pytest.mark.parametrize(("suffix", "mode"), [("jpg", "CMYK"), ("tif", "CMYK"), ("tif", "YCbCr"), ("tif", "LAB")])
def test_other_colour_spaces_become_rgb(tmp_path, suffix, mode):
    flat = Image.new("RGB", (16, 16), (200, 40, 90))
    pixels = decode_picture(save_picture(tmp_path / f"a.{suffix}", flat.convert(mode))).pixels
    np.testing.assert_allclose(pixels, planes(np.array(flat)), atol=4)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_transparency_is_filled_with_white(tmp_path, suffix):
    image = Image.fromarray(np.dstack([COLOUR, GREY]))
    expected = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    picture = decode_picture(save_picture(tmp_path / f"a.{suffix}", image, lossless=True))
    np.testing.assert_allclose(picture.pixels, planes(np.array(expected)), atol=1)
    assert picture.oddities == Oddity.TRANSPARENT


@pytest.mark.parametrize("ink", [0, 255])
def test_a_drawing_that_is_only_in_the_alpha_channel_stays_visible(tmp_path, ink):
    drawn = GREY > 99
    path = save_picture(tmp_path / "a.png", np.dstack([np.full_like(GREY, ink), np.uint8(255) * drawn]))
    assert_holds(path, planes(np.where(drawn, ink, 255 - ink).astype(np.uint8)))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_pictures_are_turned_upright_as_pillow_turns_them(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    path = save_picture(tmp_path / f"a.{suffix}", COLOUR, exif=exif)
    assert_holds(path, planes(np.array(ImageOps.exif_transpose(Image.open(path)))))


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_damaged_exif_does_not_cost_the_picture(tmp_path):
    path = save_picture(tmp_path / "a.jpg", COLOUR, exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert decode_picture(path).size == (10, 14)


def test_only_an_animation_is_called_one(tmp_path):
    more = {"save_all": True, "append_images": [Image.fromarray(255 - COLOUR)]}
    assert decode_picture(save_picture(tmp_path / "a.png", COLOUR, **more)).oddities == Oddity.ANIMATED
    assert not decode_picture(save_picture(tmp_path / "phone.jpg", COLOUR, format="MPO", **more)).oddities


@pytest.mark.parametrize(
    "options",
    [{"compression": name} for name in ("lzw", "zlib", "packbits", "zstd", "lzma", "jpeg2000")]
    + [{"compression": "lzw", "predictor": True}, {"byteorder": ">"}, {"bigtiff": True}, {"tile": (16, 16)}],
    ids=str,
)
def test_tiff_in_its_many_encodings(tmp_path, options):
    assert_holds(tiff(tmp_path, DEEP, **options), planes(DEEP))


def test_jpeg_within_tiff(tmp_path):
    flat = np.full((32, 32, 3), (200, 40, 90), np.uint8)
    np.testing.assert_allclose(decode_picture(tiff(tmp_path, flat, compression="jpeg")).pixels, planes(flat), atol=3)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.uint32, np.float16, np.float64])
def test_other_number_types_keep_their_values(tmp_path, dtype):
    pixels = (GREY * 4.0 - (0 if dtype == np.uint32 else 500)).astype(dtype)
    assert_holds(tiff(tmp_path, pixels), planes(pixels.astype(np.float32)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"photometric": "minisblack"},
        {"photometric": "minisblack", "planarconfig": "separate"},
        {"photometric": "minisblack", "truncate": True},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CYX"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("count", [2, 4, 5])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pages_and_stains_are_channels(tmp_path, options, count):
    stack = noise(count, 10, 14, dtype=np.uint16)
    path = tiff(tmp_path, stack, **options)
    assert_holds(path, stack)
    assert decode_picture(path).planes


def test_one_plane_saved_with_its_whole_stacks_description_is_one_plane(tmp_path):
    description = "ImageJ=1.54f\nimages=30\nslices=30\n"
    assert_holds(tiff(tmp_path, DEEP, description=description, metadata=None), planes(DEEP))


def test_a_thumbnail_is_no_channel_and_other_pages_are_mentioned(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        writer.write(DEEP)
        writer.write(GREY[:5, :7], subfiletype=1)
        writer.write(DEEP + 1)
    assert_holds(tmp_path / "a.tif", np.stack([DEEP, DEEP + 1]))
    assert not decode_picture(tmp_path / "a.tif").oddities
    tifffile.imwrite(tmp_path / "a.tif", GREY[:5], append=True)
    assert decode_picture(tmp_path / "a.tif").oddities == Oddity.OTHER_PAGES


def test_a_masked_ratio_picture_is_used_with_zeros_for_its_nans(tmp_path):
    ratio = np.where(GREY > 99, np.float32(1.5), np.float32("nan"))
    assert_holds(tiff(tmp_path, ratio), planes(np.nan_to_num(ratio)))
    assert decode_picture(tmp_path / "a.tif").oddities == Oddity.NOT_FINITE
    with pytest.raises(Unusable, match="every value in it is NaN"):
        decode_picture(tiff(tmp_path, ratio * np.nan))


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp", "webp", "gif", "tiff", "lzw", "pages", "deep png"])
def test_a_file_cut_short_anywhere_is_never_taken_for_whole(tmp_path, kind, capfd):
    file, pixels = io.BytesIO(), noise(40, 40, 3)
    if kind in ("lzw", "pages"):
        options = {"compression": "lzw"} if kind == "lzw" else {}
        tifffile.imwrite(file, planes(pixels), photometric="minisblack", **options)
    elif kind == "deep png":
        file.write(imagecodecs.png_encode(noise(40, 40, 3, dtype=np.uint16)))
    else:
        Image.fromarray(pixels).save(file, kind)
    data = file.getvalue()
    for size in np.linspace(1, 0.9 * len(data), 25).astype(int):
        (tmp_path / "a.png").write_bytes(data[:size])
        with pytest.raises(Unusable, match=r"the file is damaged or cut short|it is not a picture"):
            decode_picture(tmp_path / "a.png")
    assert capfd.readouterr() == ("", "")


def test_a_copy_that_ends_in_zeros_is_damaged_but_padding_after_the_end_is_not(tmp_path):
    save_picture(path := tmp_path / "a.jpg", noise(40, 40, 3))
    data = path.read_bytes()
    path.write_bytes(data + bytes(500))
    assert decode_picture(path).size == (40, 40)
    path.write_bytes(data[:900] + bytes(9000))
    with pytest.raises(Unusable, match="cut short"):
        decode_picture(path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"<html>Not found</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "HEIC picture, which must first be saved as JPEG"),
    ],
)
def test_what_is_no_picture_says_what_it_is(tmp_path, data, cause):
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(Unusable, match=cause):
        decode_picture(tmp_path / "a.jpg")


@pytest.mark.parametrize("side", [17_000, 1_000_000])
@pytest.mark.filterwarnings("ignore:Image size")
def test_too_many_pixels_are_refused_on_the_headers_word(tmp_path, side):
    save_picture(path := tmp_path / "a.png", GREY)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(Unusable, match="268,435,456 pixels"):
        decode_picture(path)


def test_too_many_pages_are_refused(tmp_path):
    with pytest.raises(Unusable, match="more than 1,024 pages"):
        decode_picture(tiff(tmp_path, noise(1025, 2, 2), imagej=True, truncate=True))
