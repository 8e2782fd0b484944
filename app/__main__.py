"""The `layerloom` program."""

import gc

# At Python's usual threshold, collecting garbage takes about a sixth of the time that the imports do.
IMPORTING_THRESHOLD = 50_000


def run() -> None:
    gc.set_threshold(IMPORTING_THRESHOLD)
    from layerloom.app.cli import main

    main(prog_name="layerloom")


if __name__ == "__main__":
    run()
