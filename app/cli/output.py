"""What commands print. Results go to standard output, and all else to standard error."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
from rich.console import Console
from rich.table import Column, Table

from layerloom.app.cli.terminal import printable
from layerloom.core.cluster.site import Site
from layerloom.core.data.dataset import DataProblem
from layerloom.core.engine import kernels_ready
from layerloom.core.engine.devices import compile_for
from layerloom.core.model import Model
from layerloom.core.wording import list_some

INTERRUPTED = 130


def report(as_json: bool, result: Mapping[str, Any], text: str) -> None:
    click.echo(json.dumps(_finite(result), allow_nan=False) if as_json else printable(text))


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def note_problems(problems: Iterable[DataProblem]) -> None:
    for problem in problems:
        note(f"{problem.where}: {problem.message}")


def note_if_untrained(model: Model) -> None:
    if layers := model.untrained_layers:
        note(f"Not trained yet: {list_some(layers)}. Initial weights from seed {model.project.training.seed} are used.")


def note_if_compiling(precision: str = "float32") -> None:
    if sys.stderr.isatty() and not kernels_ready(precision):
        note("Compiling the kernels for this processor. This happens once.")


def compile_aloud(site: Site, precision: str) -> None:
    """For training at a site. A card's kernels are compiled here, so that local workers find them."""
    is_due = sys.stderr.isatty()

    def go_on(share: float) -> bool:
        nonlocal is_due
        if is_due:
            note("Compiling the kernels for the graphics card. This happens once.")
        is_due = False
        return True

    if not site.cluster:
        compile_for(site.device, precision, go_on)
    if site != Site("cuda"):
        note_if_compiling(precision)


def table_text(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    """Columns that line up: the first `text_columns` to the left, and the numbers to the right."""
    columns = [Column(name, justify="left" if place < text_columns else "right") for place, name in enumerate(header)]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(width=10_000, markup=False, emoji=False, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def present(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Only the figures that apply."""
    return {name: value for name, value in figures.items() if value is not None}


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
