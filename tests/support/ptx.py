"""Kernels as PTX. A child process compiles them, since the tests' own may have loaded Numba's simulator."""

import json
import os
import subprocess
import sys

from layerloom.core.engine.cuda.kernel import every_variant


def ptx_of(variants, majors):
    """By variant and major compute capability. One child does them all, so that it compiles each helper once."""
    command = [sys.executable, "-P", __file__, json.dumps([[each.name for each in variants], majors])]
    found = iter(json.loads(subprocess.check_output(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "0"})))
    return {(each, major): next(found) for each in variants for major in majors}


if __name__ == "__main__":
    from layerloom.core.engine.cuda.compiler import to_ptx

    names, majors = json.loads(sys.argv[1])
    variants = {each.name: each for each in every_variant()}
    print(json.dumps([to_ptx(variants[name], (major, 0)) for name in names for major in majors]))
