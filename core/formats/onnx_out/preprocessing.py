"""The arithmetic before the first layer and after the last."""

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.mel import hann_window, mel_filters
from layerloom.core.data.schema import Scaling
from layerloom.core.formats.exporting.signature import Columns, ExportedInput, ExportedOutput, is_scaled, scaling_arrays
from layerloom.core.formats.onnx_out.draft import Draft, Tensor


def preprocess(draft: Draft, each: ExportedInput, x: Tensor) -> Tensor:
    """From the raw batch to the scaled one, in the shape of the data's samples."""
    shape = each.part.shape
    if each.sound:
        x = draft.reshape(_log_mel(draft, each.sound, x), shape)
    elif each.columns:
        x = _columns(draft, each.columns, x, each.axis, len(shape))
    scale, offset = _scaling(draft, each.scaling, shape)
    x = draft.add("Mul", x, scale) if scale else x
    return draft.add("Add", x, offset) if offset else x


def postprocess(draft: Draft, each: ExportedOutput, y: Tensor) -> Tensor:
    """Back to the target's own units."""
    if not is_scaled(each.scaling):
        return y
    if each.target_shape == each.shape or len(each.scaling.scale) == len(each.scaling.offset) == 1:
        scale, offset = _scaling(draft, each.scaling, each.shape)
    else:
        scales, offsets = (part.reshape(each.shape) for part in each.scaling.spread(each.target_shape))
        scale, offset = draft.constant(scales, "scale"), draft.constant(offsets, "offset")
    y = draft.add("Sub", y, offset) if offset else y
    return draft.add("Div", y, scale) if scale else y


def sound_numbers(sound: SoundFormat) -> int:
    """At most how many constants the log-mel step needs."""
    return (sound.fft + 2) * (sound.window + sound.bands)


def _scaling(draft: Draft, scaling: Scaling, shape: Shape) -> tuple[Tensor | None, Tensor | None]:
    scale, offset = scaling_arrays(scaling, shape)
    return (
        draft.constant(scale, "scale") if (scale != 1).any() else None,
        draft.constant(offset, "offset") if offset.any() else None,
    )


def _columns(draft: Draft, columns: Columns, x: Tensor, axis: int, axes: int) -> Tensor:
    def along(values: Array, name: str) -> Tensor:
        return draft.constant(values.reshape(-1, *[1] * (axes - axis - 1)), name, values.dtype)

    is_category = columns.category >= 0
    cells = draft.add("Gather", x, draft.whole(columns.source, "columns"), axis=axis + 1) if is_category.any() else x
    numbers = draft.add("Sub", cells, along(columns.origin, "origin")) if columns.origin.any() else cells
    numbers = draft.add("Where", draft.add("IsNaN", cells), along(columns.fill, "fill"), numbers)
    if not is_category.any():
        return numbers
    matches = draft.add("Equal", cells, along(columns.category.astype(np.float32), "category"))
    return draft.add("Where", along(is_category, "is_category"), draft.add("Cast", matches, to=1), numbers)


def _log_mel(draft: Draft, sound: SoundFormat, x: Tensor) -> Tensor:
    """The Fourier transform is a convolution, which every runtime has, where few have STFT."""
    filters = mel_filters(sound)
    bins = np.flatnonzero(filters.any(0)) if filters.any() else np.zeros(1, int)
    angles = 2 * np.pi * np.outer(bins, np.arange(sound.window)) / sound.fft
    waves = np.concatenate([np.cos(angles), np.sin(angles)]) * hann_window(sound.window)
    signal = draft.reshape(x, (1, sound.length))
    spectrum = draft.add("Conv", signal, draft.constant(waves[:, None], "fourier"), strides=[sound.hop])
    bands = draft.constant(np.tile(filters[:, bins], 2), "mel")
    return draft.add(
        "Log", draft.add("Add", draft.add("MatMul", bands, draft.add("Mul", spectrum, spectrum)), sound.floor)
    )
