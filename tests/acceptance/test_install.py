import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("app", "core", "resources", "widgets")


@pytest.mark.acceptance
@pytest.mark.timeout(1200)
def test_pip_install_gives_a_working_command(tmp_path):
    # A copy, since pip builds in the source folder, and would pick up what an earlier build left there.
    source, environment, elsewhere = tmp_path / "source", tmp_path / "environment", tmp_path / "dossier d'été"
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    shutil.copytree(ROOT, source, ignore=litter)
    elsewhere.mkdir()
    venv.create(environment, with_pip=True)
    folders = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})

    def run(program, *arguments):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [Path(folders["scripts"], program), *arguments]
        result = subprocess.run(command, cwd=elsewhere, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    wanted = {file.relative_to(source) for name in PACKAGES for file in (source / name).rglob("*") if file.is_file()}
    run("python", "-m", "pip", "install", "--quiet", source)
    shutil.rmtree(source)

    installed = Path(folders["purelib"])
    assert [file for file in wanted if not (installed / "layerloom" / file).is_file()] == []
    assert [name for name in (*PACKAGES, "tests", "tools", "torch") if (installed / name).exists()] == []
    run("layerloom", "new", "lenet5", "a.layerloom")
    run("layerloom", "train", "a.layerloom", "--epochs", "3")
    assert json.loads(run("layerloom", "evaluate", "a.layerloom", "--json"))["accuracy"] > 0.6
    run("python", "-c", "import layerloom.app.window.launch")
