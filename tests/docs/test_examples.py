"""Each page's commands and code run as printed, in order, in a folder of their own."""

import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import click
import pytest

from layerloom import core as ll
from layerloom.app.cli import main
from layerloom.core.layers.registry import forget_plugins
from layerloom.core.training.settings import TrainingSettings
from support.commands import run
from support.manual import PAGES, ROOT, page
from support.pretrained import local_hub
from support.stand_ins import STAND_INS, make_stand_ins

SHELLS = ("sh", "powershell")
RUN = (*SHELLS, "python", "c")
MOST_EPOCHS = 2

# These are parsed, and not run. Any other command is run, and fails if it can't be.
NOT_RUN = {
    r"make\b|py tools/start.py": "it would run this suite; tests/acceptance/test_install.py runs it",
    r"pip install": "it would change the environment; test_install.py runs it",
    r"layerloom .*--device cuda": "it needs a card",
    r"(exec )?layerloom .*--cluster|(srun .*)?dask ": "it needs other machines",
    r"ADDRESS=|sleep ": "it is part of a SLURM job",
}
# A block that has one of these is parsed, and run only by the acceptance test.
SLOW = {"--pretrained": "ResNet-18 takes seconds a step"}

# These pages' blocks need what the reader does in the window, so their own tests run them.
JOURNEYS = {page("tutorials/embedded"): "tests/app/window/journeys/test_embedded.py"}

WITH_EXAMPLES = [each for each in PAGES if each not in JOURNEYS and any(own.language in RUN for own in each.blocks)]


def parse(words):
    """Holds a command that is not run to the options, targets or extras that exist."""
    line = " ".join(words)
    if words[0] == "make":
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
        assert all(word in targets or "=" in word for word in words[1:]), line
    elif words[:2] == ["py", "tools/start.py"]:
        assert f'"{words[2]}"' in (ROOT / words[1]).read_text(encoding="utf-8"), line
    elif "pip" in words:
        project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        for extras in re.findall(r"(?:\.|layerloom)\[(.*?)\]", line):
            assert set(extras.split(",")) <= set(project["optional-dependencies"]), line
    elif "dask" in words:
        name, *options = (word for word in words[words.index("dask") + 1 :] if word != "&")
        pytest.importorskip(f"distributed.cli.dask_{name}").main.make_context(name, options)
    elif "layerloom" in words and (arguments := words[words.index("layerloom") + 1 :]):
        _, command, rest = main.resolve_command(click.Context(main), arguments)
        command.make_context(arguments[0], list(rest))


def is_run(words):
    return not any(re.match(pattern, " ".join(words)) for pattern in NOT_RUN)


def run_command(words):
    if words[0] == "layerloom":
        return run(*words[1:]).output
    if words[0] == "cc" and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    if words[0] == "./a.out" and sys.platform == "win32":
        words = [str(Path("a.exe").resolve())]
    done = subprocess.run(words, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def outline(text):
    """Figures depend on the data and the processor, and spaces on the figures."""
    return re.sub(r"\s+", " ", re.sub(r"\d([\d,.]*\d)?(e-?\d+)?", "0", text)).strip()


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    script = ModuleType("example")

    def run_block(block):
        if block.language in SHELLS:
            for words in block.commands:
                parse(words)
            return "\n".join(run_command(words) for words in block.commands if is_run(words))
        if block.language == "c":
            Path("example.c").write_text(block.text, encoding="utf-8")
            return run_command(["cc", "-std=c99", "-Wall", "-Werror", "-c", "example.c"])
        if "import torch" in block.text:
            pytest.importorskip("torch")
        exec(block.text, vars(script))
        return capsys.readouterr().out

    def follow(page, quickly):
        blocks = [block for block in page.blocks if block.language in RUN]
        make_stand_ins("\n".join(block.text for block in blocks))
        for block in blocks:
            slow = any(word in block.text for word in SLOW)
            if slow and quickly:
                for words in block.commands:
                    parse(words)
                continue
            with ExitStack() as stack:
                if slow:
                    stack.enter_context(local_hub(monkeypatch))
                printed = outline(run_block(block))
            for shown in re.split(r"\n|…", block.shown):
                assert outline(shown) in printed

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, script.__name__, script)
    monkeypatch.setenv("COLUMNS", "120")
    yield follow
    sys.modules.pop("shoes", None)
    forget_plugins()


@pytest.fixture
def few_epochs(monkeypatch):
    check = TrainingSettings.__post_init__

    def shorten(settings):
        check(settings)
        object.__setattr__(settings, "epochs", min(settings.epochs, MOST_EPOCHS))

    monkeypatch.setattr(TrainingSettings, "__post_init__", shorten)


@pytest.mark.parametrize("page", [each for each in WITH_EXAMPLES if each != page("python")], ids=str)
def test_a_pages_examples_run_for_a_few_epochs(page, follow, few_epochs):
    follow(page, quickly=True)


def test_the_python_examples_run_and_learn(follow):
    follow(page("python"), quickly=True)
    assert ll.load("shoes.layerloom").evaluate(ll.SAMPLE).accuracy > 0.7


@pytest.mark.acceptance
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=str)
def test_a_pages_examples_run_in_full(page, follow):
    follow(page, quickly=False)


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_no_block_escapes_by_its_language(page):
    import yaml

    readers = {"toml": tomllib.loads, "yaml": yaml.safe_load}
    assert page.text.count("```") == 2 * len(page.blocks)
    for block in page.blocks:
        assert block.language in (*RUN, *readers, "text")
        if block.language in readers:
            assert readers[block.language](block.text)
        if block.language == "text":
            assert not re.search(r"^(layerloom|make|pip) ", block.text, re.MULTILINE)


def test_every_exception_and_stand_in_is_still_needed():
    blocks = [block for each in PAGES for block in each.blocks]
    lines = [" ".join(words) for block in blocks if block.language in SHELLS for words in block.commands]
    assert [pattern for pattern in NOT_RUN if not any(re.match(pattern, line) for line in lines)] == []
    assert all(each.path.name in (ROOT / test).read_text(encoding="utf-8") for each, test in JOURNEYS.items())
    assert [word for word in (*SLOW, *STAND_INS) if not any(word in block.text for block in blocks)] == []
