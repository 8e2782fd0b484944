"""Each journey follows a tutorial from its first step to its last, and poses for the tutorial's pictures."""

import os
from pathlib import Path

import pytest

PICTURES = os.environ.get("LAYERLOOM_PICTURES")


@pytest.fixture
def pose(qtbot):
    """`pose(name, widget)` saves NAME.png in the folder that LAYERLOOM_PICTURES names, and else does nothing."""

    def save(name, widget):
        if PICTURES:
            qtbot.wait(600)  # for the views, which draw on a timer
            assert widget.grab().save(str(Path(PICTURES, f"{name}.png")))

    return save
