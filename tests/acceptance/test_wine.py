"""The README's commands for Windows, with a Windows Python and PyPI's Windows wheels, under Wine.

It needs Debian's wine, wine64 and binutils-mingw-w64-x86-64. LAYERLOOM_WINE_ARGS chooses the tests to run there.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.desktop import open_display
from support.strangers.installs import OLDEST, PROJECT, ROOT, call, copy_checkout, plain_variables, require_programs
from support.strangers.visits import WHOLE, take_tour
from support.strangers.windows import opened, train_first_template, wait_for, windows_titled

LINKER = "x86_64-w64-mingw32-ld"
QT_LIBRARIES = "Qt6Core", "plugins/platforms/qwindows"
TESTS = os.environ.get("LAYERLOOM_WINE_ARGS", "tests/portability")


def fetch(prefix, *packages):
    call("micromamba", "create", "-y", "-p", prefix, "--platform", "win-64", "--channel", "conda-forge", *packages)
    return prefix


def fetch_wheels(folder):
    """Wine's pip then needs no network, and so none of the host's settings for it."""
    extras, pip = PROJECT["optional-dependencies"], (sys.executable, "-m", "pip")
    wanted = [*PROJECT["dependencies"], *extras["verify"], *extras["dev"], "setuptools", "tzdata"]
    call(*pip, "wheel", "--wheel-dir", folder, "-c", ROOT / "constraints.txt", "odfpy")
    target = "--platform", "win_amd64", "--python-version", OLDEST, "--only-binary", ":all:"
    call(*pip, "download", *target, "--find-links", folder, "-d", folder, "-c", ROOT / "constraints.txt", *wanted)
    return folder


def fill_gaps(system, wheels, work):
    """Rust and Qt call three libraries of Windows 10 that Wine 8 lacks, in whole or in part."""
    libraries = fetch(work / "icu", "icu") / "Library/bin"
    for library in libraries.glob("icu[du][tc][0-9]*.dll"):
        shutil.copy(library, system)
        version = re.search(r"\d+", library.name)[0]
    with zipfile.ZipFile(next(wheels.glob("[Pp]y[Ss]ide6_*.whl"))) as qt:
        core, plugin = (qt.read(f"PySide6/{name}.dll").decode("latin-1") for name in QT_LIBRARIES)
    exports = {
        "bcryptprimitives": ["ProcessPrng = advapi32.SystemFunction036"],
        "icuuc": [f"{name} = icuuc{version}.{name}_{version}" for name in set(re.findall(r"(?ai)ucnv_\w+", core))],
        # The screen then has no colour profile.
        "mscms": [f"{name} = refuse" for name in set(re.findall(r"(?a)[A-Z]\w*(?:Color|Icc)Profile\w*", plugin))],
    }
    call(LINKER.replace("-ld", "-as"), "-o", work / "code.o", input=".globl refuse\nrefuse: xor %eax, %eax\nret\n")
    for name, lines in exports.items():
        (work / "exports.def").write_text("\n".join([f"LIBRARY {name}.dll", "EXPORTS", *lines, ""]), encoding="ascii")
        call(LINKER, "-shared", "-e", "0", work / "code.o", work / "exports.def", "-o", system / f"{name}.dll")


def switch_off(variables):
    """Ends the processes of this prefix, and no others."""
    for option in ("--kill", "--wait"):
        subprocess.run(["wineserver", option], env=variables)


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The variables, and drive C, which has Python and a clone."""
    require_programs("wine", "wineserver", "micromamba", LINKER, "Xvfb", "xdotool")
    work = tmp_path_factory.mktemp("wine")
    drive, wheels = work / "prefix/drive_c", fetch_wheels(work / "wheels")
    variables = {name: value for name, value in plain_variables(work).items() if not name.startswith("PIP_")}
    variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": f"Z:{wheels}", "PIP_COMPILE": "false", "LC_ALL": "C.UTF-8"}
    variables |= {"WINEPREFIX": str(drive.parent), "WINEDEBUG": "-all", "WINEPATH": r"C:\Python\Library\bin"}
    variables["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe=d;mscms,ucrtbase=n,b"
    with open_display() as display:
        variables["DISPLAY"] = display["DISPLAY"]
        try:
            call("wine", "winecfg", "-v", "win10", env=variables)
            fetch(drive / "Python", f"python={OLDEST}", "ucrt")
            fill_gaps(drive / "windows/system32", wheels, work)
            copy_checkout(drive / "Zoé's clone")
            yield variables, drive
        finally:
            switch_off(variables)


@pytest.mark.acceptance
@pytest.mark.timeout(3600)
def test_the_commands_the_window_and_the_launcher_work_under_wine(wine, tmp_path):
    variables, drive = wine
    clone, log = drive / "Zoé's clone", tmp_path / "log"
    start, scripts = ["wine", drive / "Python/python.exe", "tools/start.py"], clone / ".venv/Scripts"
    application_data = next(drive.glob("users/*/AppData/Local")).parent
    own = application_data / "Local/layerloom"

    def expect_window(title, *command, **more_variables):
        # `start` ends at once, but Wine's server lasts as long as the program.
        with opened(
            ["sh", "-c", 'wine "$@"; wineserver --wait', "sh", *command], variables | more_variables, log
        ) as program:
            wait_for(lambda: windows_titled(title, variables), program, log)
        switch_off(variables)

    train_first_template([*start, "run"], variables, own / "runs", log, cwd=clone)
    switch_off(variables)
    shutil.rmtree(own / "recovery", ignore_errors=True)  # or the next window would offer it

    call("wine", scripts / "python.exe", "-m", "pip", "install", "onnxruntime", env=variables, input="")
    seen = take_tour(tmp_path, *WHOLE, python=["wine", scripts / "pythonw.exe"], environment=variables, input=b"")
    assert seen["platform"] == "windows" and seen["onnx"]["checked"]

    shortcut = application_data / "Roaming/Microsoft/Windows/Start Menu/Programs/Layerloom.lnk"
    expect_window("^lenet5.*Layerloom$", "start", "/wait", "/unix", shortcut)
    (tmp_path / "numpy.py").write_text("raise ImportError('DLL load failed')", encoding="utf-8")
    expect_window("^Layerloom can't start$", scripts / "layerloom-window.exe", PYTHONPATH=f"Z:{tmp_path}")

    print(call(*start, "test", "-q", *shlex.split(TESTS), cwd=clone, env=variables, input=""))
