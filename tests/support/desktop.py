"""The real application on a display of its own, worked by a real pointer and keyboard."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

PATIENCE = 60  # seconds before giving up; nothing is timed


class Desktop:
    def __init__(self, app, environment, state_file, log):
        self.app, self._environment, self._state_file, self.log = app, environment, state_file, log

    def wait(self, condition=lambda state: True, patience=PATIENCE):
        """The first report that meets the condition, among those begun after this call."""
        deadline, first, state = time.monotonic() + patience, None, None
        while time.monotonic() < deadline and self.app.poll() is None:
            if self._state_file.exists():
                state = json.loads(self._state_file.read_text())
                first = first or state["report"]
                if state["report"] > first + 1 and condition(state):
                    return state
            time.sleep(0.02)
        raise AssertionError(f"The window never got there.\n{state}\n{self.log.read_text()}")

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self._environment, check=True)

    def focus(self):
        """Does a window manager's job."""
        self.xdotool("windowfocus", self.wait()["window"])
        return self.wait(lambda state: state["active"])

    def click(self, point):
        self.xdotool("mousemove", *point, "click", 1)

    def drag(self, start, end):
        """Lets the window catch up between moves, since Qt merges those that queue."""
        self.xdotool("mousemove", *start, "mousedown", 1)
        for point in ((start[0] + 6, start[1]), (start[0] + 24, start[1]), (end[0] - 3, end[1]), end):
            self.xdotool("mousemove", *point)
            self.wait()
        self.xdotool("mouseup", 1)

    def type(self, text):
        """Replaces the text of the field that has the focus."""
        self.xdotool("key", "ctrl+a", "type", "--delay", 2, text)
        return self.wait(lambda state: state["typed"] == text)


@contextmanager
def open_display():
    """The variables that put a program on a virtual screen of its own."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp", "-noreset"]
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield {
            "DISPLAY": f":{int(server.stdout.readline())}",
            "QT_QPA_PLATFORM": "xcb",
            "QT_QPA_PLATFORMTHEME": "generic",  # Qt's own file dialogs, whatever the developer's desktop
        }


@contextmanager
def open_desktop(folder, program="support.window_reporter", *arguments):
    """`program` is a module that runs the window. It is given the file to report in, and then the arguments."""
    with ExitStack() as stack:
        environment = os.environ | stack.enter_context(open_display()) | {"PYTHONPATH": str(Path(__file__).parents[1])}
        state_file, log = folder / "state.json", folder / "window.log"
        command = [sys.executable, "-m", program, state_file, *map(str, arguments)]
        errors = stack.enter_context(log.open("w"))
        app = stack.enter_context(running(command, env=environment, cwd=folder, stderr=errors))
        yield Desktop(app, environment, state_file, log)


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
