"""Whatever a page points at is there, and everything in docs/ is pointed at."""

import re
from functools import cache

import pytest

from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.training.settings import TrainingSettings
from support.manual import PAGES, README, ROOT, Page

SOURCES = ("app", "core", "widgets")
FOLDERS = (*SOURCES, "docs", "resources", "tests", "tools", ".ci", ".github")
LARGEST_PICTURE, LARGEST_FILM = 150_000, 1_500_000

each_page = pytest.mark.parametrize("page", PAGES, ids=str)


@cache
def text_in(*folders):
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in (".py", ".sh", ".yml")]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


@each_page
def test_links_and_pictures_lead_somewhere(page):
    assert [file for file, _ in page.links if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in page.links if anchor and anchor not in Page(file).anchors] == []


def test_the_readme_links_to_every_page():
    assert {each.path for each in PAGES} - {README.path, *(file for file, _ in README.links)} == set()


def test_every_picture_is_shown_and_small():
    pictures = {file for file in (ROOT / "docs").rglob("*") if file.is_file() and file.suffix != ".md"}
    assert pictures - {file for each in PAGES for file, _ in each.links} == set()
    for file in pictures:
        assert file.stat().st_size < (LARGEST_FILM if file.suffix == ".gif" else LARGEST_PICTURE), file


def test_the_pages_that_the_code_names_exist():
    text = text_in(*SOURCES, "tools", ".github") + (ROOT / "Makefile").read_text(encoding="utf-8")
    assert [name for name in re.findall(r"\bdocs/[\w/-]+\.md", text) if not (ROOT / name).exists()] == []


def test_the_architecture_page_names_every_folder():
    files = [file for top in (*SOURCES, "tests") for file in (ROOT / top).glob("*/*.py")]
    folders = {file.parent.relative_to(ROOT).as_posix() for file in files}
    assert "core/engine" in folders and folders - set(Page(ROOT / "docs/architecture.md").code_spans) == set()


@each_page
def test_the_files_targets_and_variables_that_a_page_names_exist(page):
    code, makefile = " ".join(page.code_spans), (ROOT / "Makefile").read_text(encoding="utf-8")
    paths = [word for word in code.split() if "/" in word and word.split("/")[0] in FOLDERS and "NAME" not in word]
    assert [path for path in paths if not any(ROOT.glob(path.rstrip("/")))] == []
    targets = [span.split()[1] for span in page.code_spans if re.match(r"make [a-z]", span)]
    assert [target for target in targets if f"\n{target}:" not in makefile] == []
    variables = re.findall(r"LAYERLOOM_[A-Z_]+", page.text)
    assert [name for name in variables if name not in text_in(*SOURCES) and name not in text_in("tests")] == []


@each_page
def test_what_is_in_bold_is_a_label_in_the_window(page):
    source = text_in(*SOURCES).replace("&", "")
    settings = {field.label for kind in (TrainingSettings, *built_in_kinds().values()) for field in kind.fields()}
    labels = {part.rstrip("…") for label in page.labels for part in label.split(" ▸ ")} - settings
    # A slash parts a menu from the one that holds it.
    assert [label for label in labels if not re.search(rf'["/]{re.escape(label)}(?!\w)', source)] == []
