"""docs/tutorials/scientist.md, step for step."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tifffile

from layerloom.core.transfer.fetching import weights_path
from support.editor import type_into
from support.lab import write_new_pictures, write_study
from support.own_data import settle
from support.pretrained import local_hub, published_weights
from support.results_page import Reader, read_csv

PATIENCE = 1_800_000


class Scientist:
    def __init__(self, user, folder, patients, each, side):
        self.user, self.window, self.document = user, user.window, user.document
        self.lab, self.elsewhere = folder / "lab", folder / "elsewhere"
        self.sheet = write_study(self.lab, patients, each, side)
        self.new_diagnoses = write_new_pictures(self.lab / "new", 12, side)

    def wait(self, condition):
        self.user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def bring_the_data_in(self):
        user, window = self.user, self.window
        window.reveal("start")
        user.choose(window.start.page.folder_action, self.lab / "pictures")
        settle(user)
        page = window.data.page
        user.click(page.labels_button, self.lab / "diagnoses.xlsx")
        settle(user)
        assert not page.unlabelled.isVisible()
        assert "“Diagnosis”, one of 2 classes, and keep each “Patient” in one split" in page.guess.label.text()
        user.click(page.agree_button)
        settle(user)
        data = self.document.dataset
        assert (data.recipe.target, data.recipe.group, data.problems) == ("Diagnosis", "Patient", ())
        (pictures,) = data.train.inputs.values()
        for row in data.train.rows[:8]:
            np.testing.assert_array_equal(pictures[row, 0], tifffile.imread(data.train.origins.files[row]))
        assert pictures.dtype == np.uint16 and 255 < pictures.max() < 4096

    def set_working_size(self, text):
        type_into(self.window.data.page.choices.editors["image_size"], text)
        settle(self.user)

    def start_from_resnet(self):
        self.user.click(self.window.data.page.next_step.pretrained_button)
        dialog = self.window.transfer.dialog
        assert "“healthy”, “infected” (the column “Diagnosis”)" in dialog.plan.text()
        assert "Each “Patient” stays in one split." in dialog.plan.text()
        self.user.click(dialog.go_button)
        self.wait(lambda: self.document.given)
        assert self.document.analysis.parameters == 2 * 513 and self.document.modified
        assert self.document.dataset.schema.inputs[0].media.depth == "uint16"

    def cross_validate(self):
        """Leaves the answers open, and returns their accuracy."""
        user, sweeps = self.user, self.window.sweeps
        user.choose(self.window.menus.actions["cross_validate"])
        self.wait(lambda: sweeps.panel.final.isVisible() and not sweeps.controls.is_running)
        assert "in 5 folds" in sweeps.panel.verdict.text()
        assert "No “Patient” is in two folds." in sweeps.panel.notes.text()
        user.click(sweeps.panel.answers)
        self.wait(lambda: not sweeps.answers.progress.is_working)
        user.click(sweeps.answers.save_button, self.lab / "answers.csv")
        self.wait((self.lab / "answers.csv").exists)
        header, *rows = read_csv(self.lab / "answers.csv")
        assert header == ["sample", "group", "fold", "truth", "answer", "confidence"]
        told = [(Path(file).name, truth, patient) for file, patient, _, truth, *_ in rows]
        assert told == [(name, diagnosis, patient) for name, (diagnosis, patient, _) in self.sheet.items()]
        assert len({(patient, fold) for _, patient, fold, *_ in rows}) == len({row[1] for row in rows})
        right = Counter(int(fold) for _, _, fold, truth, answer, _ in rows if truth == answer)
        (trial,) = sweeps.presenter.shown.record.trials
        assert [right[fold] for fold in range(1, 6)] == [round(each.score * each.samples) for each in trial.results]
        votes = Counter((patient, truth == answer) for _, patient, _, truth, answer, _ in rows)
        patients = {patient for patient, _ in votes}
        leads = [votes[patient, True] - votes[patient, False] for patient in patients]
        said = re.match(rf"By “Patient”.* right, (\d+) of {len(patients)};", sweeps.answers.groups.text())
        assert sum(lead > 0 for lead in leads) <= int(said[1]) <= sum(lead >= 0 for lead in leads)
        return right.total() / len(rows)

    def train_the_final_model(self):
        self.user.click(self.window.sweeps.answers.go_button)
        self.wait(lambda: not (self.window.training.is_running or self.document.model().untrained_layers))
        self.reader = Reader(self.user)
        self.reader.settle()
        assert self.reader.page.isVisible() and self.reader.page.headline.text().startswith("Validation:")

    def look_at_grad_cam(self, most):
        """Returns, for some infected pictures, the map's strength on the ring over its mean strength."""
        reader, page, shares = self.reader, self.reader.page, []
        reader.click_cell(page.matrix.table, 1, 1)
        for row in reversed(range(min(most, len(reader.listed)))):
            reader.click_cell(page.samples.table, row, 0)
            evidence = page.evidence.view.evidence
            assert evidence.method.kind == "grad-cam" and evidence.heat.shape == evidence.sample.shape[1:]
            assert np.ptp(evidence.heat) > 0.05 * evidence.heat.max() > 0
            ring = self.sheet[Path(reader.listed[row][0]).name][2]
            shares.append(evidence.heat[tuple(np.int64(ring * evidence.heat.shape))] / evidence.heat.mean())
        assert shares
        return shares

    def predict(self, folder):
        """Returns the rows without their files' names."""
        output = folder.with_name("predictions.csv")
        self.user.choose(self.reader.page.predict_bar.menu.actions()[0], folder, output)
        self.wait(lambda: output.exists() and not self.reader.parts.predicting.is_busy)
        header, *rows = read_csv(output)
        assert header == ["input", "prediction", "healthy", "infected"]
        assert [Path(row[0]) for row in rows] == [folder / f"new{number}.tif" for number in range(12)]
        return [row[1:] for row in rows]

    def send_the_project(self, user_folders):
        """Nothing else goes with it: not the data, the runs, the download or the cache."""
        user, page = self.user, self.reader.page
        user.press("Ctrl+S", self.lab / "infection.layerloom")
        user.press("Ctrl+N")
        self.wait(lambda: not self.window.training.library.errands.is_busy)
        self.elsewhere.mkdir()
        for name in ("infection.layerloom", "new"):
            shutil.move(self.lab / name, self.elsewhere)
        for folder in (self.lab, *user_folders.iterdir()):
            shutil.rmtree(folder)
        self.window.reveal("network")
        user.press("Ctrl+O", self.elsewhere / "infection.layerloom")
        self.wait(lambda: page.isVisible() and page.is_trying)
        self.reader.settle()
        assert "16-bit grey. Its answer is one of “healthy”, “infected”." in page.trying.invitation.text()
        assert [role for _, role in self.window.inspector.data.problems.shown] == ["advice"]
        assert not (user.read or self.reader.warning or self.document.modified or weights_path().exists())


def test_from_tiffs_and_a_spreadsheet_to_a_colleagues_computer(user, tmp_path, user_folders, monkeypatch):
    with local_hub(monkeypatch) as hub:
        me = Scientist(user, tmp_path, patients=10, each=3, side=32)
        me.bring_the_data_in()
        assert not hub.asked
        me.set_working_size("64x64")
        me.start_from_resnet()
        type_into(user.window.inspector.training.editors["epochs"], "20")
        me.cross_validate()
        me.train_the_final_model()
        me.reader.choose(me.reader.page.split, "Training")
        me.look_at_grad_cam(1)
        assert "only roughly: the map is 2×2" in me.reader.page.evidence.caption.text()
        here = me.predict(me.lab / "new")
        assert len({row[1] for row in here}) > 6
        me.send_the_project(user_folders)
        assert me.predict(me.elsewhere / "new") == here
        assert len(hub.asked) == 1


@pytest.mark.acceptance
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("patients", "side"), [(40, 56), (300, 64)], ids=["tutorial", "3000-pictures"])
def test_the_published_weights_learn_it_well(user, tmp_path, user_folders, pose, patients, side):
    is_tutorial = patients < 300
    published = published_weights()
    weights_path().parent.mkdir(parents=True)
    shutil.copy(published, weights_path())
    me = Scientist(user, tmp_path, patients, 10, side)
    me.bring_the_data_in()
    if is_tutorial:
        pose("scientist-data", user.window)
    me.set_working_size("224x224" if is_tutorial else "64x64")
    me.start_from_resnet()
    accuracy = me.cross_validate()
    if is_tutorial:
        pose("scientist-folds", user.window.sweeps.answers)
    me.train_the_final_model()
    shares = me.look_at_grad_cam(6)
    if is_tutorial:
        pose("scientist-grad-cam", user.window)
    here = me.predict(me.lab / "new")
    print(f"Accuracy {accuracy:.1%} in five folds. Grad-CAM on the ring, over its mean: {np.round(shares, 1)}.")
    assert accuracy >= 0.9 and np.median(shares) > 1.2
    assert sum(row[0] == diagnosis for row, diagnosis in zip(here, me.new_diagnoses, strict=True)) >= 10
    me.send_the_project(user_folders)
    assert me.predict(me.elsewhere / "new") == here
