import numpy as np
import pytest

from layerloom.core.detection.matching import match
from layerloom.core.detection.scoring import DetectionTally, ProposalTally
from layerloom.core.program.boxes.found import Found

CLASSES = ("a", "b", "never true", "never found")
NO_BOX = [-1, 0, 0, 0, 0]


def found(*rows):
    """Each row is a confidence, a class and the corners."""
    table = np.array(sorted(rows, key=lambda row: -row[0]), np.float32).reshape(-1, 6)
    return Found(table[:, 2:], table[:, 0], table[:, 1].astype(np.intp))


def random_picture(random):
    """Crowded, with ties in confidence, near misses, doubles, wrong classes and crowds."""

    def box():
        corner = random.uniform(0, 80, 2)
        return np.r_[corner, corner + random.uniform(5, 40, 2)].astype(np.float32)

    truth = [[random.choice([0, 0, 1, 3]), *box()] for _ in range(random.integers(0, 12))]
    crowds = [[random.integers(2), *box(), 1] for _ in range(random.integers(0, 2))]
    guesses = [[random.integers(3), *box()] for _ in range(random.integers(0, 15))]
    for place, *corners in [*truth, *truth[::3], *(each[:5] for each in crowds * 3)]:
        if place != 3 and random.random() < 0.85:
            moved = np.sort((corners + random.normal(0, 2.5, 4)).reshape(2, 2), 0).ravel()
            guesses.append([place if random.random() < 0.9 else 1 - place, *moved])
    rows = [
        [round(random.uniform(0.01, 0.6) + 0.4 * random.random() * (at > 8), 2), *each]
        for at, each in enumerate(guesses)
    ]
    return found(*rows), np.array([*truth, NO_BOX], np.float32), np.array([*crowds, [*NO_BOX, 0]], np.float32)


def coco_precisions(pictures):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    def entry(image, place, corners, **more):
        x1, y1, x2, y2 = map(float, corners)
        box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}
        return {"image_id": image, "category_id": int(place)} | box | more

    true, guessed = [], []
    for image, (boxes, truth, crowds) in enumerate(pictures):
        for is_crowd, rows in enumerate((truth, crowds)):
            true += [entry(image, row[0], row[1:5], iscrowd=is_crowd) for row in rows[:-1]]
        each = zip(boxes.classes, boxes.boxes, boxes.confidence, strict=True)
        guessed += [entry(image, place, corners, score=float(score)) for place, corners, score in each]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(pictures))],
        "categories": [{"id": place} for place in range(len(CLASSES))],
        "annotations": [each | {"id": number} for number, each in enumerate(true, 1)],
    }
    coco.createIndex()
    judge = COCOeval(coco, coco.loadRes(guessed), "bbox")
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    return judge.stats[1], judge.eval["precision"][0, :, :, 0, -1].mean(0)


@pytest.mark.parametrize("seed", range(6))
def test_map_agrees_with_pycocotools(seed):
    pytest.importorskip("pycocotools")
    random, tally = np.random.default_rng(seed), DetectionTally(CLASSES)
    pictures = [random_picture(random) for _ in range(3 + 5 * seed)]
    for picture in pictures:
        tally.add(*picture)
    scores, (mean, by_class) = tally.scores(0.5), coco_precisions(pictures)
    assert 0.05 < mean < 0.9
    assert scores.map50 == pytest.approx(mean, abs=1e-9)
    assert [-1 if each.ap50 is None else each.ap50 for each in scores.classes.values()] == pytest.approx(by_class)


def test_known_figures():
    tally = DetectionTally(("a", "b"))
    first = found((0.9, 0, 0, 0, 10, 10), (0.8, 0, 1, 0, 11, 10), (0.3, 0, 20, 0, 30, 20), (0.6, 1, 20, 0, 30, 10))
    tally.add(first, np.array([[0, 0, 0, 10, 10], [0, 20, 0, 30, 10], NO_BOX]))
    tally.add(found(), np.array([[0, 0, 0, 10, 10], [0, 30, 0, 40, 10]]))
    scores = tally.scores(0.5)
    a, b = scores.classes.values()
    assert a.curve.precision == pytest.approx([1, 1 / 2, 2 / 3])
    assert a.curve.recall == pytest.approx([1 / 4, 1 / 4, 1 / 2])
    assert scores.map50 == a.ap50 == pytest.approx((26 + 25 * 2 / 3) / 101)
    assert (a.boxes, a.found, a.precision, a.recall, a.count_error) == (4, 2, 0.5, 0.25, 1)
    assert (b.boxes, b.found, b.precision, b.recall, b.ap50, b.count_error) == (0, 1, 0, None, None, 0.5)
    assert (scores.count_error, scores.counting_confidence) == (1.5, 0.65)


def test_the_count_stops_where_the_detectors_answer_does():
    truth = np.array([[0, x, 0, x + 5, 5] for x in range(0, 40, 10)])
    tally = DetectionTally(("a",), most=3)
    tally.add(found(*((0.9, *row) for row in truth)), truth)
    assert (tally.scores(0.5).map50, tally.scores(0.5).count_error) == (1, 1)


def test_a_difficult_object_excuses_one_box_and_a_crowd_any_number():
    boxes = found((0.9, 0, 0, 0, 10, 10), (0.8, 0, 0, 0, 10, 11), (0.7, 0, 2, 2, 4, 4), (0.6, 1, 0, 0, 10, 10))
    for is_crowd, excused in ((0, [1, 0, 0, 0]), (1, [1, 1, 1, 0])):
        paired = match(boxes, np.array([NO_BOX]), np.array([[0, 0, 0, 10, 10, is_crowd]]))
        assert (paired.excused.tolist(), paired.right.any()) == (excused, False)


def test_proposals_are_recalled_whatever_their_class():
    tally = ProposalTally(("a", "b", "c"))
    truth = np.array([[0, 0, 0, 10, 10], [1, 20, 0, 30, 10], [1, 40, 0, 50, 10], NO_BOX])
    tally.add(found((0.9, 0, 0, 0, 10, 20), (0.1, 0, 20, 0, 30, 10), (0.5, 0, 40, 0, 50, 20.1)), truth)
    tally.add(found(), truth[1:2])
    scores = tally.scores()
    assert (scores.recall50, scores.proposals, scores.map50) == (0.5, 1.5, None)
    assert [each.recall for each in scores.classes.values()] == [1, 1 / 3, None]
