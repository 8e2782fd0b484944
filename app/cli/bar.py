"""The progress bar of long work."""

import sys
from typing import Self

from rich import progress as bars
from rich.console import Console


class BarDisplay:
    """While it is entered, `bar` shows on standard error, if that is a terminal."""

    def __init__(self) -> None:
        self.bar = bars.Progress(
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            disable=not sys.stderr.isatty(),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=4,
        )

    def __enter__(self) -> Self:
        if not self.bar.disable:
            self.bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.bar.disable:
            self.bar.stop()
