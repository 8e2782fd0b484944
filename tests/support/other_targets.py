"""Has LLVM make each kernel's object file for other systems, and prints what those call outside themselves.

Usage: MACHINE TRIPLE... The kernels are first compiled as they would be where `platform.machine()` says MACHINE.
"""

import json
import platform
import re
import sys

import numpy as np
from llvmlite import binding


def calls_outside(triples):
    from layerloom.core.engine.cpu.compiler import all_kernels
    from layerloom.core.engine.cpu.native.machine_code import unpacked

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    called = {triple: set() for triple in triples}
    for kernel in all_kernels():
        kernel.address(np.dtype(np.float32))
        bitcode = unpacked(_kept(kernel))[2]
        for triple in triples:
            machine = binding.Target.from_triple(triple).create_target_machine(opt=2, codemodel="default")
            # Without the host's name and features, and with nothing that may be dropped as unused.
            text = re.sub(r'"(target|tune)-(cpu|features)"="[^"]*"', "", str(binding.parse_bitcode(bitcode)))
            module = binding.parse_assembly(text.replace("linkonce_odr ", ""))
            module.triple, module.data_layout = triple, str(machine.target_data)
            module.verify()
            assembly = machine.emit_assembly(module.clone())
            assert kernel.name in assembly and len(machine.emit_object(module)) > 500
            names = re.findall(r"^\s*(?:callq?|bl)\s+\"?([A-Za-z_]\w*)", assembly, re.M)
            called[triple] |= {name.lstrip("_") for name in names if f"{name}:" not in assembly}
    return {triple: sorted(names) for triple, names in called.items()}


def _kept(kernel):
    from layerloom.core.engine.cpu.cache import kernel_shelf

    return kernel_shelf().read(kernel.file_name(np.dtype(np.float32)))


if __name__ == "__main__":
    platform.machine = lambda: sys.argv[1]
    print(json.dumps(calls_outside(sys.argv[2:])))
