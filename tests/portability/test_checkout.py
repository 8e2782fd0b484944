"""What a clone, its commands and its messages need on any system."""

import ast
import re
import shlex
import sys
from collections import Counter

import pytest

from layerloom.app import launcher
from layerloom.app.window import alerts, launch
from layerloom.core import extras
from layerloom.core.errors import LayerloomError
from support.strangers.installs import CHECK_PYTHON, NEWEST, OLDEST, PROJECT, ROOT, project_files

FORBIDDEN = re.compile(r'[<>:"\\|?*\0-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)', re.IGNORECASE)
STARTS = re.compile(r"(subprocess\.)?Popen|subprocess\.(run|.*call|check_output)")
NEVER_ON_WINDOWS = {"alerts.py", "desktop_entry.py", "system_check.py"}


def test_windows_and_macos_can_hold_every_file():
    names = project_files()
    assert [name for name in names if FORBIDDEN.search(name) or len(name) > 120] == []
    assert [name for name, count in Counter(map(str.casefold, names)).items() if count > 1] == []
    # Git on Windows makes a link into a text file. Only mypy follows these.
    assert [name for name in names if (ROOT / name).is_symlink() and not name.startswith(".ci/typecheck/")] == []


def test_no_child_process_opens_a_console():
    starts = []
    for file in (file for package in ("app", "core", "widgets") for file in (ROOT / package).rglob("*.py")):
        if file.name not in NEVER_ON_WINDOWS and "subprocess" in (text := file.read_text(encoding="utf-8")):
            calls = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call))
            starts += [(file, call) for call in calls if STARTS.fullmatch(ast.unparse(call.func))]
    assert starts
    assert [f"{file}:{call.lineno}" for file, call in starts if "creationflags=" not in ast.unparse(call)] == []


def test_a_python_that_is_too_old_or_too_new_is_told_which_to_use():
    obstacle = CHECK_PYTHON["obstacle"]
    assert obstacle(CHECK_PYTHON["OLDEST"]) is obstacle(CHECK_PYTHON["NEWEST"]) is None
    for version, nearest in (((3, 9), OLDEST), ((3, 99), NEWEST)):
        needs, _, example = obstacle(version).partition(" Install")
        assert needs == f"Layerloom needs Python {OLDEST} to {NEWEST}, and this is 3.{version[1]}."
        assert nearest in example
    assert PROJECT["requires-python"] == f">={OLDEST}"
    assert f'python: ["{OLDEST}", "{NEWEST}"]' in (ROOT / ".github/workflows/tests.yml").read_text(encoding="utf-8")


def test_each_extra_is_named_as_it_is_declared():
    for extra, package in extras.PACKAGES.items():
        assert [each.partition(";")[0] for each in PROJECT["optional-dependencies"][extra]] == [package.requirement]


@pytest.mark.parametrize(
    ("has_pip", "settings", "expected"),
    [
        (True, "", "PYTHON -m pip install a[b]>=1"),
        (False, "uv = 0.9", "uv pip install --python PYTHON a[b]>=1"),
        (False, "", "PYTHON -m ensurepip && PYTHON -m pip install a[b]>=1"),
    ],
)
def test_an_install_command_names_this_very_python(has_pip, settings, expected, monkeypatch, tmp_path):
    (tmp_path / "pyvenv.cfg").write_text(f"home = here\n{settings}\n", encoding="utf-8")
    monkeypatch.setattr(extras, "find_spec", lambda module: has_pip)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "Zoé's tools" / "pythonw.exe"))
    python = str(tmp_path / "Zoé's tools" / "python.exe")
    words = shlex.split(extras.how_to_install("a[b]>=1").partition(": ")[2])
    assert words == [python if word == "PYTHON" else word for word in expected.split()]


@pytest.mark.parametrize(
    ("error", "start"), [(LayerloomError("No display."), "No display."), (KeyError("lost"), "KeyError: 'lost'")]
)
def test_the_launcher_shows_a_failure_in_a_box(error, start, monkeypatch):
    def run_window(project):
        raise error

    boxes = []
    monkeypatch.setattr(launch, "run_window", run_window)
    monkeypatch.setattr(alerts, "_show_box", boxes.append)
    monkeypatch.setattr(alerts, "_uses_boxes", False)
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    with pytest.raises(SystemExit, match="1"):
        launcher.run()
    sys.stdout.close()
    sys.stderr.close()
    assert len(boxes) == 1 and boxes[0].startswith(start)
