import pytest

from layerloom.widgets.theme import current_theme


@pytest.fixture
def timed(user, qtbot):
    window = user.window
    qtbot.waitUntil(lambda: window.training.engine.is_ready, timeout=120_000)
    window.menus.actions["profile"].trigger()
    qtbot.waitUntil(lambda: bool(window.canvas.drawing.costs), timeout=120_000)
    return window


def test_each_working_layer_gets_its_share_under_its_box_until_asked_again(timed):
    scene, graph = timed.canvas.drawing, timed.document.project.graph
    names = {graph.node(layer).name for layer in scene.costs}
    assert names == {"input", "conv1", "conv2", "dense1", "dense2", "dense3", "output"}
    assert 0 < sum(item.share for item in scene.costs.values()) <= 1
    layer = graph.node("conv1").id
    box, canvas = scene.layers[layer], timed.canvas
    bar = canvas.mapFromScene(box.left + 1, box.bottom + 9)
    assert canvas.grab().toImage().pixelColor(bar).name() == current_theme().accent
    assert scene.costs[layer].text.startswith(f"{scene.costs[layer].share:.0%} · ")
    timed.menus.actions["profile"].trigger()
    assert not scene.costs


def test_an_edit_takes_the_figures_away_and_a_broken_network_is_refused(timed, monkeypatch):
    timed.document.select([timed.document.project.graph.node("input").id])
    timed.menus.actions["delete"].trigger()
    assert not timed.canvas.drawing.costs
    refusals = []
    monkeypatch.setattr(timed.dialogs, "show_error", lambda *words: refusals.append(" ".join(words)))
    timed.menus.actions["profile"].trigger()
    assert "The network has no input." in refusals[0]
