import gc

import pytest

from layerloom.app.window.main_window import MainWindow
from layerloom.widgets.theme import themes
from support.editor import dispose, show
from support.window_user import User


@pytest.fixture
def user(qtbot, tmp_path):
    """Someone at a window that shows lenet5. The test fails if a dialog comes that it didn't expect."""
    gc.disable()  # as in the application: a collection on a worker could delete Qt objects there
    themes().choose("system")
    window = MainWindow()
    window.dialogs.folder = tmp_path
    window.files.new_from_template("lenet5")
    user = User(qtbot, show(qtbot, window, 1366, 740))
    user.wait_for_data()
    yield user
    window.shutdown()
    dispose(window)
    gc.enable()
    assert user.surprises == []
