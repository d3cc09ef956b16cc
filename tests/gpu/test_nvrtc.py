"""NVIDIA's compiler needs no GPU."""

import ctypes
import re
from importlib import metadata

import numpy as np
import pytest

from structkern.gpu import _programs
from structkern.items._ragged import Ragged


def strings(length):
    return Ragged.from_lengths(np.zeros(length, np.int32), [length])


SOME = strings(40)
# Every source, with the constants that need the most registers.
PROGRAMS = [
    *(_programs.subsequence(strings(strip), 1.0) for strip in _programs.STRIPS),
    *(
        _programs.gap_weighted(SOME, levels, 0.5, True, None)
        for levels in (1, 2, 3, 5, 9, 11, _programs.MOST_LEVELS)
    ),
    _programs.gap_weighted(SOME, 5, 0.5, False, None),
    *(_programs.windows(SOME, SOME, 2**words, 10, [9, 3, 1]) for words in (1, 2, 3, 6, 13, 22, 31)),
    _programs.weighted_degree(SOME, 6),
]


@pytest.fixture(scope="module")
def nvrtc():
    try:
        files = metadata.files("nvidia-cuda-nvrtc-cu12")
    except metadata.PackageNotFoundError:
        pytest.skip("needs NVIDIA's nvidia-cuda-nvrtc-cu12, which exists for Linux")
    by_name = {re.sub(r"\.so.*", "", file.name): str(file.locate()) for file in files}
    ctypes.CDLL(by_name["libnvrtc-builtins"], ctypes.RTLD_GLOBAL)
    return ctypes.CDLL(by_name["libnvrtc"])


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda p: f"{p.name}{[*p.constants.values()]}")
def test_compiles_without_spills(nvrtc, program, architecture):
    handle, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert not nvrtc.nvrtcCreateProgram(
        ctypes.byref(handle), program.source().encode(), b"a.cu", 0, None, None
    )
    options = [f"--gpu-architecture={architecture}".encode(), b"--ptxas-options=-v"]
    failed = nvrtc.nvrtcCompileProgram(handle, 2, (ctypes.c_char_p * 2)(*options))
    nvrtc.nvrtcGetProgramLogSize(handle, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(handle, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(handle))
    assert not failed, log.value.decode()
    assert re.findall(r"(\d+) bytes (?:stack frame|spill)", log.value.decode()) == ["0"] * 3
