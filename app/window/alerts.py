"""Saying that the window can't open, to someone who may have no console. Nothing here imports Qt."""

import shutil
import subprocess
import sys
import textwrap
from contextlib import suppress

TITLE = "Layerloom can't start"

_ERROR_ICON = 0x10
_uses_boxes = False


def use_boxes() -> None:
    global _uses_boxes
    _uses_boxes = True


def tell_failure(message: str) -> None:
    """On standard error and, after `use_boxes`, in the system's own box. It waits until that is closed."""
    print(message, file=sys.stderr, flush=True)
    if _uses_boxes:
        _show_box(message)


def _show_box(message: str) -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, message, TITLE, _ERROR_ICON)
    else:
        script = f'on run argv\ndisplay alert "{TITLE}" message (item 1 of argv) as critical\nend run'
        commands = (
            ["osascript", "-e", script, "--", message],
            ["zenity", "--error", "--no-markup", f"--title={TITLE}", f"--text={message}"],
            ["kdialog", f"--title={TITLE}", f"--error={message}"],
            ["xmessage", "-center", "-title", TITLE, f"{TITLE}.\n{textwrap.fill(message)}"],
        )
        if command := next((each for each in commands if shutil.which(each[0])), None):
            with suppress(OSError):
                subprocess.run(command, check=False)
