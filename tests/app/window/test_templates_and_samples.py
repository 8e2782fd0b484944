from dataclasses import replace

import pytest

from layerloom.core.data.readers.samples import SAMPLES
from layerloom.core.layers.base import Port
from layerloom.core.layers.missing import missing_kind
from layerloom.core.model import load
from layerloom.core.templates import describe_template, template_names
from layerloom.widgets.views.pictures.kinds import Notice
from layerloom.widgets.views.scene import Wish
from support.seeds import quick_ones
from support.training_window import PATIENCE

# One for each sort of sample and of view.
VARIED = ("spirals", "resnet8", "lstm", "table-regression", "keyword-spotting", "transformer", "unet", "yolo-tiny")


@pytest.mark.parametrize("name", quick_ones(template_names(), VARIED))
def test_every_template_opens_steps_and_shows_each_kind_of_layer(user, name):
    document, training, action = user.document, user.window.training, user.window.menus.actions[f"template_{name}"]
    assert describe_template(name).split(".")[0] in action.text()
    before = document.project
    user.choose(action)
    assert document.project is before  # it loads in the background
    user.qtbot.waitUntil(lambda: document.project is not before and document.dataset is not None, timeout=PATIENCE)
    user.choose(training.actions.step)
    user.qtbot.waitUntil(lambda: bool(document.weights), timeout=PATIENCE)
    user.window.views.views.weights.set_wish(Wish(aspect="weights"))  # with two inputs it opens on the boundary
    for node in {node.layer.kind: node for node in document.analysis.network}.values():
        document.select([node.id])
        user.qtbot.waitUntil(lambda: user.window.views.feed.is_up_to_date, timeout=PATIENCE)
        assert not isinstance(user.window.views.views.outputs.picture, Notice)
        assert isinstance(user.window.views.views.weights.picture, Notice) == (
            not document.analysis.facts[node.id].weights
        )


def test_every_sample_can_be_chosen(user):
    panel = user.window.inspector.data
    for source, sample in SAMPLES.items():
        user.choose(user.window.menus.actions[source])
        user.wait_for_data()
        assert user.document.project.data.source == source
        assert panel.summary.text().startswith(sample.description)


def test_a_layer_that_is_not_installed_is_named_and_kept(user, tmp_path):
    model, path = user.document.model(), tmp_path / "borrowed.layerloom"
    swirl = missing_kind("swirl")(saved_settings='{"turns": 3}', inputs=(Port("in"),), outputs=(Port("out"),))
    graph = model.project.graph.replace_layer("relu1", swirl)
    replace(model, project=replace(model.project, graph=graph)).save(path)
    user.press("Ctrl+O", path)
    user.wait_for_data()
    user.hand.click(user.hand.body("relu1"))
    [(message, severity)] = user.window.inspector.layer_page.problems.shown
    assert ("swirl" in message, severity) == (True, "error")
    user.press("Ctrl+S")
    assert load(path).project.graph.node("relu1").layer.stored_settings() == {"turns": 3}
