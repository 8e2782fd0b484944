"""What every format shares: nothing is lost, and the check tells the truth."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.gaps import box_gap, gap
from layerloom.core.formats.exporting.proof import FailedCheckError
from layerloom.core.formats.exports import FORMATS
from layerloom.core.formats.onnx_out import operations, writer
from layerloom.core.formats.torch_out import writer as torch_writer
from layerloom.core.project import Block, Note
from support.datasets import save_npz, small_network, stripes
from support.exported import shaken, torch_module
from support.media_files import save_pictures
from support.systems import posix_only


@pytest.fixture
def model(tmp_path):
    x, y = stripes()
    data = ll.load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y))
    return shaken(ll.Project(small_network(), data=data.recipe, schema=data.schema))


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_writes_the_files_that_it_names(suffix, model, tmp_path):
    path = tmp_path / f"net{suffix.upper()}"
    report = model.export(path, check=False)
    assert set(tmp_path.iterdir()) == {tmp_path / "stripes.npz", *report.files}
    assert report.check.passed is None
    assert "net" in FORMATS[suffix].writer.usage(path, model.analysis, False)


@pytest.mark.parametrize("suffix", [".onnx", ".py", ".npz", ".safetensors"])
@pytest.mark.parametrize("stem", ["exported_net", "it's 1"])
def test_the_code_that_is_offered_runs(stem, suffix, model, tmp_path, monkeypatch, capsys):
    pytest.importorskip({".onnx": "onnxruntime", ".py": "torch"}.get(suffix, "numpy"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    model.export(stem + suffix, check=False)
    exec(FORMATS[suffix].writer.usage(Path(stem + suffix), model.analysis, False), {})
    sys.modules.pop(stem, None)
    assert any(each.isdigit() for each in capsys.readouterr().out)


def test_pytorch_is_checked_in_a_child_even_under_its_own_name(model, tmp_path):
    pytest.importorskip("torch")
    report = model.export(tmp_path / "torch.py")
    check = report.check
    assert "in place of Python's own “torch”" in report.notes[0]
    assert check.passed and check.difference < 1e-5 and "with PyTorch on 4 real samples" in check.message


def test_a_wrong_export_fails_its_check_and_leaves_the_old_file(model, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    (tmp_path / "net.onnx").write_text("old")
    monkeypatch.setitem(operations.FUNCTIONS, "relu", operations.FUNCTIONS["tanh"])
    with pytest.raises(FailedCheckError, match=r"net\.onnx was not written\. The check .* failed") as failure:
        model.export(tmp_path / "net.onnx")
    assert failure.value.check.difference > 1e-3
    monkeypatch.setitem(operations.FUNCTIONS, "relu", lambda draft, x, a, b: draft.add("Nonsense", x))
    with pytest.raises(FailedCheckError, match="could not run the file"):
        model.export(tmp_path / "net.onnx")
    assert (tmp_path / "net.onnx").read_text() == "old"


def test_each_target_is_judged_in_its_own_units(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    millionths, millions, far_from_zero = (1e6, 0.0), (1e-6, 0.0), (10.0, -1e7)
    target = TargetSchema("y", (3,), None, Scaling(*zip(millionths, millions, far_from_zero, strict=True)))
    graph = ll.chain(ll.Input((4,)), ll.Dense(3), ll.Output("mse"))
    model = shaken(ll.Project(graph, schema=Schema((InputSchema("x", (4,)),), (target,))))
    assert model.export(tmp_path / "net.onnx").check.passed
    run = writer.WRITER.run
    for error in np.float32(np.diag([1e-8, 1e4, 1])):
        wrong = replace(writer.WRITER, run=lambda *given, error=error: [run(*given)[0] + error])
        monkeypatch.setattr(writer, "WRITER", wrong)
        with pytest.raises(FailedCheckError):
            model.export(tmp_path / "net.onnx")


def test_no_export_holds_a_path_and_only_the_graph_holds_the_canvas(model, tmp_path):
    graph = model.project.graph.add(ll.ReLU(), "input", name="secret_idea")
    block = Block("secret_block", ((graph.node("conv1").id, graph.node("relu1").id),))
    project = replace(model.project, graph=graph, blocks=(block,), notes=(Note("secret_note", (0, 0)),))
    for suffix in FORMATS:
        for file in replace(model, project=project).export(tmp_path / f"net{suffix}", check=False).files:
            content = file.read_bytes()
            assert tmp_path.name.encode() not in content and b"stripes" not in content
            assert content.count(b"secret") == 0 or suffix == ".json"
    back = ll.import_model(tmp_path / "net.onnx").project
    assert back.graph == model.project.graph and len(back.positions) == len(back.graph.nodes)


def test_it_says_why_nothing_was_checked(model, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "lack_of", lambda extra: "Install it.")
    monkeypatch.setattr(torch_writer, "find_spec", lambda name: None)
    assert model.export(tmp_path / "net.onnx").check.message == "Not checked. Install it."
    assert "Not checked. PyTorch is not installed" in model.export(tmp_path / "net.py").check.message
    assert (tmp_path / "net.onnx").exists() and (tmp_path / "net.safetensors").exists()


def test_without_its_data_it_is_checked_on_random_samples_and_says_so(model, tmp_path):
    pytest.importorskip("onnxruntime")
    (tmp_path / "stripes.npz").unlink()
    check = model.export(tmp_path / "net.onnx").check
    assert check.passed and "random samples" in check.message and "stripes.npz" in check.message
    x, y = stripes()
    assert "real samples" in model.export(tmp_path / "net.onnx", data=ll.data_from_arrays(x, y)).check.message


def test_a_network_with_no_preprocessing_takes_data_as_it_is(model, tmp_path):
    pytest.importorskip("onnxruntime")
    bare = replace(model, project=replace(model.project, schema=None))
    assert "real samples" in bare.export(tmp_path / "net.onnx").check.message
    check = bare.export(tmp_path / "net.onnx", data=ll.data_from_arrays(*stripes(height=5))).check
    assert check.passed and "random samples" in check.message


def test_a_full_disk_leaves_both_old_files(model, tmp_path, monkeypatch):
    model.export(tmp_path / "net.py", check=False)
    before, synced = {each: each.read_bytes() for each in tmp_path.iterdir()}, []

    def fsync(handle):
        synced.append(handle)
        if len(synced) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(FileError, match=r"net\.safetensors: it can't be written: no space left"):
        shaken(small_network(3)).export(tmp_path / "net.py", check=False)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_module_refuses_the_weights_of_another_export_and_takes_those_saved_from_it(model, tmp_path):
    saving = pytest.importorskip("safetensors.torch", exc_type=ImportError)
    model.export(tmp_path / "net.py", check=False)
    saving.save_file(torch_module(tmp_path / "net.py").state_dict(), tmp_path / "net.safetensors")
    torch_module(tmp_path / "net.py")
    shaken(model.project.graph).export(tmp_path / "unscaled.py", check=False)
    (tmp_path / "unscaled.safetensors").replace(tmp_path / "net.safetensors")
    with pytest.raises(ValueError, match="is from another export"):
        torch_module(tmp_path / "net.py")


def test_refusals_write_nothing(model, tmp_path):
    (tmp_path / "net.h").mkdir()
    with pytest.raises(FileError, match=r"net\.h: it can't be written: it is a folder"):
        model.export(tmp_path / "net.c")
    with pytest.raises(FileError, match="only C can be exported as int8"):
        model.export(tmp_path / "net.onnx", int8=True)
    with pytest.raises(CancelledError), watched_by(Watch(cancelled=True)):
        model.export(tmp_path / "net.onnx")
    next(iter(model.weights.values()))["bias"][0] = np.nan
    with pytest.raises(FileError, match="“conv1” has weights that are not finite"):
        model.export(tmp_path / "net.onnx")
    assert {each.name for each in tmp_path.iterdir()} == {"stripes.npz", "net.h"}


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
@pytest.mark.parametrize(("name", "words"), [("attention1.out_proj", "Another layer has"), ("a\0", "a character")])
def test_a_name_that_would_lose_a_weight_is_refused(name, words, suffix, tmp_path):
    graph = ll.chain(ll.Input((2, 4)), ll.SelfAttention(1), ll.Dense(2), ll.Output()).rename("dense1", name)
    with pytest.raises(FileError, match=words):
        shaken(graph).export(tmp_path / f"net{suffix}")


@pytest.mark.parametrize("name", ["dense1", "head.0"])
def test_it_says_when_weights_replace_those_that_a_module_needs(name, tmp_path):
    model = shaken(ll.chain(ll.Input((2,)), ll.Dense(2), ll.Output()).rename("dense1", name))
    model.export(tmp_path / "net.py", check=False)
    assert ("weights of net.py" in " ".join(model.export(tmp_path / "net.safetensors").notes)) == (name == "head.0")


@posix_only("symbolic links")
def test_the_data_is_never_written_over(model, tmp_path):
    (tmp_path / "link.onnx").symlink_to(tmp_path / "stripes.npz")
    for name in ("stripes.npz", "link.onnx"):
        with pytest.raises(FileError, match="would destroy"):
            model.export(tmp_path / name)
    save_pictures(tmp_path / "set", ["labels/a.png"])
    (tmp_path / "set/labels/a.json").write_text("{}")
    model = replace(
        model, project=replace(model.project, data=replace(model.project.data, source=str(tmp_path / "set")))
    )
    with pytest.raises(FileError, match="would destroy"):
        model.export(tmp_path / "set/labels/a.json")
    for _ in range(2):  # An earlier export there is no data.
        assert model.export(tmp_path / "set/net.onnx", check=False).files[0].exists()


def test_gaps():
    ours = np.float32([[0.5, np.nan, np.inf]])
    assert gap(ours, ours + 5e-5, 1e-4).passed
    for theirs in (ours + 2e-4, np.float32([[0.5, 0, np.inf]]), np.float32([[np.nan, np.nan, np.inf]]), ours[0]):
        assert not gap(ours, theirs, 1e-4).passed
    boxes = np.float32([[[0, 0, 90, 90, 0.7, 1], [5, 5, 20, 20, 0.7, 0], [0, 0, 0, 0, 0, -1]]])
    assert box_gap(boxes, boxes[:, [1, 0, 2]]).passed
    for theirs in (boxes[:, [0, 2, 2]], boxes + 0.001 * np.eye(6)[4], boxes + 0.1 * np.eye(6)[0]):
        assert not box_gap(boxes, theirs).passed and not box_gap(theirs, boxes).passed
    many = np.float32([[[k, k, 200, 200, 0.5, 0] for k in range(100)]])
    for strays, passed in ((2, True), (3, False)):
        found = box_gap(many, many + 0.5 * (np.arange(100) < strays)[:, None] * np.eye(6)[0])
        assert found.passed == passed and f"{strays} of 100 boxes" in found.remark
