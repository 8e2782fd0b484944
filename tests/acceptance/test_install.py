"""Each way to install, into a clean environment, and then a first visit from another folder."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.desktop import open_display
from support.strangers.installs import (
    NEWEST,
    OLDEST,
    PROJECT,
    ROOT,
    Environment,
    call,
    copy_checkout,
    plain_variables,
    python_of,
    require_programs,
)
from support.strangers.visits import WHOLE, take_tour
from support.strangers.windows import opened, train_first_template, wait_for, windows_titled

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.timeout(2400),
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's virtual screen"),
]

PACKAGES = ("app", "core", "resources", "widgets")
NOBODY = 65534
# Narrows the tests that are run on the newest Python, as ARGS does for make.
SLICE = os.environ.get("LAYERLOOM_NEWEST_ARGS", "")


@pytest.fixture
def place():
    """A folder with an awkward name that, unlike pytest's, another user may enter."""
    with tempfile.TemporaryDirectory(prefix="chez Zoé ") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def display():
    require_programs("Xvfb", "xdotool")
    with open_display() as variables:
        yield {"DISPLAY": variables["DISPLAY"]}


def build_wheel(place):
    """`build` makes the sdist, and the wheel from that."""
    source, builder = copy_checkout(place / "source"), Environment(sys.executable, place / "builder")
    builder.install("build")
    call(builder.python, "-m", "build", "--outdir", place / "dist", source, cwd=place)
    wanted = {file.relative_to(source) for name in PACKAGES for file in (source / name).rglob("*") if file.is_file()}
    shutil.rmtree(source)
    return next((place / "dist").glob("*.whl")), wanted


def python_for(user, place):
    """Root's own Python may be where nobody else can read it."""
    for python in filter(None, (sys._base_executable, shutil.which("python3", path=os.defpath))):
        probe = ["sh", "-c", '"$0" -c "import ensurepip, tomllib"', python]
        if not subprocess.run(probe, capture_output=True, cwd=place, **user).returncode:
            return python
    require_programs("micromamba")
    call("micromamba", "create", "--yes", "--prefix", place / "python", "--channel", "conda-forge", f"python={OLDEST}")
    return place / "python/bin/python"


def test_a_wheel_works_for_a_plain_user_with_a_read_only_home_in_the_c_locale(place, display):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    wheel, wanted = build_wheel(place)
    environment = Environment(python_for(user, place), place / "environnement à moi")
    environment.install(wheel)
    assert [file for file in wanted if not (environment.packages / "layerloom" / file).is_file()] == []
    assert [name for name in (*PACKAGES, "tests", "tools", "torch") if (environment.packages / name).exists()] == []

    home, work = place / "maison fermée", place / "dossier d'été"
    home.mkdir(0o555)
    work.mkdir()
    work.chmod(0o777)
    variables = plain_variables(home) | display | {"LC_ALL": "C", "TMPDIR": str(work)}
    seen = take_tour(work, *WHOLE, python=[environment.python], environment=variables, **user)
    print(*seen["news"], sep="\n")
    assert seen["platform"] == "xcb"
    assert not any(home.iterdir())

    # The wheel and the source are gone, and another Python's pip is on the path.
    wheel.unlink()
    for module, words in (("onnxruntime", seen["onnx"]["check"]), ("distributed", seen["without dask"])):
        assert not (environment.packages / module).exists()
        call("sh", "-c", words.partition("To get it, run: ")[2], cwd=work, env=os.environ | {"PIP_COMPILE": "false"})
        assert (environment.packages / module).is_dir()


def test_a_git_address_gives_a_launcher_whose_window_trains(place, display):
    source, home = copy_checkout(place / "dépôt git"), place / "maison d'Émile"
    environment = Environment(sys.executable, place / "environnement à moi")
    # As Git is set up on Windows.
    settings = {"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_KEY_0": "core.autocrlf", "GIT_CONFIG_VALUE_0": "true"}
    settings |= {"GIT_CONFIG_KEY_1": "core.symlinks", "GIT_CONFIG_VALUE_1": "false"}
    environment.install(f"git+{source.as_uri()}", env=os.environ | settings)
    for name in ("resources/c/shared.c", "resources/samples/penguins.csv"):
        assert (environment.packages / "layerloom" / name).read_bytes() == (source / name).read_bytes()
    shutil.rmtree(source)
    home.mkdir()
    variables, launcher, log = (
        plain_variables(home) | display,
        [environment.scripts / "layerloom-window"],
        place / "log",
    )
    train_first_template(launcher, variables, home / ".local/share/layerloom/runs", log, cwd=home)

    require_programs("xmessage")
    shutil.rmtree(environment.packages / "numpy")
    with opened(launcher, variables, log, cwd=home) as program:
        wait_for(lambda: windows_titled("^Layerloom can't start$", variables), program, log)
    assert "No module named 'numpy'" in log.read_text("utf-8")


def test_the_commands_without_make_work_on_the_newest_python(place, display):
    python, clone, home = python_of(NEWEST, place / "python"), copy_checkout(place / "clone à moi"), place / "home"
    home.mkdir()
    variables, start = plain_variables(home) | display, [python, "tools/start.py"]
    train_first_template([*start, "run"], variables, home / ".local/share/layerloom/runs", place / "log", cwd=clone)
    del variables["DISPLAY"]
    strict = "-o", r"filterwarnings=error::DeprecationWarning:layerloom\..*"
    print(call(*start, "test", "-q", *strict, *shlex.split(SLICE), cwd=clone, env=variables))


@pytest.mark.parametrize("python", [OLDEST, NEWEST])
@pytest.mark.parametrize("platform", ["win_amd64", "macosx_14_0_arm64"])
def test_the_pinned_packages_have_wheels_for_other_systems(platform, python, tmp_path):
    # pip judges markers by the Python that runs it, so the pins for the other one are chosen here.
    from packaging.requirements import Requirement

    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    kept = [pin for pin in pins if not pin.marker or pin.marker.evaluate({"python_version": python})]
    (tmp_path / "pins.txt").write_text("\n".join(f"{pin.name}{pin.specifier}" for pin in kept), encoding="utf-8")
    extras = PROJECT["optional-dependencies"]
    wanted = [*PROJECT["dependencies"], *extras["cluster"], *(name for name in extras["dev"] if name != "odfpy")]
    wanted += extras["verify"] if python == OLDEST else []
    target = "--platform", platform, "--python-version", python, "--only-binary", ":all:"
    call(sys.executable, "-m", "pip", "download", *target, "-c", tmp_path / "pins.txt", "-d", tmp_path, *wanted)
    assert len(list(tmp_path.glob("*.whl"))) > len(wanted)
    assert not list(tmp_path.glob("torch*"))
