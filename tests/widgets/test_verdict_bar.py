from dataclasses import replace

import pytest
from PySide6.QtTest import QTest

from layerloom.core.data.loading import SAMPLE, load_data
from layerloom.widgets.canvas.verdict_bar import VerdictBar
from layerloom.widgets.explaining.findings import Findings
from support.editor import LEFT


@pytest.fixture
def findings(document):
    return Findings(document, document)


@pytest.fixture
def bar(findings, on_screen):
    return on_screen(VerdictBar(findings), 900, 40)


def change(document, graph):
    document.edit(replace(document.project, graph=graph), "edit")


def test_it_counts_a_sound_network_and_mends_what_a_broken_one_lacks(document, bar, qtbot):
    complete = "The network is complete: 5 layers, 475 parameters. Training takes about 143.7 kB of memory."
    assert bar.message.text() == complete
    change(document, document.project.graph.remove("output"))
    assert bar.message.text().startswith("The network has no output.")
    qtbot.waitUntil(bar.offer.isVisible)
    QTest.mouseClick(bar.offer.button, LEFT)
    assert (bar.message.text(), document.undo_label) == (complete, "add an Output after “dense1”")


def test_its_button_goes_round_the_problems(document, bar, findings):
    graph = document.project.graph
    findings.problem_wanted.connect(lambda problem: document.select([problem.layer]))
    change(document, graph.disconnect(*graph.wires[2:]))
    visited = []
    for _ in range(5):
        QTest.mouseClick(bar.next_button, LEFT)
        visited.append((graph.node(document.selection[0]).name, bar.message.text()))
    assert visited[0] == visited[4] and visited[0][0] == "output"
    assert (len(set(visited)), bar.next_button.text()) == (4, "1 of 4 ▸")


def test_it_offers_fitting_only_when_that_mends_several_errors(document, bar, qtbot):
    assert not bar.fit_button.isVisible()
    document.set_dataset(load_data(SAMPLE))
    qtbot.waitUntil(bar.fit_button.isVisible)
    assert not bar.offer.isVisible()


def test_it_says_why_freezing_lowers_the_count(document, bar):
    graph = document.project.graph
    change(document, graph.replace_layer("conv1", graph.node("conv1").layer.replace(trainable=False)))
    assert "5 layers, 435 parameters to learn (1 layer frozen)." in bar.message.text()


def test_a_fix_for_an_earlier_graph_cannot_undo_later_edits(document, findings):
    change(document, document.project.graph.remove("output"))
    (fix,) = findings.fixes_now(findings.current())
    change(document, document.project.graph.rename("conv1", "edges"))
    findings.apply(fix)
    assert [node.name for node in document.project.graph.nodes] == ["input", "edges", "relu1", "dense1"]


def test_a_long_fix_is_cut_short_rather_than_clipped(document, bar, qtbot):
    change(document, document.project.graph.rename("dense1", "very " * 30 + "long").remove("output"))
    qtbot.waitUntil(bar.offer.isVisible)
    words = bar.offer.button.words
    qtbot.waitUntil(lambda: words.text().startswith("Add an Output after") and words.text().endswith("…"))
    assert words.heightForWidth(words.width()) <= words.height()
