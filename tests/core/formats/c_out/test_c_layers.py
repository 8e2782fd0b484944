"""The float C against the engine. Many networks share each compilation."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.encoding import Feature
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.formats.c_out.library import CURVES
from layerloom.core.formats.c_out.plan import float_plan
from layerloom.core.layers.base import Layer
from layerloom.core.program.functions import FUNCTIONS
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.window import Window
from support.c_programs import assert_matches_engine, branching_ends, model_of, needs_gcc, side_by_side_graph, stirred
from support.detectors import proposal_graph, yolo_graph
from support.layer_cases import CASES, case_graph
from support.random_graphs import random_graph, varied_graph

pytestmark = needs_gcc


@dataclass(frozen=True)
class Unusual(Layer):
    """Does what no built-in layer does, as a plug-in might."""

    kind = "unusual"
    title = "Unusual"

    def lower(self, program, *inputs):
        weight = program.weight("weight", (12, 4), Initialiser("gaussian", 0.5))
        states = program.recur("gru", inputs[0], weight, None)
        shifted = program.add(states, program.constant(np.linspace(0, 1, 28).reshape(7, 4)))
        return program.average_pool(program.repeat(shifted, (2, 3)), Window((3,), (2,), (2,), (1,), (2,)))


def network(shape, *layers):
    return ll.chain(ll.Input(shape), *layers, ll.Output("mse"))


def kernels(graph):
    return [call.kernel for call in float_plan(ll.analyse(graph), {}).calls[:-1]]


FUSED = {
    ("convolve_and_pool",): network((2, 9, 8), ll.Conv2d(4, 3), ll.BatchNorm(), ll.MaxPool2d(2), ll.ReLU()),
    ("convolve_and_pool", "activate"): network((2, 9, 8), ll.Conv2d(4, 3), ll.AvgPool2d(2), ll.ReLU()),
    ("convolve_transposed",): network((4, 3, 3), ll.ConvTranspose2d(6, 2, groups=2), ll.BatchNorm(), ll.ELU()),
    ("dense",): network((5,), ll.Dense(4), ll.Dropout(), ll.Scale(2, 1), ll.BatchNorm(), ll.GELU()),
    ("dense", "scale_channels"): network((3, 5), ll.Dense(3, last_axis=True), ll.BatchNorm(), ll.Tanh()),
    ("convolve", "scale_channels"): network((2, 9), ll.Conv1d(3, 2), ll.ReLU(), ll.BatchNorm(), ll.Scale(3, -1)),
    ("recur",): network((6, 3), ll.LSTM(4)),
    ("convolve_pixels", "convolve", "convolve_pixels", "to_unit_length", "pool", "pool"): network(
        (3, 12, 12),
        ll.Conv2d(8, 1),
        ll.Conv2d(16, 3, padding=1, groups="depthwise"),
        ll.Conv2d(5, 1),
        ll.L2Norm(),
        ll.MaxPool2d(3, 1, 1),
        ll.AvgPool2d(2),
    ),
}


def test_every_layer_case_matches_the_engine(tmp_path):
    assert CURVES.keys() == FUNCTIONS.keys()
    assert_matches_engine(model_of(side_by_side_graph([case_graph(*case, stems=False) for case in CASES])), tmp_path)


def test_fused_layers_random_graphs_and_a_plug_in_match_the_engine(tmp_path):
    assert [tuple(kernels(graph)) for graph in FUSED.values()] == list(FUSED)
    graphs = [*FUSED.values(), network((7, 12), Unusual()), network((3,)), branching_ends()]
    graphs += [draw(seed) for seed in range(5) for draw in (random_graph, varied_graph)]
    assert_matches_engine(model_of(side_by_side_graph(graphs)), tmp_path)
    code = re.sub(r"/\*.*?\*/", "", (tmp_path / "model.c").read_text(), flags=re.DOTALL)
    assert re.findall(r"#include (.*)", code) == ['"model.h"', "<math.h>", "<stdint.h>", "<string.h>"]
    assert "alloc" not in code


def test_preprocessing_and_the_targets_units_are_in_the_file(tmp_path):
    columns = (
        Feature("size", fill=3.5),
        Feature("colour", "category", categories=("red", "green", "blue")),
        Feature("when", "date", fill=19000.3, origin=19000.3),
    )
    scaling = Scaling((0.5, 1, 1, 1, 0.1), (-1, 0, 0, 0, 0.2))
    fast = SoundFormat(8000, 900, 100, 70, 128, 30, 20, 4000)  # Its lowest bands are narrower than a frequency.
    plain = SoundFormat(8000, 300, 50, 40, 75, 5, 100, 3000)
    parts = (
        InputSchema("row", (5,), scaling, features=columns),
        InputSchema("log", (5, 4), scaling, features=columns),
        InputSchema("steps", (6, 5), replace(scaling, axis=-1), features=columns),
        InputSchema("bytes", (1, 3, 3), Scaling((1 / 255,))),
        InputSchema("colours", (3, 2, 2), Scaling((0.01, 0.02, 0.03), (-1.0,))),
        InputSchema("fast", fast.shape, Scaling((0.2,), (0.5,)), media=fast),
        InputSchema("plain", plain.shape, media=plain),
    )
    graph = ll.Graph()
    for part in parts:
        graph = graph.add(ll.Input(part.shape), name=part.name).add(ll.Dense(2), part.name, name=f"{part.name}_dense")
        graph = graph.add(ll.Output("mse"), f"{part.name}_dense", name=f"{part.name}_out")
    targets = tuple(TargetSchema(f"{part.name}_out", (2,), None, Scaling((0.01, 2), (-5, 1))) for part in parts)
    model = stirred(ll.Model(ll.Project(graph, schema=Schema(parts, targets))))
    random = np.random.default_rng(0)
    rows = np.array([[1, 0, 19003], [np.nan, 2, np.nan], [7, -1, 18990], [2, np.nan, 19001], [0, 9, 19000]])
    inputs = [
        rows,
        rows[random.integers(5, size=(5, 4))].swapaxes(1, 2),
        rows[random.integers(5, size=(5, 6))],
        *(random.integers(0, 256, (5, *part.shape)) for part in parts[3:5]),
        *(random.normal(0, 0.1, (5, sound.length)) * (np.arange(5) > 0)[:, None] for sound in (fast, plain)),
    ]
    assert_matches_engine(model, tmp_path, inputs=[each.astype(np.float32) for each in inputs])
    assert '"bytes": scaling' not in (tmp_path / "model.c").read_text(), "a plain factor goes into the weights"


@pytest.mark.parametrize("draw", [yolo_graph, proposal_graph])
def test_a_detector_is_refused_by_name(draw, tmp_path):
    model = ll.Model(ll.Project(draw()))
    with pytest.raises(ll.LayerloomError, match=f"“{model.analysis.outputs[0].name}”: .* has no C form"):
        model.export(tmp_path / "model.c")
    assert not list(tmp_path.iterdir())
