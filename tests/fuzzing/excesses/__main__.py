"""python -m fuzzing.excesses FOLDER NAME...

Tries them under the memory cap, and prints a line of JSON for each: its name, what came of it, and the seconds taken.
"""

import json
import os
import sys
import time
from pathlib import Path

from fuzzing.excesses import EXCESSES, arrays, models, projects, user_data  # noqa: F401 (they fill the table)
from fuzzing.judging import cap_memory
from layerloom.core import LayerloomError


def main(scratch, *names):
    os.environ["LAYERLOOM_DATA_CACHE"] = str(Path(scratch) / "cache")
    cap_memory()
    for name in names:
        (folder := Path(scratch) / name).mkdir()
        step, outcome = EXCESSES[name].prepare(folder), "It was not refused."
        start = time.process_time()
        try:
            step()
        except LayerloomError as error:
            outcome = "It ran out of memory." if isinstance(error.__context__, MemoryError) else str(error)[:2000]
        print(json.dumps([name, outcome, time.process_time() - start]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
