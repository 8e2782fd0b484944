from pathlib import Path

import numpy as np
import pytest

from layerloom.core import Model, Project, load_data
from support.datasets import save_npz, small_network, stripes


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(in_empty_folder):
    """An untrained project on stripes.npz."""
    x, y = stripes()
    data = load_data(save_npz("stripes.npz", x=x, y=np.array(["across", "down"])[y]), validation=0.25)
    Model(Project(small_network(), data=data.recipe, schema=data.schema)).save("p.layerloom")
    return Path("p.layerloom")
