"""Layers from other packages: working, faulty and missing."""

import json
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pytest

from layerloom.core import (
    BatchNorm,
    Dense,
    FileError,
    GraphError,
    Input,
    Layer,
    MaxPool2d,
    MaxUnpool,
    MismatchError,
    Model,
    Output,
    Project,
    ReLU,
    Value,
    Weighted,
    analyse,
    chain,
    data_from_arrays,
    load,
    train,
)
from layerloom.core.layers.registry import built_in_kinds, layer_kinds, plugin_problems
from layerloom.core.training.gradient_check import check_gradients
from support.commands import refusal, run_json
from support.plugins import documented_package, installed
from support.rig import Rig

NAME, POINTS, CODE = documented_package()
X = np.random.default_rng(0).normal(size=(200, 2))
DATA = data_from_arrays(X, X[:, 0] * X[:, 1] > 0)


def gated_network():
    return chain(Input((2,)), layer_kinds()["gated-unit"](12), Dense(2), Output())


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def saved(tmp_path):
    with installed(NAME, POINTS, CODE):
        model = train(gated_network(), DATA, epochs=1)
        model.export(tmp_path / "w.npz")
        model.with_weights_from(tmp_path / "w.npz").save(tmp_path / "a.layerloom")
    return tmp_path / "a.layerloom", model.predict(X)


@pytest.mark.parametrize("points", [POINTS, {"all": "gated_layers"}], ids=["class", "module"])
def test_the_example_in_the_docs_is_found_trains_and_has_right_gradients(points):
    with installed(NAME, points, CODE):
        assert (set(layer_kinds()) - set(built_in_kinds()), plugin_problems()) == ({"gated-unit"}, ())
        graph = gated_network()
    assert train(graph, DATA, epochs=40, learning_rate=0.03).evaluate(DATA).accuracy >= 0.9
    assert [check.passed for check in check_gradients(analyse(graph), {})] == [True] * 6
    Rig(graph).assert_engine_matches_twins()


def test_a_project_keeps_a_layer_that_is_not_installed(saved):
    path, predictions = saved
    before, model = members(path), load(path)
    message = (
        "“gated_unit1” is a layer of the kind “gated-unit”, which isn't installed. Install the package “gated-layers”."
    )
    assert [problem.message for problem in model.analysis.problems] == [message]
    assert refusal("check", path).endswith(message)
    with pytest.raises(GraphError, match="gated-layers"):
        model.predict(X)
    model.save(path)
    assert members(path) == before
    replace(model, project=replace(model.project, graph=model.project.graph.rename("gated_unit1", "gate"))).save(path)
    with installed(NAME, POINTS, CODE):
        assert load(path).project.graph.node("gate").layer.units == 12
        np.testing.assert_array_equal(load(path).predict(X), predictions)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            CODE.replace("units", "size"),
            "another version of the package “gated-layers”: GatedUnit has no setting “units”",
        ),
        (CODE.replace("minimum=1", "minimum=20"), "Units must be a whole number of at least 20, not 12."),
        ("import not_there", "can't load gated_layers:GatedUnit: ModuleNotFoundError"),
    ],
)
def test_a_project_keeps_a_layer_that_the_installed_version_cannot_read(saved, code, words):
    path, before = saved[0], members(saved[0])
    with installed(NAME, POINTS, code):
        message = load(path).analysis.errors[0].message
        assert message.startswith("“gated_unit1” is a layer of the kind “gated-unit”, which can't be loaded. ")
        assert words in message
        load(path).save(path)
    assert members(path) == before


def test_a_layer_of_a_newer_layerloom_gets_its_ports_from_its_wires(tmp_path):
    graph = chain(Input((1, 4, 4)), MaxPool2d(places=True)).add(MaxUnpool(), "pool1", ("pool1", 1))
    Model(Project(graph)).save(path := tmp_path / "a.layerloom")
    content = members(path)
    document = json.loads(content["project.json"])
    document["graph"]["layers"][1].update(kind="warp", settings={"mesh": {"rows": [1, None]}})
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in (content | {"project.json": json.dumps(document)}).items():
            archive.writestr(name, member)
    load(path).save(path)
    assert load(path).project.graph.wires == graph.wires
    assert json.loads(members(path)["project.json"])["graph"]["layers"][1]["settings"] == {"mesh": {"rows": [1, None]}}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("1 / 0", "can't load bad:GatedUnit: ZeroDivisionError: division by zero."),
        ("raise SystemExit", "can't load bad:GatedUnit: SystemExit."),
        ("def (", "SyntaxError"),
        ("GatedUnit = 3", "it must be a subclass of Layer"),
        (CODE.replace('"gated-unit"', '"dense"'), "Layerloom itself has the kind “dense”."),
        (CODE.replace('"gated-unit"', '"Gated unit"'), "its `kind` must be lower-case"),
        (CODE.replace('"Dense"', '"Mine"'), "its `family` must be one of"),
        (CODE.replace("@dataclass(frozen=True)", ""), "it needs the decorator"),
        (CODE.replace('title = "Gated unit"', ""), "has no attribute 'title'"),
        (CODE.replace("] = 32", "] = 0"), "Units must be a whole number of at least 1, not 0."),
        (CODE.replace("def lower", "def forward"), "abstract"),
        (CODE, "the package “bad” already has the kind “gated-unit”."),
    ],
    ids=range(12),
)
def test_a_faulty_package_is_reported_and_costs_no_other_layer(code, words, tmp_path):
    Model(Project(chain(Input((2,)), Dense(2), Output()))).save(tmp_path / "a.layerloom")
    with installed("bad", {"bad": "bad:GatedUnit"}, code), installed(NAME, POINTS, CODE):
        (problem,) = plugin_problems()
        assert words in problem
        assert layer_kinds()["dense"] is Dense
        assert set(layer_kinds()) - set(built_in_kinds()) == {"gated-unit"}
        assert problem in [each["message"] for each in run_json("check", tmp_path / "a.layerloom")["problems"]]


def own_layer(body):
    @dataclass(frozen=True)
    class Own(Weighted):
        kind = title = "own"

        def lower(self, program, *inputs):
            return body(self, program, program.apply("tanh", *inputs))

    return Own()


def wrong_port(*_):
    raise MismatchError("more", "Add some.", port=3)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda self, p, x: x.shape[5], "IndexError: tuple index out of range."),
        (lambda self, p, x: p.reshape(x, (7,)), "ValueError: 2 can't be reshaped to 7."),
        (lambda self, p, x: None, "made from its inputs, not this NoneType."),
        (lambda self, p, x: np.zeros(2), "made from its inputs, not this ndarray."),
        (lambda self, p, x: Value((2,)), "made from its inputs, not this Value."),
        (lambda self, p, x: (x, x), "a value for each output port: 1, not 2."),
        (lambda self, p, x: p.add(x, Value((2,))), "neither an input nor made from one."),
        (lambda self, p, x: (self.make_weights(p, (2,), None), x)[1], "its weight “weight” is never used."),
        (lambda self, p, x: p.rescale(x, p.weight("w", (2,), 1.0), None, 0), "has no initialiser"),
        (lambda self, p, x: p.input((2,)), "may add an input or a loss."),
        (lambda self, p, x: (Output().lower(p, x), x)[1], "may add an input or a loss."),
        (wrong_port, "MismatchError: needs more. Add some."),
    ],
)
def test_a_fault_in_lower_is_a_problem_of_that_layer_alone(body, words):
    sound = chain(Input((2,)), Dense(2), Output())
    graph = sound.add(own_layer(body), "dense1")
    stray, plain = analyse(graph), analyse(sound).lowered
    assert (len(stray.lowered.operations), len(stray.lowered.objectives)) == (len(plain.operations), 1)
    assert (stray.lowered.inputs.keys(), stray.errors) == (plain.inputs.keys(), ())
    (error,) = analyse(graph.add(Output(), "own1")).errors
    assert error.layer == graph.node("own1").id
    assert error.message.startswith("“own1” has a fault in the code of Own: ")
    assert words in error.message


@pytest.mark.parametrize(
    "body",
    [
        lambda self, p, x: ReLU().lower(p, BatchNorm().lower(p, x)),
        lambda self, p, x: (Dense(3).lower(p, x), x)[1],
        lambda self, p, x: p.flatten(p.matmul(p.reshape(x, (2, 1)), p.reshape(x, (1, 2)))),
    ],
    ids=["of other layers", "with a dead end", "outer product"],
)
def test_unusual_layers_run(body):
    graph = chain(Input((2,)), Dense(2), own_layer(body), Dense(2), Output())
    Rig(graph).assert_engine_matches_twins(np.float64, shards=2)
    assert all(check.passed for check in check_gradients(analyse(graph), {}))


def test_a_layer_that_would_come_back_as_another_is_not_saved(tmp_path):
    @dataclass(frozen=True)
    class Impostor(Layer):
        kind = title = "relu"

        def lower(self, program, *inputs):
            return inputs[0]

    with pytest.raises(FileError, match="Give Impostor a kind of its own"):
        Model(Project(chain(Input((2,)), Impostor()))).save(tmp_path / "a.layerloom")
    assert not list(tmp_path.iterdir())
