"""The export dialog, in the real window."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from layerloom import core as ll
from layerloom.app.diagrams import DIAGRAM_KINDS
from layerloom.core.data.progress import report_progress
from layerloom.core.formats.exports import FORMATS
from layerloom.core.formats.onnx_out import writer
from layerloom.core.project import Budget
from support.datasets import save_npz, small_network, stripes
from support.exported import in_onnxruntime, shaken


@pytest.fixture
def trained(user, tmp_path):
    x, y = stripes()
    data = ll.load_data(save_npz(tmp_path / "stripes.npz", x=x, y=y))
    model = shaken(ll.Project(small_network(), data=data.recipe, schema=data.schema))
    user.document.replace(model, dataset=data, name="stripes")
    return model


def test_every_format_says_what_it_is_for_and_how_to_use_it(user, trained):
    for suffix in (*FORMATS, *DIAGRAM_KINDS):
        dialog = user.open_export(suffix)
        assert suffix in dialog.title.text() and dialog.purpose.text()
        assert f"stripes{suffix}" in dialog.files.text() and "stripes" in dialog.snippets.text.toPlainText()
        assert dialog.int8.isVisible() == dialog.sizes.isVisible() == (suffix == ".c")
        assert dialog.export_button.isEnabled() and not dialog.advice.isVisible()
    dialog = user.open_export(".onnx")
    dialog.snippets.tabs.setCurrentIndex(1)
    user.click(dialog.snippets.copy)
    assert 'Input "input": 1×8×8' in QGuiApplication.clipboard().text()
    QTest.keyClick(dialog.formats, Qt.Key.Key_Down)
    assert dialog.choice.suffix == ".py"
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    user.press("Ctrl+E")
    assert dialog.isVisible() and dialog.choice.suffix == ".py"


def test_onnx_is_written_and_checked_also_in_the_middle_of_a_run(user, trained, tmp_path):
    pytest.importorskip("onnxruntime")
    assert "Checked with onnxruntime on 4 real samples" in user.export(tmp_path / "net.onnx")
    x = stripes()[0].reshape(-1, 1, 8, 8).astype("f4")
    assert in_onnxruntime(tmp_path / "net.onnx", x)[0] == pytest.approx(trained.predict(x), abs=1e-5)
    assert "Exported" in user.window.status.news.text()

    training = user.window.training
    training.train(afresh=False, single_step=True)
    user.qtbot.waitUntil(lambda: bool(training.run and training.run.worker.is_resting), timeout=300_000)
    assert "Training had not finished" in user.export(tmp_path / "later.onnx") and training.is_running
    later = in_onnxruntime(tmp_path / "later.onnx", x)[0]
    assert later == pytest.approx(user.document.model().predict(x), abs=1e-5)
    assert later != pytest.approx(trained.predict(x), abs=1e-5)
    training.end_now()


def test_a_failed_check_writes_nothing_unless_the_user_insists(user, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "WRITER", replace(writer.WRITER, run=lambda *_: [np.zeros((4, 2), "f4")]))
    for answer in ("Cancel", "Write it anyway"):
        said = user.export(tmp_path / "net.onnx", answer)
        assert "failed its check" in user.read[-1] and "failed: it differs" in said
        assert (tmp_path / "net.onnx").exists() == ("Wrote" in said) == (answer != "Cancel")


def test_int8_shows_its_sizes_and_its_accuracy_and_follows_the_budget(user, trained, tmp_path):
    as_float = user.open_export(".c").sizes.text()
    as_int8 = user.open_export(".c", int8=True).sizes.text()
    said = user.export(tmp_path / "net.c", int8=True)
    assert as_float != as_int8 and as_int8.partition(",")[0] in said
    assert "as float" in said and "as int8" in said and "net.h and net_test.c" in said

    dialog = user.window.exporting.session.dialog
    dialog.int8.setChecked(False)
    dialog.choose(".onnx")
    user.document.edit(replace(user.document.project, budget=Budget(ram=1, int8=True)), "budget")
    user.press("Ctrl+E")
    assert dialog.wants_int8
    assert "RAM" in user.open_export(".c", int8=True).advice.text() and "within the budget" not in dialog.sizes.text()
    dialog.choose(".py")
    user.click(dialog.close_button)
    user.press("Ctrl+E")
    assert dialog.choice.suffix == ".py"


def test_an_untrained_design_exports_though_the_data_does_not_fit_it(user, tmp_path):
    user.document.replace(ll.Model(ll.Project(small_network(5))), dataset=ll.data_from_arrays(*stripes(height=5)))
    assert "Wrote" in user.export(tmp_path / "net.onnx")


def test_files_beside_it_are_not_replaced_unasked_and_the_data_never(user, trained, tmp_path):
    (tmp_path / "net.h").write_text("mine")
    user.export(tmp_path / "net.c", "Cancel")
    assert "“net.h” already exists" in user.read[-1]
    assert (tmp_path / "net.h").read_text() == "mine" and not (tmp_path / "net.c").exists()
    user.export(tmp_path / "net.c", "Replace")
    assert "net_run" in (tmp_path / "net.h").read_text()
    (tmp_path / "stripes.npz").rename(tmp_path / "moved.npz")
    assert "would destroy" in user.export(tmp_path / "stripes.npz")


def test_what_is_untrained_broken_or_beyond_a_format_is_said_first(user, tmp_path):
    dialog = user.open_export(".onnx")
    assert "Not trained yet: conv1" in dialog.advice.text()
    graph = user.document.project.graph
    user.document.edit(replace(user.document.project, graph=graph.replace_layer("relu1", ll.LayerNorm())), "edit")
    assert "“relu1”" in user.open_export(".txt").obstacles.text() and not dialog.export_button.isEnabled()
    assert "export it as ONNX" in dialog.obstacles.text()
    user.document.edit(replace(user.document.project, graph=graph.remove("relu1")), "edit")
    assert "Nothing feeds “pool1”" in user.open_export(".py").obstacles.text() and not dialog.export_button.isEnabled()
    user.export(tmp_path / "net.json")
    assert "pool1" in json.dumps(json.loads((tmp_path / "net.json").read_text()))


def test_the_work_is_off_the_windows_thread_and_can_be_cancelled(user, trained, tmp_path, monkeypatch):
    def run_for_ever(job, folder, inputs):
        while True:
            report_progress("Taking its time")
            threading.Event().wait(0.01)

    monkeypatch.setattr(writer, "WRITER", replace(writer.WRITER, run=run_for_ever))
    dialog = user.open_export(".onnx")
    user.click(dialog.export_button, tmp_path / "net.onnx")
    user.qtbot.waitUntil(lambda: "Taking its time" in dialog.outcome.text(), timeout=300_000)
    assert dialog.close_button.text() == "Cancel" and not dialog.formats.isEnabled()
    dialog.close()
    user.qtbot.waitUntil(lambda: dialog.export_button.isEnabled(), timeout=30_000)
    assert dialog.isVisible() and "Nothing was written" in dialog.outcome.text()
    assert not (tmp_path / "net.onnx").exists()


def test_the_diagram_has_a_command_of_its_own(user, tmp_path):
    user.choose(user.window.menus.actions["diagram"])
    dialog = user.window.exporting.session.dialog
    user.qtbot.waitUntil(dialog.export_button.isEnabled, timeout=30_000)
    user.click(dialog.export_button, tmp_path / "net")
    assert ">conv1<" in (tmp_path / "net.svg").read_text()
