"""Exact sums and means of Dask arrays. Their bits do not depend on the chunks or the workers.

Each is Dask's own tree reduction: a chunk becomes a `PartialSum`, those are merged, and the last
step rounds. The workers need flipfold too.
"""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING, Any

import dask.array  # type: ignore[import]
import numpy as np

from flipfold import _reductions
from flipfold._partial_sums import PartialSum, partial_sum

if TYPE_CHECKING:
    from flipfold._types import Axis

__all__ = ["mean", "sum"]


def sum(
    x: Any,
    /,
    axis: Axis = None,
    *,
    dtype: Any = None,
    keepdims: bool = False,
    skip_nan: bool = False,
    map: str | None = None,
    split_every: Any = None,
) -> Any:
    """Return a lazy array with the bits of `flipfold.sum(x.compute(), axis, exact=True)`.

    `split_every` is Dask's: how many partial sums one task merges.
    """
    options = {"dtype": dtype, "skip_nan": skip_nan, "map": map}
    return _reduction("sum", x, axis, keepdims, split_every, options)


def mean(
    x: Any,
    /,
    axis: Axis = None,
    *,
    dtype: Any = None,
    keepdims: bool = False,
    skip_nan: bool = False,
    map: str | None = None,
    split_every: Any = None,
) -> Any:
    """Return a lazy array with the bits of `flipfold.mean(x.compute(), axis, exact=True)`."""
    options = {"dtype": dtype, "skip_nan": skip_nan, "map": map}
    return _reduction("mean", x, axis, keepdims, split_every, options)


def _reduction(
    op: str, x: Any, axis: Axis, keepdims: bool, split_every: Any, options: dict[str, Any]
) -> Any:
    if not isinstance(x, dask.array.Array):
        raise TypeError(f"x is of type {type(x).__name__}, but must be a Dask array")
    # An array of one element finds the result's type, and refuses bad arguments before any work.
    one = np.zeros((1,) * x.ndim, x.dtype.newbyteorder("="))
    partial_sum(one, axis, **options)
    example = getattr(_reductions, op)(one, axis, keepdims=keepdims, exact=True, **options)
    return dask.array.reduction(
        x,
        functools.partial(_sum_chunk, options=options),
        functools.partial(_round, divides=op == "mean"),
        combine=_merge,
        axis=tuple(axis) if isinstance(axis, list) else axis,
        keepdims=keepdims,
        dtype=example.dtype,
        split_every=split_every,
        concatenate=False,
        name=f"exact_{op}",
        meta=np.empty((0,) * example.ndim, example.dtype),
    )


def _sum_chunk(
    chunk: Any, axis: Any, keepdims: bool, options: dict[str, Any], computing_meta: bool = False
) -> Any:
    if computing_meta:
        return chunk  # Dask asks what kind of array this step makes, and takes nothing else.
    if isinstance(chunk, np.ndarray):
        # One that came from another process may be misaligned, and one from a file byte-swapped.
        chunk = np.require(chunk, chunk.dtype.newbyteorder("="), ["ALIGNED"])
    # Dask runs a task on each core already.
    return partial_sum(chunk, axis, keepdims=True, threads=1, **options)


def _merge(parts: Any, axis: Any = None, keepdims: bool = True) -> PartialSum:
    """Dask nests them in a list for each reduced axis."""
    if isinstance(parts, PartialSum):
        return parts
    merged: PartialSum = functools.reduce(operator.add, (_merge(part) for part in parts))
    return merged


def _round(parts: Any, axis: tuple[int, ...], keepdims: bool, divides: bool) -> Any:
    whole = _merge(parts)
    result = whole.mean() if divides else whole.value()
    return result if keepdims else result.squeeze(axis)[()]
