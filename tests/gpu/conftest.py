import sys

import pytest

from structkern.gpu._device import open_gpu
from tests.gpu.host import HostCupy


@pytest.fixture
def host(monkeypatch):
    """device="cuda" runs the GPU's sources and launcher on the host."""
    cupy = HostCupy()
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setitem(sys.modules, "cupyx", cupy)
    monkeypatch.setattr("structkern.gpu._device._H100_PROCESSORS", 1)  # as many as it has
    open_gpu.cache_clear()
    yield cupy
    open_gpu.cache_clear()


@pytest.fixture(params=["host", pytest.param("gpu", marks=pytest.mark.gpu)])
def cuda(request):
    """Run the test on the host, and again on a GPU if there is one."""
    if request.param == "host":
        return request.getfixturevalue("host")
    try:
        return open_gpu(0)
    except (ImportError, RuntimeError):
        pytest.skip("needs an NVIDIA GPU, and the extra structkern[gpu]")
