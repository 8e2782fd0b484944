"""The C file itself: constants, the kernels that are used, and a call for each layer."""

from collections.abc import Iterator, Sequence

from layerloom.core.arrays import format_shape
from layerloom.core.data.progress import report_progress
from layerloom.core.formats.c_out.calls import Argument, Call, Curve, Place, Record, Table, Tensor
from layerloom.core.formats.c_out.header import Interface
from layerloom.core.formats.c_out.library import curve_source, definitions_for, library_names
from layerloom.core.formats.c_out.plan import name_width
from layerloom.core.formats.c_out.text import WIDTH, Names, comment, initialiser, number, statement, string
from layerloom.core.formats.exporting.description import in_quotes

_INCLUDES = "#include <math.h>\n#include <stdint.h>\n#include <string.h>"


def source(interface: Interface) -> bytes:
    return b"".join(piece.encode() for piece in _Source(interface).pieces())


class _Source:
    def __init__(self, interface: Interface) -> None:
        self._interface, self._plan, self._prefix = interface, interface.plan, interface.prefix
        self._names = Names(library_names())
        self._constants: dict[Table | Record, str] = {}
        self._curves: dict[Curve, str] = {}

    def pieces(self) -> Iterator[str]:
        functions = list(self._functions())
        curves = [curve_source(curve, name) for curve, name in self._curves.items()]
        library = definitions_for("\n".join([*functions, *curves, *(each.type for each in self._constants)]))
        about = f"{self._prefix}: a neural network in C99, exported by Layerloom. Its header says how to call it."
        top = [comment([about]), self._interface.inclusion, _INCLUDES, *self._buffer(), *library, *curves]
        yield "\n\n".join([*top, "/* The constants, with any batch normalisation folded into them. */"]) + "\n"
        done = 0
        for constant, name in self._constants.items():
            if isinstance(constant, Record):
                yield _record(constant, name)
                continue
            yield f"\nstatic const {constant.type} {name}[{constant.size}] = {{\n"
            report_progress("Writing the weights", done, self._plan.flash_bytes)
            yield from initialiser(constant.array)
            yield "};\n"
            done += constant.bytes
        for start, classes in self._interface.class_tables.items():
            yield f"\nconst char {start}_class_names[{start.upper()}_CLASS_COUNT][{name_width(classes)}] = {{\n"
            yield "".join(f"    {string(name)},\n" for name in classes) + "};\n"
        yield "".join(f"\n{function}\n" for function in functions)

    def _buffer(self) -> Iterator[str]:
        size = self._plan.ram_bytes
        about = "/* All the values between the layers. Each takes the room of others that are no longer needed. */"
        if self._plan.integers:
            yield f"{about}\nstatic union {{\n    int8_t bytes[{size}];\n    float floats[{size // 4}];\n}} buffer;"
        elif size:
            yield f"{about}\nstatic float buffer[{size // 4}];"

    def _functions(self) -> Iterator[str]:
        plan, prefix = self._plan, self._prefix
        run = f"void {prefix}_run(const float *input, float *output)"
        if not (integers := plan.integers):
            yield _function(run, self._statements(plan.before))
            return
        taken, given = integers.input.tensor, integers.output.tensor
        yield _function(
            f"void {prefix}_quantise(const float *input, int8_t *output)",
            self._statements(plan.before, {taken: "output"}),
        )
        yield _function(
            f"void {prefix}_run_int8(const int8_t *input, int8_t *output)",
            self._statements(integers.calls, {taken: "input", given: "output"}),
        )
        inner = [self._address(place, {}) for place in (integers.input, integers.output)]
        wrapped = [statement(f"{prefix}_quantise", ["input", inner[0]]), statement(f"{prefix}_run_int8", inner)]
        yield _function(run, ["\n".join(wrapped), *self._statements(plan.after)])

    def _statements(self, calls: Sequence[Call], parameters: dict[Tensor, str] | None = None) -> list[str]:
        """A paragraph for each layer, or for those that are done together."""
        paragraphs, heading = [], None
        for call in calls:
            addresses = [self._address(place, parameters or {}) for place in (*call.reads, *call.writes)]
            if call.kernel.startswith("copy") and addresses[0] == addresses[1]:
                continue
            if heading != (heading := (call.layers, call.note)):
                paragraphs.append(comment([self._heading(call)], "    "))
            arguments = [self._argument(call, each) for each in call.arguments]
            paragraphs[-1] += "\n" + statement(call.kernel, addresses + arguments)
        return paragraphs

    def _heading(self, call: Call) -> str:
        analysis = self._plan.analysis
        nodes = [analysis.graph.node(layer) for layer in call.layers]
        names = ", ".join(in_quotes(node.name) for node in nodes)
        if call.note:
            return f"{names}: {call.note}"
        shapes = analysis.facts[nodes[-1].id].shapes
        gives = f" -> {', '.join(map(format_shape, shapes))}" if shapes else ""
        return f"{names}: {' + '.join(node.layer.title for node in nodes)}{gives}"

    def _address(self, place: Place, parameters: dict[Tensor, str]) -> str:
        layout = self._plan.layout
        place = layout.resolve(place)
        tensor, start = place.tensor, place.start
        if tensor.caller or tensor in parameters:
            base = parameters.get(tensor, tensor.parameter)
        else:
            member = ".floats" if tensor.type == "float" else ".bytes"
            base = "buffer" + member * bool(self._plan.integers)
            start += layout.offsets[tensor] // tensor.itemsize
        return f"{base} + {start}" if start else base

    def _argument(self, call: Call, argument: Argument) -> str:
        if isinstance(argument, Table | Record):
            layer = self._plan.analysis.graph.node(call.layers[0]).name
            name = self._constants[argument] = self._names.new(layer, argument.role)
            return f"&{name}" if isinstance(argument, Record) else name
        if isinstance(argument, Curve):
            if argument not in self._curves:
                self._curves[argument] = self._names.new(argument.function, "of")
            return self._curves[argument]
        return "NULL" if argument is None else argument if isinstance(argument, str) else number(argument)


def _function(declaration: str, paragraphs: Sequence[str]) -> str:
    return f"{declaration}\n{{\n" + "\n\n".join(paragraphs) + "\n}"


def _record(record: Record, name: str) -> str:
    lines = ["   "]
    for member, value in record.members.items():
        entry = "{" + ", ".join(map(str, value)) + "}" if isinstance(value, tuple) else value
        piece = f" .{member} = {entry},"
        lines += ["   "] * (len(lines[-1] + piece) > WIDTH)
        lines[-1] += piece
    return f"\nstatic const {record.type} {name} = {{\n" + "\n".join(lines) + "\n};\n"
