"""`layerloom new`."""

from dataclasses import replace
from pathlib import Path

import click

from layerloom.app.cli.data_options import DataOptions, data_options
from layerloom.app.cli.options import FILE, json_option
from layerloom.app.cli.output import note, note_problems, report, table_text
from layerloom.app.cli.projects import progress_bar, project_data
from layerloom.app.cli.storing import store_new
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.atomic import check_writable
from layerloom.core.formats.predictions import refuse_to_overwrite
from layerloom.core.formats.project.project_file import SUFFIX
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.templates import describe_template, from_template, template_names


@click.command()
@click.argument("template", required=False)
@click.argument("path", metavar="[PROJECT]", type=FILE, required=False)
@data_options
@click.option("--pretrained", is_flag=True, help="Sit on ResNet-18 as trained on ImageNet. Downloads 47 MB once.")
@click.option("--pretrained-file", type=FILE, metavar="FILE", help="The same, with its weights from a local file.")
@click.option("--list", "list_only", is_flag=True, help="Name the templates.")
@click.option("--force", is_flag=True, help="Replace PROJECT if it exists.")
@json_option
def new(
    template: str | None,
    path: Path | None,
    chosen: DataOptions,
    pretrained: bool,
    pretrained_file: Path | None,
    list_only: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Start a project from a template.

    It uses the template's sample data. With other data, the input, the last layer and the loss are fitted to it.
    With --pretrained, the template is resnet18 or a detector, and only a new head learns.
    """
    if list_only:
        rows = [(name, describe_template(name)) for name in template_names()]
        listed = [{"name": name, "description": description} for name, description in rows]
        report(as_json, {"templates": listed}, table_text(("Template", "What it is"), rows, 2))
        return
    if template is None or path is None:
        raise click.UsageError("Give a TEMPLATE and a PROJECT file. `layerloom new --list` names the templates.")
    if path.exists() and not force:
        raise LayerloomError(f"{path}: it exists already. Choose another name, or add --force to replace it.")
    if chosen.source and path.suffix != SUFFIX:
        refuse_to_overwrite(path, chosen.source, *filter(None, [chosen.choices.get("joined")]))
    if pretrained or pretrained_file:
        model, data = _pretrained(template, path, chosen, pretrained_file)
    else:
        data = _data_for(template, path, chosen)
        model = Model(from_template(template, data))
    store_new(path, model, force=force)
    note_problems(data.problems if data else ())
    errors = [problem.message for problem in model.analysis.errors]
    if errors:
        note(f"It can't train yet. {' '.join(errors)}")
    parameters = model.analysis.parameters
    result = {"project": str(path), "template": template, "parameters": parameters, "can_train": not errors}
    if model.given:
        text = (
            f"Made {path} from pretrained {template}. It is frozen, but for the {parameters:,} parameters of its head."
        )
    else:
        text = f"Made {path} from {template}, with {parameters:,} parameters."
    report(as_json, result, text)


def _data_for(template: str, path: Path, chosen: DataOptions) -> Dataset:
    drawn = from_template(template)
    return project_data(path, replace(drawn, data=None) if chosen.source else drawn, chosen)


def _pretrained(template: str, path: Path, chosen: DataOptions, file: Path | None) -> tuple[Model, Dataset | None]:
    from layerloom.core.transfer.pretrained import CLASSIFIER, start_pretrained

    check_writable(path)  # before the download
    data = None
    if chosen.source:
        data = project_data(path, Project(), chosen)
    elif template != CLASSIFIER or chosen.choices:
        data = _data_for(template, path, chosen)
    with progress_bar():
        started = start_pretrained(data, template, file)
    if data is None:
        note("With no --data, it keeps its own head, whose classes are ImageNet's, numbered from 0 to 999.")
    return started
