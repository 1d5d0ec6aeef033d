"""Calls on CUDA: on the emulator, with a stand-in for CuPy; and on a GPU, with PyTorch.

The emulator runs a stream's work only when that stream is waited for, so it shows which one a call
was given. Its part needs a process of its own, with the emulator on LD_LIBRARY_PATH.
"""

import contextlib
import ctypes
import os
import sys
import types
from ctypes import byref, c_size_t, c_void_p

import flipfold as ff
import numpy as np
import pytest

MATRIX = np.array([[1, -2, 3], [4, 0, 6]], "f4")
CUDA, UNSET = 2, 77


def driver(name, *arguments):
    assert getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments) == 0, name


def tensor_in(capsule):
    """The address of its DLTensor, which starts with the data and then the device."""
    pointer = ctypes.pythonapi.PyCapsule_GetPointer
    pointer.restype, pointer.argtypes = c_void_p, [ctypes.py_object, ctypes.c_char_p]
    return pointer(capsule, b"dltensor")


def download(address, shape, dtype):
    """It waits for no stream but the legacy one."""
    host = np.empty(shape, dtype)
    driver("cuMemcpyDtoH_v2", c_void_p(host.ctypes.data), address, c_size_t(host.nbytes))
    return host.tolist()


class DeviceArray:
    """An array of a library that flipfold does not know."""

    def __init__(self, values):
        self.host = np.array(values)
        self.shape, self.dtype = self.host.shape, self.host.dtype
        self.address, self.streams = c_void_p(), []
        size = c_size_t(self.host.nbytes)
        driver("cuMemAlloc_v2", byref(self.address), size)
        driver("cuMemcpyHtoD_v2", self.address, c_void_p(self.host.ctypes.data), size)
        driver("cuStreamSynchronize", None)

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, stream):
        self.streams.append(stream)
        capsule = self.host.__dlpack__()
        c_void_p.from_address(tensor_in(capsule)).value = self.address.value
        ctypes.c_int.from_address(tensor_in(capsule) + 8).value = CUDA
        return capsule

    def get(self):
        return download(self.address, self.shape, self.dtype)


class CuPyArray(DeviceArray):
    device = contextlib.nullcontext()


@pytest.fixture
def stream(monkeypatch):
    """The current one of a module `cupy`."""
    if "cuda_emulator" not in os.environ.get("LD_LIBRARY_PATH", ""):
        pytest.skip("the CUDA emulator is not on LD_LIBRARY_PATH")
    context, handle = c_void_p(), c_void_p()
    driver("cuInit", 0)
    driver("cuDevicePrimaryCtxRetain", byref(context), 0)
    driver("cuCtxPushCurrent_v2", context)
    driver("cuStreamCreate", byref(handle), 1)
    cupy = types.SimpleNamespace(
        ndarray=CuPyArray,
        empty=lambda shape, dtype: CuPyArray(np.full(shape, UNSET, dtype)),
        cuda=types.SimpleNamespace(
            get_current_stream=lambda: types.SimpleNamespace(ptr=handle.value)
        ),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return handle


def test_emulated_calls_are_queued_on_the_current_stream(stream):
    x, mask = CuPyArray(MATRIX), DeviceArray([True, True, False])
    z = CuPyArray(np.array([2j, 3j], "c8"))
    calls = [
        (lambda: ff.sum(x, 1, where=mask), [-1, 4]),
        (lambda: ff.max(x, 1, indices=True)[1], [2, 2]),
        (lambda: ff.rot90(x), [[3, 6], [-2, 0], [1, 4]]),
        (lambda: ff.flip(x, 0), [[4, 0, 6], [1, -2, 3]]),
        (lambda: ff.prod(z), -6),
    ]
    kept = []  # A real library's memory would outlast the work that is queued on it.
    for call, due in calls:
        kept.append(call())
        assert type(kept[-1]) is CuPyArray
        assert np.all(np.array(kept[-1].get()) == UNSET)
        driver("cuStreamSynchronize", stream)
        assert kept[-1].get() == due
    assert set(x.streams) == set(mask.streams) == {stream.value}


def test_emulated_calls_on_an_unknown_librarys_arrays_are_waited_for(stream):
    x = DeviceArray(MATRIX)
    assert ff.flip(x, 1, out=x) is x
    result = ff.sum(x, 1, segments=[0, 1, 3])
    assert (result.__dlpack_device__(), x.streams) == ((CUDA, 0), [1, 1, 1])
    capsule = result.__dlpack__()
    assert download(c_void_p.from_address(tensor_in(capsule)), (2, 2), "f4") == [[3, -1], [6, 4]]
    with pytest.raises(ValueError, match="where is on cpu and the source on cuda:0"):
        ff.sum(x, where=np.ones(3, bool))


def test_pytorch_on_a_gpu():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)  # A call on any other stream would come before the data.
        x = torch.arange(1 << 20, device="cuda").reshape(1024, -1)
        assert torch.equal(ff.sum(x, 1), x.sum(1))
        assert torch.equal(ff.flip(x.T, 1), x.T.flip(1))
