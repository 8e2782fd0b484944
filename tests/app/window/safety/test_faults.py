"""Unexpected errors, in the window and in commands."""

import logging
import subprocess
import sys
import tempfile
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from layerloom.app import fault_log
from layerloom.app.cli import main
from layerloom.app.fault_log import logging_faults, usual_log
from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.safety.copies import recovery_folder
from layerloom.app.window.training.wording import explain
from support.systems import posix_only


@pytest.mark.qt_no_exception_capture
def test_faults_anywhere_share_one_dialog_and_are_logged_and_the_work_is_kept(user):
    faults, wait = user.window.safety.faults, user.qtbot.waitUntil
    user.document.set_weights({})
    with logging_faults(print) as log:
        faults.listen_to(log)
        for _ in range(20):
            QTimer.singleShot(0, lambda: {}["<b>window</b>"])
        threading.Thread(target=lambda: {}["thread"]).start()
        BackgroundJob(user.window).start(lambda: {}["job"], lambda outcome: outcome.result())
        explain(KeyError("worker"))
        wait(lambda: bool(faults.dialog) and faults.dialog.details.toPlainText().count("KeyError: ") == 4)
        user.click(faults.dialog.copy)
        for text in (QApplication.clipboard().text(), usual_log().read_text(encoding="utf-8")):
            assert text.count("KeyError: '<b>window</b>'") == 1
            assert all(each in text for each in ("'thread'", "'job'", "'worker'", "numpy ", "Python 3", "Traceback"))
        faults.dialog.reject()
        explain(ValueError("one more"))
        wait(lambda: "ValueError: one more" in user.window.status.news.text())
        assert faults.dialog is None and user.window.isVisible()
        wait(lambda: any(recovery_folder().glob("*/work.json")))
        user.choose(user.window.menus.actions["show_log"])
        assert "one more" in QApplication.activeModalWidget().details.toPlainText()
        QApplication.activeModalWidget().reject()
    QApplication.clipboard().clear()


def test_the_log_keeps_to_three_small_files(monkeypatch):
    monkeypatch.setattr(fault_log, "LARGEST_BYTES", 100)
    with logging_faults(print):
        for number in range(50):
            logging.getLogger("layerloom.any").error("entry %d, which is about forty letters", number)
    files = list(usual_log().parent.iterdir())
    assert len(files) == 3 and max(path.stat().st_size for path in files) < 200
    assert "entry 49" in usual_log().read_text(encoding="utf-8")


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_command_says_little_and_names_the_log(monkeypatch, capsys, tmp_path, user_folders, home_is_writable):
    monkeypatch.setattr("layerloom.app.cli.new.template_names", lambda: 1 / 0)
    if not home_is_writable:
        (user_folders / "in the way").touch()
        monkeypatch.setattr(fault_log, "usual_log", lambda: user_folders / "in the way" / "layerloom.log")
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(SystemExit, match="1"):
        main(["new", "--list"])
    log = usual_log() if home_is_writable else next(tmp_path.glob("*/layerloom.log"))
    assert capsys.readouterr().err.splitlines() == [
        "Layerloom met an error of its own: ZeroDivisionError: division by zero",
        f"The details are in {log}",
    ]
    assert "Traceback" in log.read_text(encoding="utf-8")


@posix_only("signals")
def test_a_hard_crash_is_logged_even_with_no_console():
    crash = (
        "import os, resource, sys; from layerloom.app.fault_log import logging_faults\n"
        "sys.stderr = None; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "with logging_faults(print) as log: print(log.path, flush=True); os.abort()"
    )
    result = subprocess.run([sys.executable, "-c", crash], capture_output=True, text=True, check=False)
    with open(result.stdout.strip(), encoding="utf-8") as log:  # noqa: PTH123
        assert "Fatal Python error: Aborted" in log.read()
