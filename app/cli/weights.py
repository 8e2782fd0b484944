"""`layerloom weights`."""

from pathlib import Path

import click

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note, report
from layerloom.core.data.wording import list_some
from layerloom.core.model import load


@click.command()
@project_argument
@click.argument("file", type=FILE)
@json_option
def weights(path: Path, file: Path, as_json: bool) -> None:
    """Load weights from a .safetensors or .npz file.

    They are matched to layers by name, and later runs start from them.
    """
    before = load(path)
    after = before.with_weights_from(file)
    after.save(path)
    analysis = after.analysis
    weighted = [node for node in analysis.order if node.id in analysis.facts and analysis.facts[node.id].weights]
    loaded = [node.name for node in weighted if after.given.get(node.id) is not before.given.get(node.id)]
    others = [node.name for node in weighted if node.name not in loaded]
    if others:
        note(f"{file} has nothing for {list_some(others)}, whose weights are unchanged.")
    report(as_json, {"loaded": loaded, "unchanged": others}, f"Loaded the weights of {list_some(loaded)} into {path}.")
