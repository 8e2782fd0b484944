"""The header: what a program may call, and all that its author needs to know."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.formats.c_out.ends import quantising_line
from layerloom.core.formats.c_out.file_names import header_name, prefix_of
from layerloom.core.formats.c_out.grids import Grid
from layerloom.core.formats.c_out.plan import Integers, Plan, name_width
from layerloom.core.formats.c_out.text import Names, comment, number
from layerloom.core.formats.exporting.description import describe, in_quotes
from layerloom.core.formats.exporting.signature import ExportedInput, ExportedOutput

_MOST_FORMULAS = 64


@dataclass(frozen=True, eq=False)
class Interface:
    """The public names of a plan that is written to files of this `stem`."""

    plan: Plan
    stem: str

    @cached_property
    def prefix(self) -> str:
        return prefix_of(self.stem)

    @property
    def macro(self) -> str:
        return self.prefix.upper()

    @cached_property
    def class_tables(self) -> dict[str, tuple[str, ...]]:
        """Class names by the start of their table's name. The first output that has any gets the bare prefix."""
        named = [(each, each.classes) for each in self.plan.signature.outputs if each.classes]
        return {
            f"{self.prefix}_{self._own_names[each]}" if place else self.prefix: classes
            for place, (each, classes) in enumerate(named)
        }

    @property
    def inclusion(self) -> str:
        """Two files can't be replaced at one stroke, nor copied, so each makes sure that the header is its own."""
        return (
            f'#include "{header_name(self.stem)}"\n\n#if {self.macro}_STAMP != {self._stamp}\n'
            '#error "The header is from another export than this file. Export again, and keep the files together."\n'
            "#endif"
        )

    def header(self) -> str:
        return self._header(self._stamp)

    @cached_property
    def _stamp(self) -> str:
        return f"0x{zlib.crc32(self._header('').encode()):08x}UL"

    def _header(self, stamp: str) -> str:
        macro, guard = self.macro, f"LAYERLOOM_{self.macro}_H"
        about = [f"{self.prefix}: a neural network, exported by Layerloom.", ""]
        parts = [
            comment(about + describe(self.plan.signature, self.plan.analysis)),
            f"#ifndef {guard}\n#define {guard}",
            "#include <stdint.h>",
            f"/* The C file checks this, so that it is never built with another export's header. */\n"
            f"#define {macro}_STAMP {stamp}",
            *self._sizes(),
            *self._window(),
            '#ifdef __cplusplus\nextern "C" {\n#endif',
            comment(
                [
                    f"Runs one sample: {macro}_INPUT_SIZE floats in, {macro}_OUTPUT_SIZE floats out. The two arrays "
                    "must not overlap. All calls share one static buffer, so make only one at a time."
                ]
            )
            + f"\nvoid {self.prefix}_run(const float *input, float *output);",
            *(self._integer_part(self.plan.integers) if self.plan.integers else ()),
            *self._classes(),
            "#ifdef __cplusplus\n}\n#endif",
            "#endif\n",
        ]
        return "\n\n".join(parts)

    @cached_property
    def _own_names(self) -> dict[ExportedInput | ExportedOutput, str]:
        signature, names = self.plan.signature, Names()
        ends: list[ExportedInput | ExportedOutput] = [*signature.inputs, *signature.outputs]
        return {each: names.new(each.name) for each in ends}

    def _sizes(self) -> Iterator[str]:
        macro, signature = self.macro, self.plan.signature
        for side, ends in (("INPUT", signature.inputs), ("OUTPUT", signature.outputs)):
            lines, start = [f"#define {macro}_{side}_SIZE {sum(each.size for each in ends)}"], 0
            for each in ends if len(ends) > 1 else ():
                own = f"{macro}_{self._own_names[each].upper()}"
                lines += [f"#define {own}_START {start}", f"#define {own}_LENGTH {each.size}"]
                start += each.size
            yield f"/* The {side.lower()}s lie end to end. */\n" * (len(ends) > 1) + "\n".join(lines)
        yield (
            "/* The static buffer, and all the constants. The code, the stack and your own arrays come on top. */\n"
            f"#define {macro}_RAM_BYTES {self.plan.ram_bytes}\n#define {macro}_FLASH_BYTES {self.plan.flash_bytes}"
        )

    def _window(self) -> Iterator[str]:
        macro, signature = self.macro, self.plan.signature
        if window := signature.window:
            each, (rows, step) = signature.inputs[0], window
            by_columns = f"(column) * {macro}_WINDOW_ROWS + (row)"
            place = by_columns if each.axis == 0 else f"(row) * {macro}_COLUMN_COUNT + (column)"
            yield (
                f"/* The window's size, how many rows apart Layerloom starts them, and where a reading goes. */\n"
                f"#define {macro}_WINDOW_ROWS {rows}\n#define {macro}_WINDOW_STEP {step}\n"
                f"#define {macro}_COLUMN_COUNT {len(each.part.features)}\n"
                f"#define {macro}_INPUT_AT(row, column) ({place})"
            )

    def _integer_part(self, integers: Integers) -> Iterator[str]:
        macro, prefix, signature = self.macro, self.prefix, self.plan.signature
        lines = [f"The network alone, in integer arithmetic, with no floats at all. {prefix}_run wraps it.", ""]
        for each, grid in zip(signature.inputs, integers.input_grids, strict=True):
            lines += _how_quantised(each, grid, prefix)
        for out, value, grid in zip(signature.outputs, integers.exits, integers.output_grids, strict=True):
            what = "its value" if value is out.value else "its score before the last activation"
            scaled = ", still in the scaled units of training" if set(out.scaling.scale) != {1} else ""
            lines.append(f"Output {in_quotes(out.name)}: (q {_plus(-grid.zero)}) * {grid.step:.8g} is {what}{scaled}.")
        sizes = [
            f"#define {macro}_INT8_INPUT_SIZE {integers.input.size}",
            f"#define {macro}_INT8_OUTPUT_SIZE {integers.output.size}",
        ]
        if len(integers.output_grids) == 1:
            (grid,) = integers.output_grids
            sizes += [
                f"#define {macro}_INT8_OUTPUT_STEP {number(grid.step)}",
                f"#define {macro}_INT8_OUTPUT_ZERO ({grid.zero})",
            ]
        yield "\n".join([comment(lines), *sizes, f"void {prefix}_run_int8(const int8_t *input, int8_t *output);"])
        yield (
            comment([f"The preprocessing alone: from what {prefix}_run takes to what {prefix}_run_int8 does."])
            + f"\nvoid {prefix}_quantise(const float *input, int8_t *output);"
        )

    def _classes(self) -> Iterator[str]:
        for start, classes in self.class_tables.items():
            count = f"{start.upper()}_CLASS_COUNT"
            yield (
                f"/* In UTF-8, in the order of the outputs. */\n#define {count} {len(classes)}\n"
                f"extern const char {start}_class_names[{count}][{name_width(classes)}];"
            )


def _how_quantised(each: ExportedInput, grid: Grid, prefix: str) -> list[str]:
    """Enough to fill the integer input without floats, wherever each integer comes from one value."""
    gains, offsets = np.broadcast_arrays(*quantising_line(each, grid))
    start, features = f"Input {in_quotes(each.name)}:", each.part.features
    if each.sound:
        return [f"{start} the log-mel spectrogram, as {prefix}_quantise makes it."]
    if len(gains) > _MOST_FORMULAS or any(feature.kind == "category" for feature in features):
        return [f"{start} as {prefix}_quantise makes it, which scales each channel or column in its own way."]
    if len(gains) == 1 and not features:
        if abs(gains[0] - 1) < 1e-6 and offsets[0] == round(offsets[0]):
            return [f"{start} value {_plus(offsets[0])}."]
        return [f"{start} {_formula(gains[0], offsets[0])}, held within -128 to 127."]
    names = [in_quotes(feature.column) for feature in features] or [f"channel {at}" for at in range(len(gains))]
    origins = each.columns.origin if each.columns else np.zeros(len(gains))
    formulas = map(_formula, *np.broadcast_arrays(gains, offsets, origins))
    return [
        f"{start} in the order that {prefix}_run takes, and held within -128 to 127:",
        *(f"  {name}: {formula}" for name, formula in zip(names, formulas, strict=True)),
    ]


def _formula(gain: float, offset: float, origin: float = 0.0) -> str:
    value = f"(value {_plus(-float(origin), 17)})" if origin else "value"
    return f"round({value} * {gain:.8g} {_plus(offset)})"


def _plus(term: float, digits: int = 8) -> str:
    return f"{'-' if term < 0 else '+'} {abs(term):.{digits}g}"
