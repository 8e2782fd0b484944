"""The formats that a network can be exported to, and the one way of doing it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from layerloom.core.arrays import Weights
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.errors import DataError
from layerloom.core.data.loading import load_recipe
from layerloom.core.data.progress import report_progress
from layerloom.core.formats.atomic import write_together
from layerloom.core.formats.c_out.file_names import names_beside
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.description import cautions
from layerloom.core.formats.exporting.destination import check_destinations
from layerloom.core.formats.exporting.job import Job, Obstacle, Quantised, Writer
from layerloom.core.formats.exporting.proof import Check, FailedCheckError, not_checked, prove
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.memory import require_room_to_run
from layerloom.core.transfer.kept_scaling import schema_to_read_by
from layerloom.core.weights import complete_weights
from layerloom.core.wording import list_all

if TYPE_CHECKING:
    from layerloom.core.model import Model


@dataclass(frozen=True)
class Format:
    """`code` names a `Writer` under `layerloom.core.formats`, which is imported at first use.

    `beside` gives the names of the other files that are written, from the stem of the main one.
    A format of the `graph_alone` needs no weights, and takes a network that has errors.
    """

    suffix: str
    title: str
    purpose: str
    code: str
    runner: str = ""
    beside: Callable[[str], Sequence[str]] = lambda stem: ()
    int8: bool = False
    graph_alone: bool = False

    @property
    def writer(self) -> Writer:
        module, _, name = self.code.partition(":")
        writer: Writer = getattr(import_module(f"{__package__}.{module}"), name)
        return writer

    def called(self, int8: bool) -> str:
        return f"{self.title} as int8" if int8 else self.title

    def files(self, path: Path) -> tuple[Path, ...]:
        return path, *map(path.with_name, self.beside(path.stem))

    def obstacles(self, analysis: Analysis, int8: bool = False) -> tuple[Obstacle, ...]:
        """All that keeps this network from being written in this format."""
        if analysis.errors and not self.graph_alone:
            return tuple(Obstacle(None, problem.message) for problem in analysis.errors)
        return tuple(self.writer.obstacles(analysis, int8))


_FORMATS = (
    Format(
        ".onnx",
        "ONNX",
        "Runs almost anywhere: in Python, C++, C#, Java, a browser or a phone. Netron draws it.",
        "onnx_out.writer:WRITER",
        "onnxruntime",
    ),
    Format(
        ".py",
        "PyTorch",
        "A readable module with its weights beside it, to go on working with in code.",
        "torch_out.writer:WRITER",
        "PyTorch",
        lambda stem: [f"{stem}.safetensors"],
    ),
    Format(
        ".c",
        "C99",
        "For a microcontroller or any C program: no runtime and no heap. "
        "The self-test beside it holds a few samples of your data.",
        "c_out.writer:WRITER",
        "a C compiler",
        names_beside,
        int8=True,
    ),
    Format(
        ".safetensors",
        "Safetensors weights",
        "The weights alone, in PyTorch's layouts, with the class names and preprocessing as metadata.",
        "exporting.weights:SAFETENSORS",
    ),
    Format(".npz", "NumPy weights", "The weights alone, as NumPy arrays by name.", "exporting.weights:NPZ"),
    Format(
        ".txt",
        "tiny-dnn weights",
        "The weights alone, as the text that the C++ library tiny-dnn loads.",
        "weights.tiny_dnn:WRITER",
    ),
    Format(
        ".json",
        "Graph as JSON",
        "The layers, wires and your notes, with no weights: to share a design or keep it in version control.",
        "project.graph_json:WRITER",
        graph_alone=True,
    ),
)
FORMATS: Mapping[str, Format] = {each.suffix: each for each in _FORMATS}


@dataclass(frozen=True)
class ExportReport:
    """What was written, and how far it can be trusted. The sizes are those of C, and `quantised` is for int8."""

    files: tuple[Path, ...]
    check: Check
    ram_bytes: int | None = None
    flash_bytes: int | None = None
    quantised: Quantised | None = None
    notes: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        names = [str(self.files[0]), *(each.name for each in self.files[1:])]
        lines = [f"Wrote {list_all(names)}.", self.check.message]
        if self.quantised:
            lines.append(str(self.quantised))
        if self.ram_bytes is not None and self.flash_bytes is not None:
            lines.append(describe_sizes(self.ram_bytes, self.flash_bytes))
        return [*lines, *self.notes]


def describe_sizes(ram: int, flash: int) -> str:
    return f"It needs {ram:,} bytes of RAM, and {flash:,} of flash for its data."


def format_for(path: Path, others: Iterable[str] = ()) -> Format:
    """`others` are further suffixes that the caller would have taken."""
    if path.suffix.lower() not in FORMATS:
        raise FileError(f"{path}: the suffix picks the format, and must be one of {', '.join([*FORMATS, *others])}.")
    return FORMATS[path.suffix.lower()]


def export_model(
    model: "Model",
    path: Path,
    *,
    int8: bool = False,
    data: Callable[[], Dataset] | None = None,
    check: bool = True,
    protected: Iterable[Path] = (),
) -> ExportReport:
    """Writes all of the format's files or none: an export that fails its check raises `FailedCheckError`.

    `data` gives samples to calibrate and check on, in place of the project's own. It is called only if they are needed.
    """
    chosen, analysis = format_for(path), model.analysis
    if int8 and not chosen.int8:
        raise FileError(f"{path}: only C can be exported as int8. Name a .c file, or leave int8 out.")
    if not chosen.graph_alone:
        analysis.program()
        require_room_to_run(analysis)
    if obstacles := chosen.obstacles(analysis, int8):
        listed = " ".join(map(str, obstacles))
        raise FileError(f"{path} was not written, since {chosen.called(int8)} can't hold this network. {listed}")
    check_destinations(chosen.files(path), (*protected, *model.files_in_use))
    report_progress(f"Writing {path.name}")
    weights = {} if chosen.graph_alone else complete_weights(analysis, model.weights, model.project.training.seed)
    if chosen.runner:
        _require_finite(path, analysis, weights)
    job = Job(path, model.project, analysis, weights, partial(_data_for, model, data), int8)
    rendered = chosen.writer.render(job)
    verdict = prove(job, chosen.writer, rendered, chosen.runner) if check else not_checked("No check was asked for.")
    if verdict.passed is False:
        raise FailedCheckError(path, verdict, "To have it all the same, skip the check: --no-check, or check=False.")
    report_progress(f"Writing {path.name}")
    write_together({each: rendered.files[each.name] for each in chosen.files(path)})
    notes = (*rendered.notes, *(cautions(job.signature) if chosen.runner else ()))
    return ExportReport(
        chosen.files(path), verdict, rendered.ram_bytes, rendered.flash_bytes, rendered.quantised, notes
    )


def _require_finite(path: Path, analysis: Analysis, weights: Weights) -> None:
    for node in analysis.network:
        if not all(np.isfinite(array).all() for array in weights.get(node.id, {}).values()):
            raise FileError(f"{path} was not written: “{node.name}” has weights that are not finite. Train again.")


def _data_for(model: "Model", given: Callable[[], Dataset] | None) -> Dataset:
    data = model.prepare(given() if given else _own_data(model))
    # A network that has no preprocessing takes the data's arrays as they are, under its inputs' names.
    return data if model.project.schema else conform(data, signature_of(model.analysis).schema)


def _own_data(model: "Model") -> Dataset:
    project, analysis = model.project, model.analysis
    if project.data is None:
        raise DataError("The project has no data.")
    shapes = [analysis.facts[node.id].shapes[0] for node in analysis.inputs]
    return load_recipe(project.data, input_shapes=shapes, schema=schema_to_read_by(project, project.schema))
