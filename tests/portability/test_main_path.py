"""The main path needs nothing that Windows lacks, and no network."""

import os
import re
import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest

from support.strangers.visits import findings, guarded, take_tour


def test_the_commands_and_the_window_need_no_posix_console_or_network(tmp_path):
    seen = take_tour(tmp_path, "commands", "window", hide_posix=True)
    assert seen["onnx"]["checked"] == bool(find_spec("onnxruntime"))


@pytest.mark.skipif(os.name != "posix", reason="there is nothing to hide")
def test_the_guards_catch_what_they_are_for(tmp_path):
    code = """if True:
        import contextlib, socket, sys
        with contextlib.suppress(OSError):
            socket.socket().connect(("127.0.0.1", int(sys.argv[1])))
        __name__, __file__ = "layerloom.careless", "<string>"
        sys.modules[__name__] = sys.modules["__main__"]
        open("notes.txt", "w").close()
        import os
        assert not hasattr(os, "fork")
        import fcntl"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [sys.executable, "-c", code, str(server.getsockname()[1])]
        done = subprocess.run(
            command, env=guarded(tmp_path, os.environ, hide_posix=True), cwd=tmp_path, capture_output=True
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert re.match(rb"ModuleNotFoundError: .*'fcntl'", done.stderr.splitlines()[-1])
    encoding, connection = findings(tmp_path)
    assert "'encoding' argument not specified" in encoding and connection.startswith("socket.connect '127.0.0.1'")
