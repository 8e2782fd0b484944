from dataclasses import replace

from PySide6.QtTest import QTest

from layerloom.core.data.loading import SAMPLE, load_data
from layerloom.widgets.canvas.verdict_bar import VerdictBar
from support.editor import LEFT


def test_it_counts_a_sound_network_and_names_what_a_broken_one_lacks(document, on_screen):
    bar = on_screen(VerdictBar(document), 900, 40)
    assert (
        bar.message.text() == "The network is complete: 5 layers, 475 parameters. Training takes about 1 MB of memory."
    )
    document.edit(replace(document.project, graph=document.project.graph.remove("output")), "delete")
    assert bar.message.text().startswith("The network has no output.")


def test_its_button_goes_round_the_layers_with_problems(document, on_screen):
    bar, graph = on_screen(VerdictBar(document), 900, 40), document.project.graph
    bar.layer_wanted.connect(lambda layer: document.select([layer]))
    document.edit(replace(document.project, graph=graph.disconnect(*graph.wires[2:])), "delete")
    visited = []
    for _ in range(6):
        QTest.mouseClick(bar.next_button, LEFT)
        visited.append(graph.node(document.selection[0]).name)
    assert visited[0] == visited[5] == "output"
    assert len(set(visited)) == 5


def test_it_offers_fitting_only_when_that_helps(document, on_screen):
    bar = on_screen(VerdictBar(document), 900, 40)
    assert not bar.fit_button.isVisible()
    document.set_dataset(load_data(SAMPLE))
    assert bar.fit_button.isVisible()


def test_it_says_why_freezing_lowers_the_count(document, on_screen):
    bar, graph = on_screen(VerdictBar(document), 900, 40), document.project.graph
    frozen = graph.replace_layer("conv1", graph.node("conv1").layer.replace(trainable=False))
    document.edit(replace(document.project, graph=frozen), "freeze")
    assert "5 layers, 435 parameters to learn (1 layer frozen)." in bar.message.text()
