"""Reverses and reductions at memory speed, on the arrays of NumPy, PyTorch, JAX and CuPy.

A function reads its array where it lies, and returns an array of the same library on the same
device. Names and defaults are those of the array API standard. `partial_sum` and `flipfold.dask`
sum data that comes in parts, and `flipfold.testing` tests functions of your own.

Every function takes:
    axis      an integer, a tuple of them, or None for all
    out       an array for the result, which is returned. It may be the input, or overlap it
    threads   the most CPU threads to use; or on a GPU, `items_per_thread` and `block_size`

Every reduction also takes:
    keepdims  whether each reduced axis stays, with extent 1
    where     booleans that broadcast to the input. A term where it is false has no effect
    skip_nan  whether to leave out the terms that are NaN
    segments  k + 1 offsets of int64, which cut the one reduced axis into k results
    batch_invariant
              whether each result's bits are to depend only on its own terms and the device

Some take:
    dtype     the result's type
    init      a value that is combined once into each result

A call that raises ValueError, TypeError or MemoryError has written nothing.
"""

from flipfold._command import get_include, get_library
from flipfold._flips import flip, rot90
from flipfold._partial_sums import PartialSum, partial_sum
from flipfold._reductions import (
    all,
    any,
    argmax,
    argmin,
    bit_and,
    bit_or,
    bit_xor,
    count,
    count_nonzero,
    logsumexp,
    max,
    mean,
    mean_var,
    min,
    minmax,
    norm,
    prod,
    std,
    sum,
    var,
)

__all__ = [
    "PartialSum",
    "all",
    "any",
    "argmax",
    "argmin",
    "bit_and",
    "bit_or",
    "bit_xor",
    "count",
    "count_nonzero",
    "flip",
    "get_include",
    "get_library",
    "logsumexp",
    "max",
    "mean",
    "mean_var",
    "min",
    "minmax",
    "norm",
    "partial_sum",
    "prod",
    "rot90",
    "std",
    "sum",
    "var",
]
