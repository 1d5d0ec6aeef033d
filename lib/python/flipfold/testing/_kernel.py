"""The adapter that calls the function under test."""

from __future__ import annotations

from typing import Any

import numpy as np
from flipfold_adapter import Adapter, Call

from flipfold.testing._declaration import Declaration

ARRAYS = ("where", "weights", "segments")
FLAGS = ("keepdims", "exact", "skip_nan", "batch_invariant")


def keywords_of(call: Call) -> dict[str, Any]:
    """The options that the call has."""
    flags = {name: True for name in FLAGS if getattr(call, name)}
    values = {name: getattr(call, name) for name in ("init", "correction", *ARRAYS)}
    return flags | {name: value for name, value in values.items() if value is not None}


def host_adapter(library: str, device: str) -> Adapter:
    """One that has the library's arrays, and no call yet."""
    if library == "numpy":
        return Adapter()
    from flipfold_torch import TorchAdapter

    return TorchAdapter(device)


def make_adapter(declared: Declaration, supports: str, compiles: bool) -> Adapter:
    def run(call: Call) -> Any:
        arguments, keywords = declared.arguments(declared.axis(call.dims), keywords_of(call))
        result = declared.function(call.source, *arguments, **keywords)
        if result is None:
            raise TypeError("it returned None, but must return its result")
        if declared.library == "numpy":
            is_pair = declared.op in ("minmax", "mean_var") and isinstance(result, tuple)
            return np.stack(result, -1) if is_pair else np.asarray(result)
        return _as_tensor(result, declared.op)

    adapter: Any = host_adapter(declared.library, declared.device)
    adapter.name = declared.name
    adapter.supports = [supports]
    adapter.compiles = compiles
    adapter.run = run
    if compiles:  # A first call has the time limit for compiling.
        adapter.prepare = run
    made: Adapter = adapter
    return made


def _as_tensor(result: Any, op: str) -> Any:
    import torch  # type: ignore[import]

    if op in ("minmax", "mean_var") and isinstance(result, tuple):
        result = torch.stack(result, -1)
    if not isinstance(result, torch.Tensor):
        raise TypeError(f"it returned a {type(result).__name__}, but must return a tensor")
    # The destination stands for uint64 with int64, and either is right for a sum of uint8.
    is_u64 = result.dtype is getattr(torch, "uint64", None)
    return result.view(torch.int64) if is_u64 else result
