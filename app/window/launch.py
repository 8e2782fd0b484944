"""The way into the window."""

import gc
from pathlib import Path

from layerloom.app.window.system_check import NO_DISPLAY, explain_failure, lacks_display
from layerloom.core.errors import LayerloomError


def run_window(path: Path | None) -> int:
    """Shows the project, or with none a first network, until the window closes. Returns the exit status."""
    if lacks_display():
        raise LayerloomError(NO_DISPLAY)
    gc.disable()  # as it will be in the window; collecting during the imports only slows the start
    try:
        import PySide6.QtWidgets  # noqa: F401 (fails here, if the system lacks a library)
    except ImportError as error:
        raise LayerloomError(explain_failure(str(error))) from None

    from layerloom.app.window.application import run_application

    return run_application(path)
