"""Projects and graphs that are past a limit."""

import json
from functools import partial

from fuzzing import forging
from fuzzing.excesses import excess
from fuzzing.forging import GB, drawing, hollow
from layerloom import core as ll


def opening(folder, document, weights=None):
    return partial(ll.load, forging.project(folder, document, weights))


@excess("project.json: it would unpack to 1.1 GB, which no project does.")
def document_bomb(folder):
    return opening(folder, (b"{", GB))


@excess("weights.safetensors: it would unpack to 3.2 GB, which no project does.")
def weights_bomb(folder):
    return opening(folder, drawing([]), (b"", 3 * GB))


@excess("a.json: it takes 71 MB, and the limit is 70 MB.")
def long_graph_file(folder):
    return partial(ll.import_model, hollow(folder / "a.json", 71_000_000))


@excess("it holds over 2,000,000 values, which is the limit.")
def many_values(folder):
    return opening(folder, '{"format": 1, "ranges": [' + "{}," * 1_000_001 + "{}]}")


@excess("its lists are nested over 32 deep.")
def deep_setting(folder):
    return opening(folder, drawing(["dense"], settings={0: {"units": json.loads("[" * 600 + "]" * 600)}}))


@excess("it has 10,001 layers, and the limit is 10,000.")
def many_layers(folder):
    return opening(folder, drawing(["relu"] * 10_001))


@excess("it has 100,001 wires, and the limit is 100,000.", slow=True)
def many_wires(folder):
    return opening(folder, drawing(["relu"] * 2, [(0, 1)] * 100_001))


@excess("its layers have over 100,000 ports, which is the limit.", slow=True)
def many_ports(folder):
    return opening(folder, drawing(["unknown"] * 10_000, [(at, at + 1, 1023, 1023) for at in range(9999)]))


@excess("That would make a loop: “0” already leads to “9999”.", slow=True)
def long_loop(folder):
    return opening(folder, drawing(["relu"] * 10_000, [*((at - 1, at) for at in range(9999, 0, -1)), (9999, 0)]))


@excess("GB of memory, and this computer has 2.1 GB. Use smaller layers.")
def huge_layers(folder):
    settings = {0: {"shape": [3, 8192, 8192]}, 1: {"units": 65536}}
    return opening(folder, drawing(["input", "dense", "output"], [(0, 1), (1, 2)], settings))().predictor
