"""Files that once did harm, each with what must come of it, and ordinary files that lie near them."""

import gzip
import json
import os
import sys

import numpy as np
import onnx
import pytest

from fuzzing import forging
from fuzzing.forging import drawing, npy_header, put, tar_header
from fuzzing.samples import mixed_network
from layerloom import core as ll
from layerloom.core.data.boxes.classes import rarest_classes
from layerloom.core.data.boxes.geometry import class_counts
from layerloom.core.data.saved_predictions import holds_predictions
from layerloom.core.formats import places
from layerloom.core.formats.onnx_in import reading
from layerloom.core.transfer.importing import read_import
from support import cifar_files
from support.box_files import scenes, write_yolo
from support.onnx_models import Sketch, classifier
from support.systems import posix_only


def refusal(read, path):
    with pytest.raises(ll.LayerloomError) as caught:
        read(path)
    assert str(caught.value).startswith(str(path))
    return str(caught.value).removeprefix(str(path))


@pytest.mark.parametrize(
    "text", ['names: ["\\UFFFFFFFF"]', 'names: ["\\U00110000"]', f"%YAML 1.{'9' * 5000}\n---\nnames: []"]
)
def test_yaml_that_its_parser_trips_over(text, tmp_path):
    path = put(write_yolo(tmp_path, scenes(2)) / "data.yaml", text)
    assert "its YAML is damaged" in refusal(ll.load_data, path)


@pytest.mark.parametrize("order", "<>")
def test_an_array_of_text_with_a_code_that_is_no_character(order, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 1)))
    np.save(tmp_path / "y.npy", np.array(["é", "緑"], f"{order}U1"))
    assert ll.load_data(tmp_path, validation=0).schema.classes == ("é", "緑")
    path = put(tmp_path / "y.npy", npy_header((2,), f"{order}U1") + b"\xff" * 8)
    assert refusal(ll.load_data, path) == ": the file is damaged or cut short."


@pytest.mark.parametrize("shape", [[0, 1 << 62, 1 << 62], [0] * 70])
def test_a_tensor_whose_shape_no_array_can_have(shape, tmp_path):
    header = json.dumps({"a": {"dtype": "F32", "shape": shape, "data_offsets": [0, 0]}}).encode()
    path = put(tmp_path / "w.safetensors", len(header).to_bytes(8, "little") + header)
    assert (
        refusal(mixed_network().with_weights_from, path) == ": it is damaged: “a” has a shape that no array can have."
    )


@pytest.mark.parametrize(
    "fields",
    [{"size": -512}, {"pax_headers": {"GNU.sparse.map": "x"}}, {"pax_headers": {"size": "-1536"}}, {"size": 9999}],
)
def test_a_tar_header_that_lies(fields, tmp_path):
    path = put(tmp_path / "cifar.tar", tar_header("a") + tar_header("data_batch_1.bin", **fields) + bytes(1024))
    assert refusal(ll.load_data, path) == ": the archive is damaged or cut short. Get the file again."


def test_a_damaged_tar_header_is_not_taken_for_the_end(tmp_path):
    content = bytearray(gzip.decompress(cifar_files.archive()))
    content[content.rindex(b"ustar") - 200] ^= 1
    path = put(tmp_path / "cifar.tar", content)
    assert refusal(ll.load_data, path) == ": the archive is damaged or cut short. Get the file again."


def test_a_changed_pixel_in_an_archive_is_noticed(tmp_path):
    content = bytearray(gzip.compress(gzip.decompress(cifar_files.archive()), 0))
    assert len(ll.load_data(put(tmp_path / "cifar.tar.gz", content)).test.rows) == 10
    content[2000] ^= 1
    path = put(tmp_path / "cifar.tar.gz", content)
    assert refusal(ll.load_data, path) == ": the archive is damaged or cut short. Get the file again."


def test_a_document_with_very_many_faults_only_counts_them(tmp_path):
    path = forging.project(tmp_path, drawing([], ranges=[0] * 10_001))
    assert refusal(ll.load, path) == ", project.json: it is damaged in 10,001 places."


def test_a_sound_whose_rate_is_too_far_from_the_others_is_skipped(tmp_path):
    for rate in (1, 10_000, 1_000_000):
        forging.hollow(tmp_path / f"{rate}.wav", 144, forging.wav_header(100, rate))
    (problem,) = [each for each in ll.load_data(tmp_path).problems if each.skipped]
    assert problem.where == str(tmp_path / "1000000.wav")
    assert problem.message == "Skipped, because its rate, 1,000,000 Hz, is over 10,000 times above or below 1 Hz."


def test_a_sound_of_next_to_no_length(tmp_path):
    forging.hollow(tmp_path / "a.wav", 46, forging.wav_header(2, 48_000))
    assert ll.load_data(tmp_path).schema.inputs[0].media.seconds == 0.175  # the fewest frames that a clip has


def test_a_tiff_that_decodes_to_no_pixels_is_skipped(tmp_path):
    import tifffile

    for name in "ab":
        tifffile.imwrite(tmp_path / f"{name}.tif", np.ones((3, 3), np.float32))
    with tifffile.TiffFile(tmp_path / "b.tif", mode="r+") as file:
        file.pages.first.tags["BitsPerSample"].overwrite(1)
    (problem,) = ll.load_data(tmp_path).problems
    assert problem.where == str(tmp_path / "b.tif")
    assert problem.message == "Skipped, because the file is damaged or cut short."


def test_a_layers_package_is_never_imported(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(put(tmp_path / "planted.py", "").parent)
    document = drawing(["planted.Layer"]).replace('"kind"', '"package": "planted", "kind"')
    problems = ll.load(forging.project(tmp_path, document)).analysis.problems
    assert any("Install the package “planted”" in problem.message for problem in problems)
    assert "planted" not in sys.modules


@posix_only("named pipes")
@pytest.mark.parametrize("name", ["a.layerloom", "a.json", "a.onnx", "a.safetensors", "a.txt", "a.npz", "a.csv"])
def test_a_pipe_is_never_waited_for(name, tmp_path):
    os.mkfifo(path := tmp_path / name)
    readers = {".layerloom": ll.load, ".json": ll.import_model, ".onnx": ll.import_model}
    readers |= dict.fromkeys((".npz", ".csv"), ll.load_data)
    read = readers.get(path.suffix) or mixed_network().with_weights_from
    assert refusal(read, path) == ": it is not an ordinary file."


@posix_only("named pipes")
def test_nor_is_a_pipe_that_passes_for_a_folders_sheet(tmp_path):
    os.mkfifo(path := write_yolo(tmp_path / "boxes", scenes(4)) / "groups.csv")
    assert refusal(lambda sheet: ll.load_data(sheet.parent, joined=sheet), path) == ": it is not an ordinary file."
    assert not holds_predictions(path)
    for scene in scenes(4):
        scene.save(tmp_path / "pictures")
    os.mkfifo(tmp_path / "pictures" / "labels.csv")
    assert len(ll.load_data(tmp_path / "pictures", validation=0).train) == 4


def test_data_outside_the_projects_folder_is_ordinary(tmp_path):
    for folder in ("data", "work"):
        (tmp_path / folder).mkdir()
    np.savez_compressed(tmp_path / "data" / "blank.npz", x=np.zeros((4, 1 << 18), np.uint8), y=[0, 1, 0, 1])
    model = ll.load(forging.project(tmp_path / "work", drawing([], data={"source": "../data/blank.npz"})))
    assert ll.load_data(model.project.data.source).schema.classes == ("0", "1")


@pytest.mark.parametrize(
    ("path", "beside", "is_other"),
    [
        (r"\\lab\share\data", r"C:\work\a.layerloom", True),
        ("//lab/share/data", None, True),
        (r"\\?\UNC\lab\share", r"\\other\share\a.layerloom", True),
        (r"\??\UNC\lab\share", None, True),
        (r"\\.\GLOBALROOT\Device\Mup\lab\share", None, True),
        (r"\\LAB\more\data", r"\\?\UNC\lab\share\a.layerloom", False),
        (r"\\?\D:\data", None, False),
        (r"D:\data", r"\\lab\share\a.layerloom", False),
        ("../data", None, False),
    ],
)
def test_a_path_to_another_computer_is_told_by_its_text(path, beside, is_other, monkeypatch):
    monkeypatch.setattr(places, "_ON_WINDOWS", True)
    assert places.is_on_another_computer(path, beside) == is_other


@pytest.mark.parametrize("location", [r"\\lab\share\w", "//lab/share/w", "C:w", r"C:\w", r"\w", r"a\..\..\w"])
def test_external_weights_elsewhere_are_not_even_looked_for(location, tmp_path, monkeypatch):
    model = onnx.load(classifier(path := tmp_path / "m.onnx"))
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value=location)
    looked_for = []
    monkeypatch.setattr(reading.os.path, "realpath", lambda path: looked_for.append(path) or tmp_path)
    assert "outside the model's own folder" in refusal(ll.import_model, put(path, model.SerializeToString()))
    assert looked_for == [tmp_path]


def test_a_concat_of_very_many_parts(tmp_path):
    s = Sketch([1])
    model = ll.import_model(s.save(tmp_path / "m.onnx", s.Concat(*["x"] * 99, s.Neg("x"), axis=1)))
    assert model.predict(np.float32([[2]])).tolist() == [[2] * 99 + [-2]]


def test_a_constant_expanded_to_more_axes_than_numpy_has(tmp_path):
    s = Sketch([1])
    path = s.save(tmp_path / "m.onnx", s.Add("x", s.Expand(s.constant(np.ones([1] * 33)), [1])))
    assert "Expand (“v0_0”): It is damaged" in refusal(ll.import_model, path)


def test_a_measuring_node_with_no_output_is_named_too(tmp_path):
    s = Sketch([3])
    s.Shape("x", outputs=0)
    y = s.Div("x", s.Cast(s.Gather(s.Shape("x"), 0), to=onnx.TensorProto.FLOAT))
    assert "depend on the batch's size" in refusal(ll.import_model, s.save(tmp_path / "m.onnx", y))


def test_an_unused_input_too_large_to_feed_is_not_fed(tmp_path):
    s = Sketch([3], batch=1000)
    s.inputs.append(onnx.helper.make_tensor_value_info("idle", onnx.TensorProto.FLOAT, [1000, 1 << 28]))
    assert read_import(s.save(tmp_path / "m.onnx", s.Relu("x"))).notes[0].endswith("Its batch is too large to try.")


def test_the_rarest_classes_need_no_table_of_pictures_by_classes():
    boxes = np.zeros((50, 4, 5), np.float32)
    boxes[..., 0] = np.random.default_rng(0).integers(-9, 12, (50, 4)).clip(-1)
    counts = class_counts(boxes, 14)
    expected = np.where(counts.any(1), np.where(counts > 0, counts.sum(0), np.inf).argmin(1), 14)
    assert 14 in expected
    assert rarest_classes(boxes, 14).tolist() == expected.tolist()
