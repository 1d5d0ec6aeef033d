"""What a call must know of each array library: how to lend an array, and how to make one."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from flipfold._core import Tensor

#: DLPack's device types for CUDA's memory, and its number for the legacy default stream.
ON_CUDA = (2, 13)
LEGACY_STREAM = 1


def dtype_name(dtype: Any) -> str:
    """NumPy's name for any library's type, as in "float32"."""
    try:
        return str(np.dtype(dtype).name)
    except TypeError:
        return str(dtype).rpartition(".")[2]


class Library:
    """The library of one array. As it is here, it serves any that has DLPack."""

    #: The caller's current CUDA stream. With None, a call takes the legacy one, and waits for it.
    stream: int | None = None

    def __init__(self, name: str, array: Any) -> None:
        self.name = name
        self.array = array

    def lend(self, stream: int | None, writable: bool = False) -> Any:
        """The array as `_core` takes it, ready for work on `stream`."""
        try:
            return Tensor(self.name, self.array, self.capsule(stream, writable), writable)
        except BufferError as error:
            raise TypeError(f"{self.name} cannot be shared through DLPack: {error}") from error

    def capsule(self, stream: int | None, writable: bool) -> Any:
        is_on_cuda = self.array.__dlpack_device__()[0] in ON_CUDA
        order = {"stream": stream or LEGACY_STREAM} if is_on_cuda else {}
        try:
            return self.array.__dlpack__(**order, max_version=(1, 0), copy=False)
        except TypeError:  # As the standard says to ask a library that is older than those two.
            return self.array.__dlpack__(**order)

    def adopt(self, result: Any) -> Any:
        """Make one of the library's arrays of a result, which has DLPack."""
        if hasattr(self.array, "__array_namespace__"):
            return self.array.__array_namespace__().from_dlpack(result)
        return result if result.__dlpack_device__()[0] in ON_CUDA else np.from_dlpack(result)

    def astype(self, array: Any, name: str) -> Any:
        if hasattr(array, "astype"):
            return array.astype(name)
        namespace = array.__array_namespace__()
        return namespace.astype(array, getattr(namespace, name))


class NumPy(Library):
    """It also stands for lists, numbers and whatever has the buffer protocol."""

    def __init__(self, name: str, array: Any) -> None:
        kind = type(array).__name__
        self.is_copy = isinstance(array, (list, tuple, range, int, float, complex, np.generic))
        if isinstance(array, np.ndarray):
            if isinstance(array, np.ma.MaskedArray):
                raise TypeError(
                    f"{name} is a masked array; pass its .data, and to a reduction "
                    "where=~np.ma.getmaskarray(array)"
                )
            if type(array).__array_ufunc__ is not np.ndarray.__array_ufunc__:
                raise TypeError(f"{name} is a {kind}, with rules of its own; pass np.asarray of it")
        elif self.is_copy:
            array = np.asarray(array)
        else:
            try:
                array = np.asarray(memoryview(array))
            except TypeError:
                raise TypeError(
                    f"{name} is of type {kind}, which has neither DLPack nor the buffer protocol"
                ) from None
        super().__init__(name, array)

    def lend(self, stream: int | None, writable: bool = False) -> Any:
        if writable and self.is_copy:
            raise TypeError(f"{self.name} must be an array, since it is written to")
        return self.array


class Jax(Library):
    def capsule(self, stream: int | None, writable: bool) -> Any:
        if writable:
            raise TypeError(f"{self.name} is a JAX array, which cannot be written to")
        if isinstance(self.array, sys.modules["jax"].core.Tracer):
            raise TypeError(f"{self.name} is being traced by JAX; use jax.pure_callback")
        return super().capsule(stream, writable)


class CuPy(Library):
    def __init__(self, name: str, array: Any) -> None:
        super().__init__(name, array)
        self.cupy = sys.modules["cupy"]
        with array.device:
            self.stream = self.cupy.cuda.get_current_stream().ptr

    def empty(self, shape: tuple[int, ...], dtype: str | None) -> Any:
        """A new array, lent. With no `dtype`, it has this one's."""
        with self.array.device:
            array = self.cupy.empty(shape, dtype or self.array.dtype)
        return CuPy("out", array).lend(self.stream, writable=True)


class Torch(Library):
    def __init__(self, name: str, array: Any) -> None:
        super().__init__(name, array)
        self.torch = torch = sys.modules["torch"]
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError(
                f"{name} requires grad, which flipfold cannot compute; pass its .detach()"
            )
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"{name} is a {type(array).__name__}, with rules of its own")
        if array.layout is not torch.strided or array.is_nested or array.is_quantized:
            kind = "nested" if array.is_nested else "quantized" if array.is_quantized else "sparse"
            raise TypeError(f"{name} is a {kind} tensor, but must be a plain one")
        if array.is_cuda:
            self.stream = torch.cuda.current_stream(array.device).cuda_stream
        elif not array.is_cpu:
            raise ValueError(f"{name} is on {array.device}, and flipfold takes the CPU and CUDA")

    def capsule(self, stream: int | None, writable: bool) -> Any:
        array = self.array
        if array.is_conj() or array.is_neg():  # Its memory does not hold its values.
            if writable:
                raise TypeError(
                    f"{self.name} is a conjugated or negated view, and cannot be written"
                )
            array = array.resolve_conj().resolve_neg()
        if writable and not array.is_inference():
            # So that a backward pass which saved it can tell that it has changed.
            self.torch.autograd.graph.increment_version(array)
        if array.is_cuda and stream != self.stream:
            return array.detach().__dlpack__(stream=stream or LEGACY_STREAM)
        return self.torch.utils.dlpack.to_dlpack(array)

    def adopt(self, result: Any) -> Any:
        return self.torch.from_dlpack(result.__dlpack__())

    def empty(self, shape: tuple[int, ...], dtype: str | None) -> Any:
        """As in CuPy."""
        array = self.array.new_empty(shape, dtype=dtype and getattr(self.torch, dtype))
        return Torch("out", array).lend(self.stream, writable=True)

    def astype(self, array: Any, name: str) -> Any:
        return array.to(getattr(self.torch, name))


_KNOWN = (("torch", "Tensor", Torch), ("jax", "Array", Jax), ("cupy", "ndarray", CuPy))


def library_of(name: str, array: object) -> Library:
    """It imports nothing: an array can only be of a library that the caller has imported."""
    if isinstance(array, np.ndarray):
        return NumPy(name, array)
    for module, kind, library in _KNOWN:
        if isinstance(array, getattr(sys.modules.get(module), kind, ())):
            return library(name, array)
    return (Library if hasattr(array, "__dlpack__") else NumPy)(name, array)
