"""Everything in the product that replaces a file of the user's, and the faults that may meet it."""

import os
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
from PySide6.QtGui import QImage

from layerloom.app.diagrams import export_diagram
from layerloom.app.window.safety.copies import RecoveryCopy, Work
from layerloom.app.window.training.exports import write_gif
from layerloom.app.window.views.saving import _write_png
from layerloom.core import Model, Project
from layerloom.core.detection.annotating import write_annotated
from layerloom.core.detection.detections import Detections, PictureBoxes
from layerloom.core.drawing.blocks import as_piece, group
from layerloom.core.drawing.placement import placed
from layerloom.core.drawing.shelf import Shelf
from layerloom.core.formats.csv_rows import write_csv
from layerloom.core.formats.predictions import Predictions, write_predictions
from layerloom.core.runs.checkpoint_file import write_checkpoint
from layerloom.core.runs.reading import Run, RunRecord
from layerloom.core.runs.timeline import Timeline
from layerloom.core.runs.writer import _write_record
from layerloom.core.sweeps.store import Sweep
from layerloom.core.training.figures import Checkpoint, Snapshot
from layerloom.core.weights import complete_weights
from support.datasets import small_network
from support.sweeping import planned, small_model

NOBODY = 65534


@cache
def model():
    bare = Model(placed(Project(small_network())))
    return Model(bare.project, complete_weights(bare.analysis, {}, 0))


def export(name, folder):
    model().export(folder / name, check=False)


def diagram(name, folder):
    export_diagram(folder / name, model())


def predictions(name, folder):
    write_predictions(folder / name, Predictions(["a", "b"], {"out": np.eye(2)}, {"out": ("x", "y")}))


def detections():
    boxes = np.float32([[1, 1, 9, 9]]), np.float32([0.9]), np.array([0])
    return Detections(("cell",), [PictureBoxes("one", (16, 16), *boxes, {"cell": 1}, np.zeros((3, 16, 16), np.uint8))])


def picture():
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    image.fill(0)
    return image


@cache
def shelf_in(folder):
    shelf = Shelf()
    shelf.folder = folder
    return shelf


def block(folder):
    project = group(model().project, [node.id for node in model().project.graph.nodes[1:3]], "stem")
    shelf_in(folder).save(as_piece(project, project.blocks[0]))


def moment(folder):
    timeline = Timeline(folder)
    timeline.add(Snapshot(len(timeline.steps), model().weights))
    timeline.write_waiting(())


def sweep_record(folder):
    if not (folder / "sweep-0001").exists():
        planned(folder, small_model(), folds=2)
    sweep = Sweep(folder / "sweep-0001")
    sweep.keep(sweep.record())


def recovery_copy(folder):
    copy = RecoveryCopy(folder)
    try:
        copy.write(Work(model(), "a", None, "", ""))
    finally:
        copy.release()


WRITERS = {
    "project": lambda folder: model().save(folder / "a.layerloom"),
    **{suffix: partial(export, f"a.{suffix}") for suffix in ("safetensors", "npz", "onnx", "py", "c", "json")},
    **{suffix: partial(diagram, f"a.{suffix}") for suffix in ("dot", "svg", "png")},
    **{f"predictions.{suffix}": partial(predictions, f"a.{suffix}") for suffix in ("npy", "npz", "csv")},
    "boxes.csv": lambda folder: detections().save(folder / "a.csv"),
    "boxes.json": lambda folder: detections().save(folder / "a.json"),
    "counts": lambda folder: detections().save_counts(folder / "a.csv"),
    "annotated pictures": lambda folder: write_annotated(folder, detections()),
    "a view's picture": lambda folder: _write_png(folder / "a.png", picture()),
    "a view's numbers": lambda folder: write_csv(folder / "a.csv", [["step", "loss"], [1, 0.5]]),
    "film": lambda folder: write_gif(folder / "a.gif", [picture()], bool),
    "block": block,
    "checkpoint": lambda folder: write_checkpoint(folder / "c.npz", Checkpoint(1, 1, model().weights, {}, ())),
    "moment": moment,
    "run's record": lambda folder: _write_record(folder, RunRecord(started="2025-01-01T00:00:00+00:00")),
    "run's name": lambda folder: Run(folder).rename("the one that worked"),
    "sweep's record": sweep_record,
    "recovery copy": recovery_copy,
}


def contents(folder, hidden=True):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if hidden or not path.name.startswith(".")}


@contextmanager
def little_room(folder):
    """The system lets no file grow beyond a few bytes."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(folder):
    """Root may write anywhere, so it is someone else meanwhile."""
    folders, me = [folder, *filter(os.path.isdir, folder.rglob("*"))], os.geteuid()
    for each in folders:
        each.chmod(0o555)
    os.seteuid(me or NOBODY)
    try:
        yield
    finally:
        os.seteuid(me)
        for each in folders:
            each.chmod(0o755)
