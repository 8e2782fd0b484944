"""The arithmetic before the first layer and after the last, as source."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.exporting.description import in_quotes
from layerloom.core.formats.exporting.signature import Columns, ExportedInput, ExportedOutput, is_scaled, scaling_arrays
from layerloom.core.formats.torch_out.operations import reshaped
from layerloom.core.formats.torch_out.script import Script, items, real
from layerloom.core.program.values import Value

_NUMBERS_IN_A_LINE = 6

_LOG_MEL = '''class LogMel(nn.Module):
    """From a batch of clips to their log-mel spectrograms: bands, lowest first, by frames."""

    def __init__(self, rate, window, hop, fft, bands, low, high, floor):
        super().__init__()
        self.window, self.hop, self.fft, self.floor = window, hop, fft, floor
        mels = torch.tensor([low / 700, high / 700], dtype=torch.float64).log1p().tolist()
        edges = 700 * torch.linspace(*mels, bands + 2, dtype=torch.float64).expm1()[:, None]
        frequencies = torch.fft.rfftfreq(fft, 1 / rate, dtype=torch.float64)
        rising = (frequencies - edges[:-2]) / (edges[1:-1] - edges[:-2])
        falling = (edges[2:] - frequencies) / (edges[2:] - edges[1:-1])
        self.register_buffer("filters", torch.minimum(rising, falling).clamp(min=0).float(), persistent=False)
        self.register_buffer("hann", torch.hann_window(window, dtype=torch.float64).float(), persistent=False)

    def forward(self, clips):
        spectrum = torch.fft.rfft(clips.unfold(1, self.window, self.hop) * self.hann, self.fft)
        power = spectrum.real**2 + spectrum.imag**2
        return torch.log(self.filters @ power.transpose(1, 2) + self.floor)'''

_COLUMNS = '''class Columns(nn.Module):
    """From a table's cells to the network's values: a number as it is, and a category as a 1 among 0s.

    A number is given as its origin, which is taken off, and what then stands for a missing one.
    A category is given as the count of its categories.
    """

    def __init__(self, columns, dim):
        super().__init__()
        self.columns, self.dim = columns, dim

    def forward(self, table):
        values = []
        for column, cells in zip(self.columns, table.movedim(self.dim, -1).split(1, -1)):
            if isinstance(column, int):
                values.append((cells == torch.arange(column, device=cells.device)).to(cells.dtype))
            else:
                origin, fill = column
                values.append(torch.where(cells.isnan(), fill, cells - origin))
        return torch.cat(values, -1).movedim(-1, self.dim)'''


def preprocess(script: Script, each: ExportedInput, x: Value) -> Value:
    """From the raw batch to the scaled one, in the shape of the data's samples."""
    shape, y = each.part.shape, Value(each.part.shape)
    if sound := each.sound:
        script.helpers[_LOG_MEL] = None
        script.begin(f"{each.name}_log_mel")
        names = ("rate", "window", "hop", "fft", "bands", "low", "high", "floor")
        module = script.module(f"LogMel({items([f'{name}={getattr(sound, name)}' for name in names])})")
        script.say([y], f"{module}({{0}}).reshape(-1, {items(shape)})", [x])
    elif each.columns:
        script.helpers[_COLUMNS] = None
        script.begin(f"{each.name}_columns")
        script.say(
            [y], script.module(f"Columns([\n{_columns(each, each.columns)}], dim={each.axis + 1})") + "({0})", [x]
        )
    else:
        y = x
    script.begin(each.name)
    if not is_scaled(each.scaling):
        return y
    scale, offset = scaling_arrays(each.scaling, shape)
    times = " / 255" if each.scaling.scale == (1 / 255,) else _term(script, "*", "scale", scale, 1)
    return script.then("{0}" + times + _term(script, "+", "offset", offset, 0), y)


def postprocess(script: Script, each: ExportedOutput) -> Value:
    """Back to the target's own units."""
    if not is_scaled(each.scaling):
        return each.value
    script.begin(each.name)
    scale, offset = scaling_arrays(each.scaling, each.target_shape)
    code, less = reshaped(each.value, each.target_shape), _term(script, "-", "offset", offset, 0)
    y = script.then((f"({code}{less})" if less else code) + _term(script, "/", "scale", scale, 1), each.value)
    return y if each.target_shape == each.shape else script.then(f"{{0}}.reshape(-1, {items(each.shape)})", y)


def _term(script: Script, sign: str, name: str, values: Array, idle: float) -> str:
    if (values == idle).all():
        return ""
    if not values.ndim:
        flipped = {"+": "-", "-": "+"}.get(sign) if values < 0 else None
        return f" {flipped} {_short(-values)}" if flipped else f" {sign} {_short(values)}"
    view = f".view(-1{', 1' * (values.ndim - 1)})" * (values.ndim > 1)
    return f" {sign} {script.buffer(name, f'torch.tensor({_rows([_short(each) for each in values.flat])}){view}')}"


def _columns(each: ExportedInput, columns: Columns) -> str:
    lines = []
    for feature, first in zip(each.part.features, np.unique(columns.source, return_index=True)[1], strict=True):
        number = f"({_short(columns.origin[first])}, {_short(columns.fill[first])})"
        lines.append(f"    {feature.size if feature.kind == 'category' else number},  # {in_quotes(feature.column)}\n")
    return "".join(lines)


def _short(value: Array) -> str:
    """The fewest digits that give the same float32."""
    return real(float(str(np.float32(value))))


def _rows(entries: list[str]) -> str:
    if len(items(entries)) < 40:
        return f"[{items(entries)}]"
    rows = (entries[start : start + _NUMBERS_IN_A_LINE] for start in range(0, len(entries), _NUMBERS_IN_A_LINE))
    return "[\n" + "".join(f"    {items(row)},\n" for row in rows) + "]"
