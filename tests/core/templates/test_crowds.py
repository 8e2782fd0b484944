import pytest

from layerloom.core import from_template, load_data
from support.box_files import Scene, write_yolo


@pytest.mark.parametrize(("boxes", "answers", "proposals"), [(3, 300, 100), (70, 300, 200), (160, 400, 400)])
def test_a_detector_may_give_twice_the_boxes_of_the_fullest_picture(tmp_path, boxes, answers, proposals):
    crowd = [("red", x, y, x + 4, y + 4) for x in range(0, 80, 5) for y in range(0, 60, 5)]
    data = load_data(write_yolo(tmp_path, [Scene("few", crowd[:1]), Scene("many", crowd[:boxes])]), validation=0)
    assert from_template("yolo-tiny", data).graph.node("boxes").layer.most == answers
    assert from_template("region-proposals", data).graph.node("proposals").layer.post_nms_top_n == proposals
