"""Convolutions and pools as PyTorch's functions."""

from layerloom.core.arrays import Shape
from layerloom.core.formats.exporting.windows import rounds_up, spare
from layerloom.core.formats.torch_out.script import Script, margins, options, size
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.window import Window


def padded(window: Window, value: str = "") -> str:
    return f"F.pad({{0}}, {margins(window.before, window.after)}{value})"


def filter_options(window: Window, groups: int, padding: Shape = (0,)) -> str:
    return options(
        stride=(size(window.stride), 1),
        padding=(size(padding), 0),
        dilation=(size(window.dilation), 1),
        groups=(groups, 1),
    )


def convolve(script: Script, op: Convolve) -> str:
    weight, bias = script.weight(op.weight), script.weight(op.bias)
    if not op.transposed:
        return _convolved(op.window, f"{weight}, {bias}", op.groups)
    return _spread(op, weight, op.groups) + (f" + {bias}{by_axis(op.y.shape, 0)}" if op.bias else "")


def by_axis(shape: Shape, axis: int) -> str:
    """What makes a row broadcast along that axis of a sample."""
    return f"[:{', None' * (len(shape) - axis - 1)}]" if axis < len(shape) - 1 else ""


def max_pool(script: Script, op: MaxPool) -> str:
    window, places = op.window, ", return_indices=True" * (len(op.outputs) > 1)
    function = f"F.max_pool{len(window.size)}d"
    if not _pads_itself(window, op.x.shape[1:]):
        return f"{function}({padded(window, ', value=-torch.inf')}, {size(window.size)}, {size(window.stride)}{places})"
    return f"{function}({{0}}, {_pool_options(window)}{', ceil_mode=True' * (window.before != window.after)}{places})"


def unpool(script: Script, op: Unpool) -> str:
    window, space = op.window, op.y.shape[1:]
    function = f"F.max_unpool{len(space)}d"
    if _pads_itself(window, space):
        return f"{function}({{0}}, {{1}}, {_pool_options(window)}, output_size={space})"
    whole = f"{function}({{0}}, {{1}}, {size(window.size)}, {size(window.stride)}, output_size={window.padded(space)})"
    return f"F.pad({whole}, {margins(_negative(window.before), _negative(window.after))})"


def average_pool(script: Script, op: AveragePool) -> str:
    window, channels = op.window, op.x.shape[0]
    function = f"F.avg_pool{len(window.size)}d"
    if max(window.dilation) > 1:
        return _convolved(window, f"{{0}}.new_full({(channels, 1, *window.size)}, 1 / {window.taps})", channels)
    if window.before == window.after and _within_half(window):
        return f"{function}({{0}}, {_pool_options(window)})"
    return f"{function}({padded(window)}, {size(window.size)}, {size(window.stride)})"


def spread(script: Script, op: Spread) -> str:
    return _spread(op, f"{{0}}.new_ones({(op.x.shape[0], 1, *op.window.size)})", op.x.shape[0])


def _convolved(window: Window, weights: str, groups: int) -> str:
    x, padding = ("{0}", window.before) if window.before == window.after else (padded(window), (0,))
    return f"F.conv{len(window.size)}d({x}, {weights}{filter_options(window, groups, padding)})"


def _spread(op: Convolve | Spread, weight: str, groups: int) -> str:
    window = op.window
    whole = f"F.conv_transpose{len(window.size)}d({{0}}, {weight}{filter_options(window, groups)})"
    extra = spare(window, op.x.shape[1:], op.y.shape[1:])
    after = tuple(more - cut for more, cut in zip(extra, window.after, strict=True))
    return f"F.pad({whole}, {margins(_negative(window.before), after)})" if any(window.before + after) else whole


def _pool_options(window: Window) -> str:
    kernel = size(window.size)
    return kernel + options(stride=(size(window.stride), kernel), padding=(size(window.before), 0))


def _within_half(window: Window) -> bool:
    return all(2 * pad <= length for pad, length in zip(window.before, window.size, strict=True))


def _pads_itself(window: Window, space: Shape) -> bool:
    return _within_half(window) and (window.before == window.after or rounds_up(window, space))


def _negative(lengths: Shape) -> Shape:
    return tuple(-length for length in lengths)
