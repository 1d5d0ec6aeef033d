"""From a function's arguments to `_core`, with what the array API standard adds to the spec."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from flipfold import _core
from flipfold._libraries import Library, Torch, dtype_name, library_of

_INPUTS = ("where", "weights", "segments")
_OUTPUTS = ("out", "indices")
_CONVERTED = frozenset((*_INPUTS, *_OUTPUTS, "dtype", "init"))

_INTEGERS = frozenset(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
_COMPLEX = frozenset(("complex64", "complex128"))
_NUMBERS = _INTEGERS | _COMPLEX | {"float16", "bfloat16", "float32", "float64"}


def is_plain(options: Any) -> bool:
    """Whether `_core` takes them as they are. That saves a small call most of its time."""
    for name in options:
        if name in _CONVERTED and (type(options[name]) is not np.ndarray or name == "init"):
            return False
    return True


def lent_options(options: Any, stream: int | None) -> dict[str, Any]:
    lent = dict(options)
    for name, value in options.items():
        if value is None or (name == "indices" and isinstance(value, bool)):
            continue
        if name in _INPUTS or name in _OUTPUTS:
            lent[name] = library_of(name, value).lend(stream, writable=name in _OUTPUTS)
        elif name == "init" and hasattr(value, "item"):
            lent[name] = value.item()
    return lent


def move(function: Any, x: object, options: Any, *arguments: object) -> Any:
    """A flip or a rotation."""
    library = library_of("x", x)
    lent = library.lend(library.stream)
    return function(lent, *arguments, lent_options(options, library.stream), library)


def _reduce(op: str, x: Any, axis: object, keepdims: object, options: Any) -> Any:
    if type(x) is np.ndarray and x.dtype.kind != "c" and is_plain(options):
        return _core.reduce(op, x, axis, keepdims, options, None)
    return _convert_and_reduce(op, x, axis, keepdims, options)


def _convert_and_reduce(op: str, x: Any, axis: object, keepdims: object, options: Any) -> Any:
    library = library_of("x", x)
    x = library.array
    own = dtype_name(getattr(x, "dtype", ""))
    given = {name: value for name, value in options.items() if value is not None}
    if "dtype" in given:
        given["dtype"] = dtype_name(given["dtype"])
    elif op in ("sum", "prod") and own == "uint8" and isinstance(library, Torch):
        if "out" not in given:  # PyTorch can do little with uint64, and gives this itself.
            given["dtype"] = "int64"

    def run(op: str, source: Library) -> Any:
        lent = source.lend(source.stream)
        return _core.reduce(op, lent, axis, keepdims, lent_options(given, source.stream), source)

    wanted = given.get("dtype", own)
    if op in ("sum", "prod") and wanted != own and wanted in _NUMBERS and "out" not in given:
        if wanted in _INTEGERS and (own in _INTEGERS or own == "bool"):
            del given["dtype"]  # Wrapping the result gives what wrapping each term would.
            return library.astype(run(op, library), wanted)
        if own in _COMPLEX and wanted not in _COMPLEX:
            raise TypeError(f"dtype is {wanted}, which would lose the imaginary parts of x")
        if wanted != "float64" and (wanted != "float32" or own == "float64"):
            return run(op, library_of("x", library.astype(x, wanted)))
    if own in _COMPLEX and op in ("any", "all", "count"):
        return run(op, library_of("x", x != 0))
    if own in _COMPLEX and op == "mean" and given.keys() <= {"threads", "dtype", "batch_invariant"}:
        total = run("sum", library)
        with np.errstate(invalid="ignore"):
            return total / (math.prod(x.shape) // max(math.prod(total.shape), 1))
    return run(op, library)


reduce = partial(_core.reduce_or, _reduce)
