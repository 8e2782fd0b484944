import errno
import json
import os
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import Dense, FileError, Graph, Model, Project, analyse, load, load_data
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.weights import complete_weights
from support.datasets import same_weights, save_npz, small_network, stripes


@pytest.fixture
def model(tmp_path):
    x, y = stripes()
    data = load_data(save_npz(tmp_path / "données.npz", x=x * 3.7, y=np.array(["café", "緑茶"])[y]), validation=0.25)
    graph = small_network().rename("dense1", "last.one")
    project = Project(graph, {graph.nodes[0].id: (1.5, -2)}, data.recipe, data.schema, TrainingSettings(threads=2))
    conv = graph.node("conv1").id
    given = {conv: complete_weights(analyse(graph), {}, 2)[conv]}
    return Model(project, complete_weights(analyse(graph), {}, 1), given)


@pytest.fixture
def path(tmp_path, model):
    model.save(tmp_path / "a.layerloom")
    return tmp_path / "a.layerloom"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, changes):
    members = members_of(path) | changes
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(name, content)


def edit(path, change):
    document = json.loads(members_of(path)["project.json"])
    change(document)
    repack(path, {"project.json": json.dumps(document)})


def message_of(path):
    before = path.read_bytes()
    with pytest.raises(FileError) as caught:
        load(path)
    assert path.read_bytes() == before
    return str(caught.value).removeprefix(str(path))


def test_everything_comes_back(model, path):
    opened = load(path)
    assert opened.project == model.project
    assert same_weights(opened.weights, model.weights)
    assert same_weights(opened.given, model.given)
    assert list(members_of(path)) == ["project.json", "starting-weights.safetensors", "weights.safetensors"]


def test_every_kind_of_layer_and_the_empty_project_come_back(tmp_path):
    graph = Graph()
    for layer in (None, *layer_kinds().values()):
        graph = graph.add(layer()) if layer else graph
        Model(Project(graph)).save(tmp_path / "a.layerloom")
        assert load(tmp_path / "a.layerloom").project == Project(graph)


def test_a_broken_graph_keeps_its_weights(model, path):
    graph = model.project.graph.remove("relu1").replace_layer("last.one", Dense(7))
    replace(model, project=replace(model.project, graph=graph)).save(path)
    assert load(path).analysis.errors
    assert same_weights(load(path).weights, model.weights)


def test_weights_that_are_views_are_saved_by_value(model, path):
    weights = {key: {name: np.asfortranarray(a) for name, a in held.items()} for key, held in model.weights.items()}
    replace(model, weights=weights).save(path)
    assert same_weights(load(path).weights, model.weights)


def test_the_data_path_is_relative_and_survives_save_as_and_moving(tmp_path, path):
    (tmp_path / "old" / "deep").mkdir(parents=True)
    copy = tmp_path / "old" / "deep" / "b.layerloom"
    load(path).save(copy)
    assert json.loads(members_of(copy)["project.json"])["data"]["source"] == "../../données.npz"
    assert load(copy).project.data == load(path).project.data
    moved = path.rename(tmp_path / "old" / "a.layerloom")
    assert load(moved).project.data.source == str(tmp_path.resolve() / "old" / "données.npz")


def test_settings_that_a_file_lacks_take_their_defaults(path):
    edit(
        path, lambda document: (document["graph"]["layers"][4].update(settings={"units": 2}), document.pop("training"))
    )
    assert load(path).project.graph.node("last.one").layer == Dense(2)
    assert load(path).project.training == TrainingSettings()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda d: d.update(format=99, graph="anything"),
            ": it was made by a newer Layerloom (format 99; this one reads up to 1). Update Layerloom to open it.",
        ),
        (lambda d: d.pop("format"), ": it is damaged: it has no format number."),
        (lambda d: d.pop("graph"), ": it is damaged at graph: field required."),
        (
            lambda d: d.update(blocks=[]),
            ": it has the entry blocks, which this Layerloom doesn't know. A newer one may have made it.",
        ),
        (
            lambda d: d["graph"]["layers"][1]["settings"].update(colour=1),
            ", layer “conv1”: this Layerloom has no setting “colour”. A newer one may have it.",
        ),
        (
            lambda d: d["graph"]["layers"][1]["settings"].update(channels=0),
            ", layer “conv1”: Channels must be a whole number from 1 to 65,536, not 0.",
        ),
        (
            lambda d: d["graph"]["layers"][2].update(name="conv1"),
            ": its graph is damaged. There is already a layer named “conv1”.",
        ),
        (
            lambda d: d["graph"]["wires"].append(
                {"source": d["graph"]["layers"][3]["id"], "target": d["graph"]["layers"][2]["id"]}
            ),
            ": its graph is damaged. That would make a loop: “relu1” already leads to “pool1”.",
        ),
        (lambda d: d["graph"]["wires"][0].update(source="x"), ": its graph is damaged. There is no layer “x”."),
        (
            lambda d: d["preprocessing"]["targets"][0].update(classes=["one"]),
            ": it is damaged at preprocessing.targets.0: "
            "the shape must be the number of classes, and their names must differ.",
        ),
        (
            lambda d: d["preprocessing"]["inputs"][0].update(scale=[float("nan")]),
            ": it is damaged at preprocessing.inputs.0.scale.0: input should be a finite number.",
        ),
        (
            lambda d: d["preprocessing"]["inputs"][0].update(scale=[1, 2]),
            ": it is damaged at preprocessing.inputs.0: "
            "scale and offset need one number each, or one per channel, and no scale may be 0.",
        ),
    ],
)
def test_a_damaged_or_newer_document(path, change, message):
    edit(path, change)
    assert message_of(path) == f", project.json{message}"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"project.json": None}, ": it is damaged or not a Layerloom project: it has no project.json."),
        ({"weights.safetensors": None}, ": it is damaged or not a Layerloom project: it has no weights.safetensors."),
        ({"project.json": '{"format": 1\n"graph"'}, ", project.json: it is damaged at line 2, column 1."),
        ({"project.json": "[" * 100_000}, ", project.json: it is damaged: it is not JSON text."),
        (
            {"weights.safetensors": "junk"},
            ", weights.safetensors: it is damaged, cut short or not in the safetensors format.",
        ),
    ],
)
def test_a_damaged_member(path, changes, message):
    repack(path, changes)
    assert message_of(path) == message


def test_a_zip_bomb_is_refused(path):
    repack(path, {"project.json": b" " * 71_000_000})
    assert message_of(path) == ", project.json: it would unpack to 71 MB, which no project does."


def test_a_file_that_is_cut_short(path):
    for length in (300, 0):
        path.write_bytes(path.read_bytes()[:length])
        assert message_of(path) == ": it is damaged, cut short or not a Layerloom project."


def test_no_flipped_bit_is_read_as_another_project(model, path):
    whole = path.read_bytes()
    for place in [*range(0, len(whole) - 250, 37), *range(len(whole) - 250, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            opened = load(path)
        except FileError:
            continue
        assert opened.project == model.project
        assert same_weights(opened.weights, model.weights)
        assert same_weights(opened.given, model.given), place


def test_a_full_disk_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError) as caught:
        Model(Project()).save(path)
    assert str(caught.value) == f"{path}: it can't be written: no space left on device. Nothing was changed."
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_a_project_that_could_not_be_opened_is_not_saved(model, path):
    positions = {model.project.graph.nodes[0].id: (float("inf"), 0)}
    with pytest.raises(FileError, match="was not saved"):
        Model(replace(model.project, positions=positions)).save(path)
    assert load(path).project == model.project


def test_saving_to_a_folder_or_into_a_missing_one(model, tmp_path):
    with pytest.raises(FileError, match="it is a folder"):
        model.save(tmp_path)
    with pytest.raises(FileError, match="there is no folder"):
        model.save(tmp_path / "gone" / "a.layerloom")


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX's")
def test_saving_keeps_a_link_and_the_mode(path, tmp_path):
    path.chmod(0o600)
    (tmp_path / "link.layerloom").symlink_to(path)
    Model(Project()).save(tmp_path / "link.layerloom")
    assert load(path).project == Project()
    assert path.stat().st_mode & 0o777 == 0o600
