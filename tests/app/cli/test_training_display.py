from dataclasses import replace

import numpy as np
import pytest

from layerloom.app.cli.training_display import TrainingDisplay
from layerloom.core import Model, from_template, load_data
from layerloom.core.runs.reading import list_runs
from layerloom.core.training.figures import Progress
from support.sessions import go, open_session


@pytest.mark.parametrize(
    ("template", "figure", "words"), [("yolo-tiny", "map50", "mAP"), ("region-proposals", "recall50", "recall")]
)
def test_a_detector_is_validated_by_its_own_score(template, figure, words, tmp_path, capsys):
    project = from_template(template)
    data = load_data(project.data.source)
    few = {name: replace(split, rows=split.rows[:8]) for name, split in data.splits.items()}
    data = replace(data, **few | {"test": None})
    project = replace(project, training=project.training.replace(epochs=1, batch_size=4))
    with open_session(project, tmp_path, data=data) as session, TrainingDisplay(session.trainer, lines=True) as shown:
        weights = go(session)
        (epoch,) = session.trainer.epochs
        shown.show(Progress(2, np.empty(0), None, 0, 0.0, epoch))
    scores = Model(project, weights).evaluate(data)
    assert (epoch.validation_accuracy, getattr(scores, figure) is None) == (None, False)
    assert (epoch.validation_map50, epoch.validation_recall50) == (scores.map50, scores.recall50)
    assert capsys.readouterr().out.endswith(f", validation {words}@0.5 {getattr(scores, figure):.2%}\n")
    assert list_runs(tmp_path)[0].epochs() == [epoch]
