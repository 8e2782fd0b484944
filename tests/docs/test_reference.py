"""The manual lists all that there is, and nothing that there isn't."""

import re
import runpy

import click
import pytest

from layerloom import core as ll
from layerloom.app.cli import main
from layerloom.app.diagrams import DIAGRAM_KINDS
from layerloom.core.formats.exports import FORMATS
from layerloom.core.training.settings import TrainingSettings
from support.commands import run_json
from support.manual import PAGES, ROOT, page
from support.stand_ins import make_stand_in

COMMANDS = {name: main.get_command(click.Context(main), name) for name in main.list_commands(click.Context(main))}
OPTIONS = {
    name
    for command in (main, *COMMANDS.values())
    for option in command.params
    for name in (*option.opts, *option.secondary_opts)
    if name.startswith("--")
}
OTHER_PROGRAMS_OPTIONS = {"--local-directory", "--nthreads", "--worker-port"}  # Dask's


def code_words(text):
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", text))))


def test_the_page_of_layers_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "make_layer_docs.py"))
    assert page("layers").text == tool["page"](), "run tools/make_layer_docs.py"


def test_the_page_on_training_has_every_setting_and_choice():
    text = page("training").text
    for field in TrainingSettings.fields():
        assert f"| `{field.name}` | {field.format(field.default)} |" in text
        assert all(f"`{word}`" in text for word in field.words)


def test_every_command_has_a_row():
    assert {row[0].strip("`").split()[0] for row in page("command-line").rows("Command line")} == {
        "layerloom",
        *COMMANDS,
    }


def test_every_option_is_documented():
    documented = {word for each in PAGES for word in code_words(each.prose)}
    settings = {f"--{field.name.replace('_', '-')}" for field in TrainingSettings.fields()}
    assert OPTIONS - settings - documented == set()


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_no_page_names_an_option_that_is_not_there(page):
    spans = [span for span in page.code_spans if span.startswith(("--", "layerloom ", *COMMANDS))]
    assert set(re.findall(r"--[\w-]+", " ".join(spans))) - OPTIONS - OTHER_PROGRAMS_OPTIONS - {"--help"} == set()


def test_every_public_name_is_documented():
    documented = code_words(page("python").prose + page("layers").prose)
    assert set(ll.__all__) - documented == set()


def test_every_export_has_a_row():
    suffixes = {suffix for row in page("exports").rows("Exports") for suffix in re.findall(r"`(\.\w+)`", row[0])}
    assert suffixes == {*FORMATS, *DIAGRAM_KINDS}


def test_the_table_of_templates_has_their_sizes_samples_and_epochs():
    expected = {}
    for name in ll.template_names():
        project = ll.from_template(name)
        sample = str(project.data.source).removeprefix("sample:")
        expected[f"`{name}`"] = [
            f"{ll.analyse(project.graph).parameters:,}",
            f"`{sample}`",
            f"{project.training.epochs}",
        ]
    assert {row[0]: row[2:5] for row in page("templates").rows("Templates")} == expected


def test_the_table_of_samples_has_their_counts_and_shapes():
    for names, count, shape, *_ in page("templates").rows("Samples"):
        for name in code_words(names):
            data = ll.load_data(f"sample:{name}")
            assert f"{sum(map(len, data.splits.values())):,}" == count.split()[0]
            sides = [len(data.schema.inputs[0].features)] if "columns" in shape else data.schema.inputs[0].shape
            assert "×".join(map(str, sides)) == shape.split()[0]


def test_every_key_of_the_json_is_documented(tmp_path, monkeypatch):
    def keys(value):
        if isinstance(value, list):
            return {key for each in value for key in keys(each)}
        return (
            {*value, *keys([each for each in value.values() if isinstance(each, list)])}
            if type(value) is dict
            else set()
        )

    monkeypatch.chdir(tmp_path)
    make_stand_in("harvest.xlsx")
    make_stand_in("net.onnx")
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*)", page("command-line").prose.split("## Scripts")[1], re.MULTILINE))
    rows["sweep"] = page("sweeps").prose.split("`--json` key")[1]
    lines = [
        "data harvest.xlsx",
        "new table-classes p.layerloom --data harvest.xlsx",
        "check p.layerloom",
        "train p.layerloom --epochs 1",
        "sweep p.layerloom --folds 2 --epochs 1",
        "evaluate p.layerloom",
        "predict p.layerloom harvest.xlsx",
        "export p.layerloom p.npz",
        "compare p.layerloom p.npz",
        "weights p.layerloom p.npz",
        "import net.onnx net.layerloom",
    ]
    printed = {line.split()[0]: keys(run_json(*line.split())) for line in lines}
    assert {name: lacking for name in printed if (lacking := printed[name] - code_words(rows[name]))} == {}
