import pytest

from support.cuda_rig import ON_CARD


@pytest.fixture(autouse=True)
def cuda_device(monkeypatch):
    pytest.importorskip("numba_cuda", reason="needs the extra “cuda”")
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "0" if ON_CARD else "1")
