"""Exact sums of data that comes in parts."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from flipfold import _core
from flipfold._calls import lent_options
from flipfold._libraries import CuPy, Jax, Library, Torch, dtype_name, library_of
from flipfold._types import PartialSumOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from flipfold._types import Array, Axis

_MODULES = {Torch: "torch", Jax: "jax", CuPy: "cupy"}


class PartialSum:
    """An exact sum that has not been rounded yet, for each element of a result.

    `a + b` merges two. However the terms were split, added and merged, `value()` has the bits of
    `flipfold.sum(whole, exact=True)`. It lives on the host, and can be pickled.
    """

    __array_ufunc__ = None  # NumPy then leaves `array + part` to this class, which refuses it.

    def __init__(self, dtype: Any, shape: int | Sequence[int] = ()) -> None:
        """Make a sum of no terms, whose result will have this type and shape."""
        self._sum = _core.PartialSum(dtype_name(dtype), shape)
        # Whose array the result is, once an array has been added. A pickle keeps only the module.
        self._module: str | None = None
        self._device: Any = None

    @property
    def dtype(self) -> str:
        """The name of the result's type, as in "float32"."""
        return self._sum.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The result's shape."""
        return self._sum.shape

    def add(
        self,
        x: Array,
        /,
        axis: Axis = None,
        *,
        keepdims: bool = False,
        **options: Unpack[PartialSumOptions],
    ) -> None:
        """Add the sums of an array along `axis`, which must have this shape."""
        library = library_of("x", x)
        self._sum = self._sum.added(*_arguments(library, axis, keepdims, options))
        self._take_after(library)

    def __add__(self, other: PartialSum) -> PartialSum:
        if not isinstance(other, PartialSum):
            return NotImplemented
        return (self if self._module else other)._holding(self._sum.merged(other._sum))

    def __radd__(self, zero: int) -> PartialSum:
        """For Python's `sum(parts)`, which starts from 0."""
        if type(zero) is not int or zero != 0:
            raise TypeError("a PartialSum merges only with another; its add() takes an array")
        return self._holding(self._sum)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PartialSum) and self.to_bytes() == other.to_bytes()

    def __repr__(self) -> str:
        return f"<PartialSum of {self.dtype}, shape {self.shape}>"

    def value(self) -> Any:
        """Return the sums, each rounded once, as an array like the first that was added."""
        return self._as_array(self._sum.rounded(False))

    def mean(self) -> Any:
        """Return each sum over its number of terms, rounded once."""
        return self._as_array(self._sum.rounded(True))

    def to_bytes(self) -> bytes:
        """Return it in a format that later releases and C++ read. Equal sums have equal bytes."""
        return self._sum.to_bytes()

    @staticmethod
    def from_bytes(data: bytes) -> PartialSum:
        """Read such bytes, or raise ValueError if they are damaged."""
        return _new(_core.partial_sum_from_bytes(memoryview(data).tobytes()))

    def __getstate__(self) -> tuple[bytes, str | None]:
        return self.to_bytes(), self._module

    def __setstate__(self, state: tuple[bytes, str | None]) -> None:
        self._sum, self._module = _core.partial_sum_from_bytes(state[0]), state[1]
        self._device = None

    def limbs(self, places: tuple[int, int] | None = None) -> np.ndarray[Any, Any]:
        """Return it as int64s. Adding up such arrays, as MPI.SUM does, merges their sums.

        They must be of one type and shape, and for the same `places`: by default all that the type
        has, and at least `places_in_use()`. Up to 2,097,151 may be added up at once.
        """
        return np.asarray(self._sum.limbs(places))

    def with_limbs(self, limbs: Any, places: tuple[int, int] | None = None) -> PartialSum:
        """Return a sum of this one's type and shape, from such an array or a total of them."""
        array = np.ascontiguousarray(limbs)
        if array.dtype != np.int64:
            raise TypeError(f"limbs has type {array.dtype}, but must be int64")
        return self._holding(self._sum.with_limbs(array, places))

    def places_in_use(self) -> tuple[int, int]:
        """Return the lowest place whose limbs are not all 0, and one past the highest; or 0, 0."""
        return self._sum.places_in_use()

    def _holding(self, state: _core.PartialSum) -> PartialSum:
        return _new(state, self._module, self._device)

    def _take_after(self, library: Library) -> None:
        if self._module is None:
            self._module = _MODULES.get(type(library), "numpy")
            self._device = library.array.device if self._module in ("torch", "cupy") else None

    def _as_array(self, data: Any) -> Any:
        if self._module == "torch":
            torch = importlib.import_module("torch")
            tensor = torch.empty(self.shape, dtype=getattr(torch, self.dtype))
            tensor.reshape(-1).view(torch.uint8).copy_(torch.from_numpy(data))
            return tensor.to(self._device or "cpu")
        if self.dtype == "bfloat16":
            importlib.import_module("ml_dtypes")  # It gives NumPy the type.
        array = data.view(self.dtype).reshape(self.shape)
        if self._module == "jax":
            return importlib.import_module("jax.numpy").asarray(array)
        if self._module == "cupy" and self._device is not None:
            with self._device:
                return importlib.import_module("cupy").asarray(array)
        return array[()]


def _new(state: _core.PartialSum, module: str | None = None, device: Any = None) -> PartialSum:
    made = PartialSum.__new__(PartialSum)
    made._sum, made._module, made._device = state, module, device
    return made


def _arguments(
    library: Library, axis: Axis, keepdims: bool, options: Any, dtype: Any = None
) -> tuple[Any, Axis, bool, Any, Library]:
    known = PartialSumOptions.__annotations__
    for name in options.keys() - known.keys():
        raise TypeError(f"{name!r} is not a keyword of a partial sum, which has {', '.join(known)}")
    lent = lent_options(options, library.stream)
    lent["dtype"] = None if dtype is None else dtype_name(dtype)
    return library.lend(library.stream), axis, keepdims, lent, library


def partial_sum(
    x: Array,
    /,
    axis: Axis = None,
    *,
    dtype: Any = None,
    keepdims: bool = False,
    **options: Unpack[PartialSumOptions],
) -> PartialSum:
    """Return the exact sum of floats or complex numbers with nothing rounded, to merge later."""
    library = library_of("x", x)
    made = _new(_core.partial_sum(*_arguments(library, axis, keepdims, options, dtype)))
    made._take_after(library)
    return made
