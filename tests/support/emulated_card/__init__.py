"""A stand-in for NVIDIA's driver, which runs the kernels' real PTX on the processor, translated to C.

It reaches what Numba's simulator can't: the compiled arithmetic, the card's block and tile sizes, and the calls to the
driver. It says nothing about speed, and its threads take turns, so it is no substitute for a card.
"""

import subprocess
from pathlib import Path

from layerloom.core.engine.cuda.kernel import every_variant
from support.emulated_card.translation import to_c
from support.ptx import ptx_of


def build_driver(folder):
    """Makes libcuda.so.1 in the folder, for LD_LIBRARY_PATH."""
    kernels = {each.name.replace("-", "_"): ptx for (each, _), ptx in ptx_of(list(every_variant()), [8]).items()}
    entries = "".join(
        f'{{"{len(name)}{name}", {name}, {name}_widths, sizeof(struct {name}_state)}},\n' for name in kernels
    )
    source = "".join(to_c(name, ptx) for name, ptx in kernels.items()) + f"static Kernel kernels[] = {{\n{entries}}};\n"
    (folder / "kernels.inc").write_text(source)
    options = ["-O1", "-shared", "-fPIC", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-frounding-math"]
    driver = Path(__file__).with_name("driver.c")
    subprocess.run(["gcc", *options, f"-I{folder}", driver, "-lm", "-o", folder / "libcuda.so.1"], check=True)
