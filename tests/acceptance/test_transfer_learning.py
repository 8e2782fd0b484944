"""Pretrained ResNet-18 from start to finish: BCCD's three kinds of cell, folds and exports."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from layerloom.core import load
from support.commands import run, run_json
from support.pretrained import published_weights, striped_folder

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1800)]

MOST_OF_A_KIND = 200  # in each split, or calling every cell red would score 85%


def crop_cells(bccd, folder):
    """The splits are BCCD's own, so no photograph is on both sides."""
    for split in ("train", "test"):
        cells = {}
        for name in next(bccd.rglob(f"{split}.txt")).read_text().split():
            for cell in ElementTree.parse(next(bccd.rglob(f"{name}.xml"))).iter("object"):
                box = [int(cell.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")]
                if box[0] < box[2] and box[1] < box[3]:
                    cells.setdefault(cell.findtext("name"), []).append((name, box))
        for kind, found in cells.items():
            (folder / split / kind).mkdir(parents=True)
            for number in np.random.default_rng(0).permutation(len(found))[:MOST_OF_A_KIND]:
                with Image.open(next(bccd.rglob(f"{found[number][0]}.jpg"))) as picture:
                    picture.crop(found[number][1]).save(folder / split / kind / f"{number}.png")
    return folder


def test_a_new_head_learns_the_three_kinds_of_cell(shared, tmp_path):
    folder, path = crop_cells(shared / "data/bccd", tmp_path / "cells"), tmp_path / "cells.layerloom"
    run("new", "resnet18", path, "--data", folder, "--pretrained-file", published_weights())
    epochs = run_json("train", path, "--threads", 1)["epochs"]
    scores, project = run_json("evaluate", path), load(path).project
    print(f"{scores} after {len(epochs)} epochs at {project.data.image_size}; the last: {epochs[-1]}")
    assert project.schema.classes == ("Platelets", "RBC", "WBC")
    assert scores["accuracy"] >= 0.95


def test_its_preprocessing_goes_into_folds_and_exports(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    folder, path = striped_folder(tmp_path / "stripes", 8, (32, 32), np.uint16, 4095), tmp_path / "p.layerloom"
    run("new", "resnet18", path, "--data", folder, "--image-size", 64, "--pretrained-file", published_weights())
    print(run("sweep", path, "--folds", 2, "--epochs", 20, "--threads", 1).stdout)
    assert run_json("train", path, "--epochs", 20, "--threads", 1)["epochs"][-1]["accuracy"] == 1
    model = load(path)
    x = model.gather(folder).arrays["x"][[0, -1]]
    run("export", path, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (found,) = session.run(None, {session.get_inputs()[0].name: np.float32(x)})
    np.testing.assert_allclose(found, model.predict(x), atol=1e-4)
    run("export", path, tmp_path / "m.py")
    run("weights", path, tmp_path / "m.safetensors")
    assert load(path).compare_weights(model, 0).same
