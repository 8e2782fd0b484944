"""Pictures of any size that a detector is given as arrays."""

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, format_shape
from layerloom.core.data.dataset import Origins
from layerloom.core.data.errors import DataError
from layerloom.core.data.loading import as_array
from layerloom.core.data.media.converting import brought_to
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.media.picture import check_size, finished
from layerloom.core.data.raw import RawInputs


def fitted_pictures(source: ArrayLike, format: PictureFormat) -> RawInputs | None:
    """From one picture, a batch or a list of them, channels first or last. None if they have the working size."""
    originals = [_channels_first(each, format) for each in _samples(source, format)]
    if all(each.shape == format.shape for each in originals):
        return None
    samples = []
    for number, pixels in enumerate(originals):
        try:
            check_size(pixels.shape[1], pixels.shape[2], len(pixels))
            picture = finished(pixels, planes=format.planes or len(pixels) not in (1, 3))
            samples.append(brought_to(picture, format, float(picture.pixels.min()), float(picture.pixels.max())))
        except Unusable as fault:
            raise DataError(f"The input, sample {number}: {fault}.") from None
    sizes = np.array([each.shape[1:] for each in originals])
    return RawInputs((np.stack(samples),), origins=Origins(sizes=sizes, originals=originals))


def _samples(source: ArrayLike, format: PictureFormat) -> list[Array]:
    if isinstance(source, list | tuple) and all(isinstance(each, np.ndarray) for each in source):
        return list(map(np.asarray, source))
    array = as_array(source, "The input")
    has_channels = array.ndim == 3 and not {array.shape[0], array.shape[2]}.isdisjoint({3, format.channels})
    is_greys = array.ndim == 3 and format.channels == 1 and array.shape[1:] == format.shape[1:]
    return [array] if array.ndim < 3 or (has_channels and not is_greys) else list(array)


def _channels_first(pixels: Array, format: PictureFormat) -> Array:
    if pixels.ndim not in (2, 3):
        raise DataError(
            f"The input: a picture has a height, a width and any channels, not {format_shape(pixels.shape)}."
        )
    if pixels.ndim == 2:
        return pixels[None]
    return pixels.transpose(2, 0, 1) if pixels.shape != format.shape and pixels.shape[2] < len(pixels) else pixels
