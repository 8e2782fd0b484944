"""The program that is written beside a C file, to prove it on the target itself."""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.c_out.header import Interface
from layerloom.core.formats.c_out.text import comment, initialiser, number
from layerloom.core.formats.exporting.gaps import allowance

_MOST_SAMPLES = 4
_MOST_NUMBERS = 4096

_FLOAT_CHECK = """\
        {prefix}_run(inputs[sample], output);
        for (int32_t i = 0; i < {macro}_OUTPUT_SIZE; i++) {{
            wrong += !is_close(output[i], expected[sample][i], {tolerance});
        }}"""

# Another processor may round the preprocessing otherwise, so each part is held to its own answers.
_INT8_CHECK = """\
        static int8_t taken[{macro}_INT8_INPUT_SIZE], given[{macro}_INT8_OUTPUT_SIZE];
        {prefix}_run_int8(int8_inputs[sample], given);
        for (int32_t i = 0; i < {macro}_INT8_OUTPUT_SIZE; i++) wrong += given[i] != int8_expected[sample][i];

        /* A value that lies between two integers may be rounded the other way here. */
        {prefix}_quantise(inputs[sample], taken);
        for (int32_t i = 0; i < {macro}_INT8_INPUT_SIZE; i++) {{
            wrong += taken[i] > int8_inputs[sample][i] + 1 || taken[i] < int8_inputs[sample][i] - 1;
        }}
        if (memcmp(taken, int8_inputs[sample], sizeof taken) != 0) continue;
"""

_PROGRAM = """\
static int is_close(float given, float wanted, float tolerance)
{{
    return (given >= wanted - tolerance && given <= wanted + tolerance) || (isnan(given) && isnan(wanted));
}}

/* Returns how many numbers are wrong. */
int32_t {prefix}_self_test(void);
int32_t {prefix}_self_test(void)
{{
    static float output[{macro}_OUTPUT_SIZE];
    int32_t wrong = 0;
    for (int sample = 0; sample < {samples}; sample++) {{
{checks}
    }}
    return wrong;
}}

#ifndef {macro}_NO_MAIN
#include <stdio.h>

int main(void)
{{
    const long wrong = (long){prefix}_self_test();
    if (wrong) printf("{prefix}: FAILED: %ld numbers are wrong\\n", wrong);
    else printf("{prefix}: passed\\n");
    return wrong != 0;
}}
#endif
"""


def sample_count(interface: Interface) -> int:
    """Few enough to fit in a small flash beside the model."""
    return max(1, min(_MOST_SAMPLES, _MOST_NUMBERS // sum(each.size for each in interface.plan.signature.inputs)))


def self_test(
    interface: Interface, inputs: Sequence[Array], outputs: Sequence[Array], integers: Sequence[Array], kind: str
) -> bytes:
    """`integers` holds the integer function's inputs and outputs, if there is one. `kind` is the samples'."""
    prefix, macro = interface.prefix, interface.macro
    about = [
        f"Checks {prefix} against Layerloom's own answers for {kind} samples. Compile it with "
        "the model's C file, link with -lm, and run it: it exits with 0 if they agree.",
        f"On a board, define {macro}_NO_MAIN and call {prefix}_self_test() from your own code.",
    ]
    tables = [_table("float", "inputs", side_by_side(inputs)), _table("float", "expected", side_by_side(outputs))]
    tables += [_table("int8_t", *pair) for pair in zip(("int8_inputs", "int8_expected"), integers, strict=False)]
    pairs = zip(interface.plan.signature.outputs, outputs, strict=True)
    (allowed,) = side_by_side([allowance(*pair)[None] for pair in pairs])
    tolerance = number(float(allowed[0]))
    if np.ptp(allowed):
        tolerance = "tolerances[i]"
        tables.append(f"static const float tolerances[{len(allowed)}] = {{\n{''.join(initialiser(allowed))}}};")
    checks = "\n".join([_INT8_CHECK] * bool(integers) + [_FLOAT_CHECK])
    checks = checks.format(prefix=prefix, macro=macro, tolerance=tolerance)
    program = _PROGRAM.format(prefix=prefix, macro=macro, samples=len(inputs[0]), checks=checks)
    top = [comment(about), interface.inclusion, "#include <math.h>\n#include <string.h>"]
    return "\n\n".join([*top, *tables, program]).encode()


def side_by_side(batches: Sequence[Array]) -> Array:
    """A row of floats for each sample."""
    return np.concatenate([batch.reshape(len(batch), -1) for batch in batches], 1, dtype=np.float32)


def _table(kind: str, name: str, rows: Array) -> str:
    body = "".join("    {\n" + "".join(initialiser(row, " " * 8)) + "    },\n" for row in rows)
    return f"static const {kind} {name}[{len(rows)}][{rows.shape[1]}] = {{\n{body}}};"
