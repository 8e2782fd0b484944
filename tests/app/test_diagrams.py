import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from layerloom import core as ll
from layerloom.app.diagrams import export_diagram

AWKWARD = '<b>"a\\N" &lt;é'


@pytest.fixture
def model():
    """A residual sum, and a layer that is wired to nothing."""
    graph = ll.chain(ll.Input((6,)), ll.Dense(6), ll.ReLU(), ll.Add(), ll.Dense(2), ll.Output())
    graph = graph.connect(graph.nodes[0].id, graph.nodes[3].id, 0, 1).add(ll.Dropout())
    return ll.Model(ll.Project(graph.rename(graph.nodes[1].id, AWKWARD)))


def texts_in(svg):
    return [each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_every_layer_and_wire_with_names_as_text(model, tmp_path):
    model.export(tmp_path / "net.dot")
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "net.dot"], capture_output=True, check=True)
    svg = ElementTree.fromstring(drawn.stdout)
    kinds = [each.get("class") for each in svg.iter()]
    assert (kinds.count("node"), kinds.count("edge"), drawn.stderr) == (7, 6, b"")
    assert {node.name for node in model.project.graph.nodes} <= set(texts_in(svg))


def test_an_svg_holds_names_and_shapes_as_text(model, tmp_path, qapp):
    export_diagram(tmp_path / "net.svg", model)
    texts = texts_in(ElementTree.parse(tmp_path / "net.svg"))
    assert {"input", "relu1", "dropout1", "6"} <= set(texts)
    assert ', sans-serif"' in (tmp_path / "net.svg").read_text()
    assert any(text.startswith(AWKWARD[:8]) for text in texts)


def test_the_command_draws_a_png_with_no_display(model, tmp_path):
    model.save(tmp_path / "p.layerloom")
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    command = [sys.executable, "-m", "layerloom.app", "export", tmp_path / "p.layerloom", tmp_path / "net.png"]
    subprocess.run(command, env=kept, check=True)
    grey = np.asarray(Image.open(tmp_path / "net.png").convert("L"))
    assert grey.shape[1] > 1000 and grey.min() < 60
    assert (grey[[0, -1]] == 255).all() and (grey[:, [0, -1]] == 255).all()  # nothing is cut off


def test_an_empty_project_has_no_diagram(tmp_path):
    with pytest.raises(ll.LayerloomError, match="no layers"):
        export_diagram(tmp_path / "net.svg", ll.Model(ll.Project()))
