"""The `layerloom-window` program, for icons and menus. It opens no console, and needs none."""

import sys
from pathlib import Path

from layerloom.app.window import alerts

_BROKEN = "Installing Layerloom again may mend this."


def run() -> None:
    alerts.use_boxes()
    try:
        from layerloom.app.fault_log import Fault, logging_faults
    except ImportError as error:
        alerts.tell_failure(f"{error}\n\n{_BROKEN}")
        sys.exit(1)

    with logging_faults(lambda fault: None) as log:
        try:
            status = _show_window(Path(sys.argv[1]) if sys.argv[1:] else None)
        except Exception as error:  # a broken install may raise anything
            log.report(error)
            alerts.tell_failure(f"{Fault.of(error).summary}\n\n{_BROKEN} {log.whereabouts}")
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
