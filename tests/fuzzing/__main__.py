"""python -m fuzzing [TARGET...] [--seconds N | --seeded [N]] [--keep FOLDER]"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from fuzzing.children import run_rounds


def main():
    parser = argparse.ArgumentParser(description="Fuzzes the file readers, and prints a line of JSON for each.")
    parser.add_argument("targets", nargs="*", help="all of them, unless some are named")
    parser.add_argument("--seconds", type=float, default=60, help="of the processor's time, for each target")
    parser.add_argument("--seeded", type=int, nargs="?", const=0, help="so many executions, without atheris")
    parser.add_argument("--keep", type=Path, help="the folder for the files of findings")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.scratch:
        return _work(options)
    from fuzzing.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"There is no target {min(unknown)}. There are {', '.join(TARGETS)}.")
    keep, names = options.keep or tempfile.mkdtemp(prefix="layerloom-findings-"), options.targets or list(TARGETS)
    way = ["--seconds", options.seconds] if options.seeded is None else ["--seeded", options.seeded]
    failed = False
    for group in [[name] for name in names] if options.seeded is None else [names]:
        reports, errors = run_rounds(group, keep, *way)
        print(*map(json.dumps, reports), *[errors] * (len(reports) < len(group)), sep="\n", flush=True)
        failed |= len(reports) < len(group) or any(report["findings"] for report in reports)
    return failed


def _work(options):
    if options.seeded is None:
        import atheris

        # Numba compiles kernels from their bytecode, which must therefore stay as it is.
        watched = ["layerloom.core.formats", "layerloom.core.data", "layerloom.core.graph", "layerloom.core.layers"]
        watched += ["layerloom.core.runs", "layerloom.core.cluster.message", "layerloom.core.settings"]
        _instrument(atheris, tuple(watched))
    from fuzzing import judging, rounds

    judging.cap_memory()
    judge = judging.Judge(options.scratch)
    for name in options.targets:
        round = rounds.Round(name, judge, options.keep)
        if options.seeded is None:
            rounds.guided(round, options.seconds, options.scratch / "corpus")
        else:
            rounds.seeded(round, options.seeded or round.target.quick)


def _instrument(atheris, prefixes):
    """As each module is imported. atheris's own hook takes whole packages, kernels and all."""
    from importlib.machinery import SourceFileLoader

    from atheris.instrument_bytecode import patch_code

    plain = SourceFileLoader.get_code

    def get_code(loader, name):
        code = plain(loader, name)
        return patch_code(code, False) if name.startswith(prefixes) else code

    SourceFileLoader.get_code = get_code


if __name__ == "__main__":
    sys.exit(main())
