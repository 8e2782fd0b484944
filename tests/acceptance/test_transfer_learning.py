"""A new head on pretrained ResNet-18 tells BCCD's three kinds of cell apart."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from layerloom.core import load
from support.commands import run, run_json
from support.pretrained import published_weights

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
