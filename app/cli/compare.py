"""`layerloom compare`."""

from dataclasses import asdict
from pathlib import Path

import click

from layerloom.app.cli.options import FILE, json_option, project_argument
from layerloom.app.cli.output import note_if_untrained, report
from layerloom.app.cli.projects import naming
from layerloom.core.comparison import TOLERANCE
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.weights.sources import WEIGHT_SUFFIXES
from layerloom.core.model import load


def _check_tolerance(context: click.Context, option: click.Parameter, value: float) -> float:
    if not value >= 0:
        raise click.BadParameter(f"It must be at least 0, not {value:g}.")
    return value


@click.command()
@project_argument
@click.argument("other", type=FILE)
@click.option(
    "--tolerance",
    default=TOLERANCE,
    show_default=True,
    metavar="X",
    callback=_check_tolerance,
    help="The most that two matching numbers may differ by.",
)
@json_option
def compare(path: Path, other: Path, tolerance: float, as_json: bool) -> None:
    """Compare the weights with another project's, or a file's.

    They are matched by layer name. Exits with 1 if they differ.
    """
    model = load(path)
    with naming(path):
        comparison = model.compare_weights(other if other.suffix.lower() in WEIGHT_SUFFIXES else load(other), tolerance)
    note_if_untrained(model)
    lines = [difference.message for difference in comparison.differences]
    text = "\n".join(lines) or f"All {comparison.compared:,} arrays agree within {tolerance:g}."
    report(as_json, {"same": comparison.same, "tolerance": tolerance, **asdict(comparison)}, text)
    if not comparison.same:
        raise LayerloomError(f"{path} and {other} differ in {len(lines):,} of {comparison.compared:,} arrays.")
