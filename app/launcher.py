"""The `layerloom-window` program, for icons and menus. It opens no console, and needs none."""

import os
import sys
import traceback
from pathlib import Path

from layerloom.app.window import alerts


def run() -> None:
    # On Windows there are no streams, and libraries write to them without looking.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="replace"))  # noqa: SIM115
    alerts.use_boxes()
    try:
        status = _show_window(Path(sys.argv[1]) if sys.argv[1:] else None)
    except Exception as error:  # a broken install may raise anything
        traceback.print_exc()
        alerts.tell_failure(f"{type(error).__name__}: {error}\n\nInstalling Layerloom again may mend this.")
        status = 1
    sys.exit(status)


def _show_window(project: Path | None) -> int:
    from layerloom.app.window.launch import run_window
    from layerloom.core.errors import LayerloomError

    try:
        return run_window(project)
    except LayerloomError as error:
        alerts.tell_failure(str(error))
        return 1


if __name__ == "__main__":
    run()
