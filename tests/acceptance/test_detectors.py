"""Blood cells are found from scratch, with a template's own settings."""

import pytest

from support.commands import run, run_json

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(3600)]


def scores_on_blood_cells(template, shared, tmp_path):
    project = tmp_path / "cells.layerloom"
    run("new", template, project, "--data", shared / "data" / "bccd")
    training = run_json("train", project)
    print(f"{template}, after {training['seconds']:.0f} s of training:\n{run('evaluate', project).stdout}")
    scores = run_json("evaluate", project)
    assert (scores["split"], scores["samples"]) == ("test", 72)
    return scores


def test_yolo_tiny_reaches_a_map_of_85_percent(shared, tmp_path):
    assert scores_on_blood_cells("yolo-tiny", shared, tmp_path)["map50"] >= 0.85


def test_100_proposals_recall_97_percent_and_90_percent_of_each_class(shared, tmp_path):
    scores = scores_on_blood_cells("region-proposals", shared, tmp_path)
    assert scores["proposals"] <= 100
    assert scores["recall50"] >= 0.97
    recalls = {name: each["recall"] for name, each in scores["classes"].items()}
    assert recalls.keys() == {"Platelets", "RBC", "WBC"}
    assert min(recalls.values()) >= 0.9
