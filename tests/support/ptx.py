"""Kernels as PTX. A child process compiles them, since the tests' own may have loaded Numba's simulator."""

import json
import os
import subprocess
import sys

from layerloom.core.engine.cuda.kernel import every_variant


def ptx_of(variants, capability):
    command = [sys.executable, "-P", __file__, *map(str, capability), *(each.name for each in variants)]
    found = json.loads(subprocess.check_output(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0"}))
    return {each: found[each.name] for each in variants}


if __name__ == "__main__":
    from layerloom.core.engine.cuda.compiler import to_ptx

    major, minor, *names = sys.argv[1:]
    print(
        json.dumps(
            {each.name: to_ptx(each, (int(major), int(minor))) for each in every_variant() if each.name in names}
        )
    )
