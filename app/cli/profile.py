"""The part of `layerloom check` that times the layers."""

from pathlib import Path
from typing import Any

from layerloom.app.cli.output import note_if_compiling, table_text
from layerloom.app.cli.projects import project_data
from layerloom.core.data.errors import DataError
from layerloom.core.project import Project
from layerloom.core.training.profile import profile_layers


def profile_result(path: Path, project: Project) -> dict[str, Any]:
    if project.data is None:
        raise DataError(
            f"{path}: the project has no data to time its layers on. Give it some with `train --data PATH`."
        )
    data = project_data(path, project)
    note_if_compiling()
    profile = profile_layers(project, data)
    layers = [{"name": project.graph.node(key).name, "seconds": seconds} for key, seconds in profile.layers.items()]
    return {"layers": layers, "optimiser_seconds": profile.optimiser, "seconds": profile.total}


def profile_text(result: dict[str, Any]) -> str:
    parts = [(layer["name"], layer["seconds"]) for layer in result["layers"]]
    parts += [("(optimiser)", result["optimiser_seconds"]), ("(total)", result["seconds"])]
    rows = [(name, f"{seconds * 1e6:,.2f}", f"{seconds / (result['seconds'] or 1):.1%}") for name, seconds in parts]
    return (
        f"{table_text(('Layer', 'Microseconds', 'Share'), rows, 1)}\n\n"
        "Times are for one sample on one thread, forward and backward.\n"
        "A layer that isn't listed moves no numbers, or is done within the one before it."
    )
