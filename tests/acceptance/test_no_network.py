"""With every extra there, nothing asks for the network, and local workers keep to this computer."""

import os
import re
import sys

import pytest

from support.strangers.installs import require_programs
from support.strangers.visits import WHOLE, take_tour

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1800)]


def test_local_workers_use_only_loopback(tmp_path):
    pytest.importorskip("distributed")
    assert take_tour(tmp_path, "commands", "workers")["epochs on workers"] == 2


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root, on Linux")
def test_compiled_libraries_ask_for_no_address_either(tmp_path):
    """An audit hook hears only Python. Here strace listens too, in a namespace from which nothing can be sent."""
    pytest.importorskip("onnxruntime")
    require_programs("strace", "unshare")
    calls = tmp_path / "calls.txt"
    traced = "strace", "--seccomp-bpf", "-f", "-o", calls, "-e", "trace=execve,bind,connect,sendto,sendmsg,sendmmsg"
    seen = take_tour(tmp_path, *WHOLE, python=["unshare", "--net", *traced, sys.executable], hide_posix=True)
    assert seen["onnx"]["checked"]
    heard = calls.read_text("utf-8", "replace")
    assert "execve(" in heard
    assert re.findall(r".*AF_INET.*", heard) == []
