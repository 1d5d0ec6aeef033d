"""PyTorch.

usage: torch_adapter.py [cpu | cuda | cuda:N]
"""

import sys
from functools import partial
from typing import Any, Callable

import torch  # type: ignore[import]
from flipfold_adapter import Call
from flipfold_torch import TorchAdapter

FLOATS = "f16,bf16,f32,f64"
REALS = f"i8,i16,i32,i64,u8,{FLOATS}"
VIEWS = (
    "ranks=0:32 checks=dims,empty threads=1:1024"
    " layouts=offset,permuted,gaps,broadcast out_layouts=offset,permuted,gaps"
)
REDUCING = (
    f"{VIEWS} forms=into,alloc options=keepdims,empty"
    " differences=positive-zero-sum,unordered-zeros,scalars-have-a-dim"
)
PLAIN = (
    "ranks=1:32 checks=none threads=1:1024 layouts=offset,permuted,gaps,broadcast results=default"
    " out_layouts=offset forms=into,alloc differences=positive-zero-sum,unordered-zeros"
    " options=none"
)
STATISTICS = f"types={FLOATS} dims=omitted,one,two,last {PLAIN},keepdims"


def bind_statistic(call: Call) -> Callable[[], Any]:
    """Its default correction is 1, and its `var_mean` has the variance first."""
    dims = tuple(range(call.source.dim())) if call.dims is None else call.dims
    options: dict[str, Any] = {"dim": dims, "keepdim": call.keepdims}
    if call.op in ("norm", "logsumexp"):
        function = torch.linalg.vector_norm if call.op == "norm" else torch.logsumexp
        return partial(function, call.source, **options)
    options["correction"] = call.correction or 0
    if call.op == "mean_var":
        return lambda: torch.stack(torch.var_mean(call.source, **options)[::-1], -1)
    return partial(getattr(torch, call.op), call.source, **options)


def bind_along_one_dim(call: Call) -> Callable[[], Any]:
    """Indices, weights and segments, each of which takes one dim."""
    source, dim = call.source, (call.dims or (0,))[0] % call.source.dim()

    def along(array: Any) -> Any:
        return array.expand(source.shape) if call.dims else array.expand(source.shape).flatten()

    if call.indices is not None:
        return lambda: getattr(torch, call.op)(along(source), dim)
    if call.weights is not None:
        dot = torch.dot if along(source).dim() == 1 else partial(torch.linalg.vecdot, dim=dim)
        return lambda: dot(along(source), along(call.weights))
    offsets = call.segments.expand(*source.shape[:dim], -1).contiguous()
    return partial(torch.segment_reduce, source, call.op, offsets=offsets, axis=dim)


class Torch(TorchAdapter):
    """It has no negative strides, and no init."""

    name = "torch"
    refusals = (RuntimeError, IndexError)
    supports = [
        f"ops=reverse types=bool,{REALS},c64,c128 {VIEWS} forms=into,alloc options=empty"
        " differences=scalars-have-a-dim",
        f"ops=sum types=bool,{REALS},c64,c128 {REDUCING},no-dims-means-all",
        f"ops=mean types={FLOATS} {REDUCING},no-dims-means-all",
        f"ops=min,max types={REALS} {REDUCING},no-dims-means-all",
        f"ops=prod,argmin,argmax types={REALS} dims=omitted,one {REDUCING}",
        f"ops=any,all types=i8,i16,i32,i64,{FLOATS} {REDUCING}",
        f"ops=logsumexp,norm {STATISTICS}",
        f"ops=var,std,mean_var {STATISTICS},correction differences=infinite-variance",
        f"ops=sum,mean types={FLOATS} {REDUCING},no-dims-means-all features=skip_nan",
        f"ops=min,max types={REALS} dims=omitted,one {PLAIN} features=indices",
        f"ops=sum types={FLOATS} dims=omitted,one {PLAIN} features=weights",
        f"ops=sum,prod,mean types={FLOATS} dims=omitted,one {PLAIN} features=segments",
    ]

    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.threads = torch.get_num_threads()

    def prepare(self, call: Call) -> None:
        torch.set_num_threads(min(call.threads or self.threads, self.threads))
        self.bound = self.bind(call)

    def forget(self) -> None:
        self.bound = lambda: None

    def run(self, call: Call) -> Any:
        return self.bound()

    @staticmethod
    def bind(call: Call) -> Callable[[], Any]:
        """Choose the arguments here, so that only PyTorch's own work is timed."""
        every = tuple(range(call.source.dim()))
        if call.op == "reverse":  # It has no `out`.
            return partial(torch.flip, call.source, every if call.dims is None else call.dims)

        if call.op in ("logsumexp", "norm", "var", "std", "mean_var"):
            return bind_statistic(call)
        if any(array is not None for array in (call.indices, call.weights, call.segments)):
            return bind_along_one_dim(call)

        options: dict[str, Any] = {"dim": call.dims, "keepdim": call.keepdims}
        if call.op in ("sum", "prod", "mean") and (call.dtype or call.form == "into"):
            options["dtype"] = call.destination.dtype
        if call.op in ("prod", "argmin", "argmax") and call.dims:
            options["dim"] = call.dims[0]
        elif call.op == "prod":
            total = partial(torch.prod, call.source, dtype=options.get("dtype"))
            return lambda: total().reshape(call.destination.shape)
        elif call.op in ("min", "max") and call.dims is None:
            options["dim"] = every
        if call.form == "into":
            options["out"] = call.destination
        name = {"min": "amin", "max": "amax"}.get(call.op, call.op)
        if call.skip_nan:
            name = f"nan{name}"
        return partial(getattr(torch, name), call.source, **options)


if __name__ == "__main__":
    Torch(sys.argv[1] if len(sys.argv) > 1 else "cpu").serve()
