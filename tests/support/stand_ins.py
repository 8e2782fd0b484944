"""Small files under the names that the manual's examples give to the reader's own."""

import re
from pathlib import Path

from layerloom import core as ll
from support.box_files import Scene, scenes, write_voc
from support.onnx_models import classifier
from support.own_data import cell_folder
from support.pretrained import striped_folder
from support.tables import harvest, save_table, with_column


def _harvest():
    return with_column(harvest(60), "field", [f"F{row // 6}" for row in range(60)])


def _shoe_folder(path):
    return striped_folder(path, each=12, shape=(28, 28))


def _project(template, data, **choices):
    def make(path):
        make_stand_in(data)
        samples = ll.load_data(data, **choices)
        ll.train(ll.from_template(template, samples), samples, epochs=1).save(path)

    return make


def _smears(path):
    names = {"red": "RBC", "green": "WBC"}
    write_voc(path, [Scene(each.name, [(names[name], *box) for name, *box in each.boxes]) for each in scenes(24)])


def _slides(path):
    for scene in scenes(2):
        scene.save(path)


def _weights(path):
    make_stand_in("shoes.layerloom")
    ll.load("shoes.layerloom").export(path)


STAND_INS = {
    "cells/": lambda path: cell_folder(path, count=16),
    "grade.layerloom": _project("table-classes", "harvest.xlsx", target="grade", group="field"),
    "harvest.xlsx": lambda path: save_table(path, _harvest()),
    "net.onnx": classifier,
    "next-year.csv": lambda path: save_table(path, [row[:-1] for row in _harvest()]),
    "shoes.layerloom": _project("lenet5", "shoes/"),
    "shoes/": _shoe_folder,
    "slides/": _slides,
    "smears/": _smears,
    "trained.safetensors": _weights,
}


def make_stand_in(name):
    if not Path(name).exists():
        STAND_INS[name](Path(name))


def make_stand_ins(code):
    """In the current folder: those that the code names, but for projects that it makes itself."""
    for name in STAND_INS:
        named = rf"(?<![\w./-]){re.escape(name)}"
        if re.search(named, code) and not re.search(rf'(layerloom (new|import) \S+ |\.save\("){named}', code):
            make_stand_in(name)
