"""What is done with each kind of file. Whatever loads is used too, since it must be safe to use."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from fuzzing import samples
from layerloom import core as ll
from layerloom.core.cluster.message import read_message, write_message
from layerloom.core.data.loading import load_recipe
from layerloom.core.drawing.placement import placed
from layerloom.core.formats.project.piece_json import decode_piece, encode_piece
from layerloom.core.formats.project.project_json import decode_project, encode_project
from layerloom.core.formats.weights.sources import looks_like_weights
from layerloom.core.runs.reading import Run
from layerloom.core.transfer.importing import read_import

_SMALL = 100_000


@dataclass(frozen=True)
class Target:
    """`read` takes a folder. `quick` is the number of rounds in the seeded test."""

    samples: Callable
    read: Callable
    quick: int = 25
    names_its_file: bool = True


def _first(folder, *patterns):
    return next((file for pattern in patterns for file in sorted(folder.glob(pattern))), folder)


def _use(model, folder):
    analysis = model.analysis
    placed(model.project)
    for problem in analysis.errors[:1]:
        ll.fixes_for(analysis, problem)
    model.save(folder / "again.layerloom")
    assert ll.load(folder / "again.layerloom").project.graph == model.project.graph
    facts = analysis.facts.values()
    if analysis.errors or sum(each.stored + each.computed + each.multiply_adds / 100 for each in facts) > _SMALL:
        return
    schema = model.project.schema
    shapes = {part.name: part.shape for part in schema.inputs} if schema else None
    shapes = shapes or {node.name: node.layer.shape for node in analysis.inputs}
    with suppress(ll.LayerloomError):
        (model.detect if model.finds_boxes else model.predict)({name: np.ones((2, *shapes[name])) for name in shapes})


def _project(folder):
    model = ll.load(folder / "a.layerloom")
    _use(model, folder)
    recipe = model.project.data
    # Data may lie anywhere, so it is read only where it is the case's own.
    if recipe and recipe.source == str(folder / "t.csv") and not recipe.joined:
        for schema in (None, model.project.schema):
            with suppress(ll.LayerloomError):
                _check_targets(load_recipe(recipe, schema=schema))
        with suppress(ll.LayerloomError):
            model.gather(recipe.source)


def _piece(folder):
    piece = decode_piece((folder / "piece.json").read_bytes(), str(folder))
    ll.analyse(placed(piece.drawing).graph)
    assert decode_piece(encode_piece(piece, ""), "").inlets == piece.inlets


def _check_targets(data):
    """Kernels take these on trust."""
    for split in data.splits.values():
        for part in data.schema.inputs:
            assert split.inputs[part.name].shape[1:] == part.shape
        for part in data.schema.targets:
            y = split.targets[part.name][split.rows]
            assert np.isfinite(y).all()
            if part.names:
                labels = y[..., 0] if part.boxes else y
                assert labels.min() >= (-1 if part.boxes else 0)
                assert labels.max() < len(part.names)


def _data(*patterns):
    def read(folder):
        data = ll.load_data(_first(folder, *patterns))
        _check_targets(data)
        content = encode_project(ll.Project(data=data.recipe, schema=data.schema), folder, "")
        assert decode_project(content, folder, "A project can't keep it").schema == data.schema

    return read


_network = cache(samples.mixed_network)


def _weights(folder):
    model, file = _network(), _first(folder, "w.*")
    looks_like_weights(file, model.analysis)
    loaded = model.with_weights_from(file)
    for key, held in loaded.weights.items():
        for name, array in held.items():
            assert array.shape == model.weights[key][name].shape
            assert np.isfinite(array).all()
    model.compare_weights(file)


def _message(folder):
    content = (folder / "a.message").read_bytes()
    assert len(write_message(read_message(content))) == len(content)


def _run(folder):
    run, refusals = Run(folder / "0001"), []

    def moments():
        return [run.timeline().weights(step) for step in run.timeline().steps]

    for part in (lambda: run.record().best_step, run.project, run.checkpoint, run.epochs, run.steps, moments):
        try:
            part()
        except ll.LayerloomError as error:
            refusals.append(error)
    if refusals:
        raise refusals[0]


def _imported(name):
    return lambda folder: _use(read_import(folder / name, compare=False).model, folder)


TARGETS = {
    "project": Target(samples.projects, _project),
    "graph": Target(samples.graphs, _imported("a.json"), 50),
    "piece": Target(samples.pieces, _piece),
    "idx": Target(samples.idx, _data()),
    "cifar": Target(samples.cifar, _data("cifar.*")),
    "numpy": Target(samples.arrays, _data("a.npz"), 50),
    "text-weights": Target(samples.weights(".txt"), _weights),
    "weights": Target(samples.weights(".safetensors", ".npz"), _weights),
    "voc": Target(samples.voc, _data(), 12),
    "yolo": Target(samples.yolo, _data(), 12),
    "coco": Target(samples.coco, _data(), 12),
    "cvat": Target(samples.cvat, _data(), 12),
    "label-studio": Target(samples.label_studio, _data(), 12),
    "box-rows": Target(samples.box_rows, _data(), 12),
    "csv": Target(samples.tables, _data("t.csv")),
    "tiff": Target(samples.tiffs, _data(), 12),
    "wav": Target(samples.sounds, _data(), 8),
    "message": Target(samples.messages, _message, names_its_file=False),
    "run": Target(samples.runs, _run, 12),
    "onnx": Target(samples.onnx_models, _imported("m.onnx"), 30),
}
