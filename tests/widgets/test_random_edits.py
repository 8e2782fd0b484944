from layerloom.core.graph.analysis import analyse
from support.random_edits import Walk, census


def test_the_scene_equals_the_model_through_random_edits_undos_saves_and_reloads(hand, document, tmp_path):
    walk = Walk(hand, 0, tmp_path)
    hand.canvas.prompts.add()
    walk.run(100)
    before = census(hand.canvas)
    walk.run(1900)
    assert census(hand.canvas) == before
    assert set(walk.done) == {"reload", *(edit.__name__ for edit in walk.edits)}
    assert document.analysis.problems == analyse(document.project.graph).problems
