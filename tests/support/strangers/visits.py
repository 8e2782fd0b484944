"""Sending the tour through an install, with the guards on in it and in each of its children."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.strangers import FINDINGS

WHOLE = ("commands", "more_commands", "whole_window")
GUARDS = """\
from support.strangers import no_network, no_posix

no_network.watch(allow_loopback={loopback})
no_posix.note_default_encodings()
if {hide_posix}:
    no_posix.hide()
"""


def guarded(folder, environment, *, loopback=False, hide_posix=False):
    """The environment for a process whose findings go to findings.txt in the folder."""
    guards = folder / "guards"
    shutil.copytree(Path(__file__).parent, guards / "support/strangers", ignore=shutil.ignore_patterns("__pycache__"))
    (guards / "sitecustomize.py").write_text(GUARDS.format(loopback=loopback, hide_posix=hide_posix), encoding="utf-8")
    own = {"PYTHONPATH": str(guards), "PYTHONWARNDEFAULTENCODING": "1", FINDINGS: str(folder / "findings.txt")}
    # Layerloom must turn onnxruntime's telemetry off by itself.
    return {name: value for name, value in environment.items() if name != "ORT_DISABLE_TELEMETRY"} | own


def findings(folder):
    file = folder / "findings.txt"
    return sorted(set(file.read_text(encoding="utf-8").splitlines())) if file.exists() else []


def take_tour(folder, *parts, python=(sys.executable,), environment=os.environ, hide_posix=False, **options):
    """What the tour saw. It fails on a fault, on any use of the network, and on text with no stated encoding."""
    environment = guarded(folder, environment, loopback="workers" in parts, hide_posix=hide_posix)
    command = [*python, "-m", "support.strangers.tour", *parts]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, **options)
    said, report = done.stderr.decode(errors="replace"), folder / "tour.json"
    seen = json.loads(report.read_text(encoding="utf-8")) if report.exists() else {}
    assert done.returncode == 0 and "Traceback" not in said, f"{seen.get('fault', '')}\n{said}"
    assert not findings(folder), "\n".join(findings(folder))
    if "commands" in parts:
        assert seen["accuracy"] > 0.8, seen
    if "more_commands" in parts:
        assert seen["classes"] == ["blé", "麦"] and seen["trials"] == 2, seen
    if {"window", "whole_window"} & set(parts):
        assert seen["template accuracy"] > 0.9, seen
    return seen
