"""NumPy."""

import warnings
from functools import partial
from typing import Any, Callable

import numpy as np
from flipfold_adapter import Adapter, Call

INTEGERS = "i8,i16,i32,i64,u8,u16,u32,u64"
REALS = f"bool,{INTEGERS},f16,f32,f64"
COMMON = "ranks=0:32 checks=dims,empty threads=1:1024"
REDUCING = f"{COMMON} differences=positive-zero-sum,unordered-zeros options=keepdims,empty"
FLOATS = "f16,f32,f64"
SPREAD = f"{COMMON} differences=infinite-variance options=keepdims,empty,correction"
# These have no `out`, and check no dims as the reductions do.
BARE = (
    "ranks=1:32 checks=none threads=1:1024 forms=into,alloc differences=positive-zero-sum"
    " out_layouts=offset"
)

FOLDS: dict[str, Any] = {
    "sum": np.sum,
    "prod": np.prod,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
    "any": np.any,
    "all": np.all,
    "count": np.count_nonzero,
    "argmin": np.argmin,
    "argmax": np.argmax,
    "bit_and": np.bitwise_and.reduce,
    "bit_or": np.bitwise_or.reduce,
    "bit_xor": np.bitwise_xor.reduce,
    "logsumexp": np.logaddexp.reduce,
    "var": np.var,
    "std": np.std,
    "norm": np.linalg.norm,
}
SEGMENTED: dict[str, Any] = {"sum": np.add, "prod": np.multiply}


def bind_segments(call: Call) -> Callable[[], Any]:
    """`reduceat` takes only the segments' starts, and its last one runs to the end."""
    dim = (call.dims or (0,))[0] % call.source.ndim
    terms = call.source[(slice(None),) * dim + (slice(call.segments[-1]),)]
    reduceat = SEGMENTED[call.op].reduceat
    return partial(reduceat, terms, call.segments[:-1], dim, call.destination.dtype)


def bind_weights(call: Call) -> Callable[[], Any]:
    """A dot product is `einsum`, and a weighted mean `average`."""
    source = call.source
    weights = np.broadcast_to(call.weights, source.shape)
    if call.op == "mean":
        return partial(np.average, source, call.dims, weights)
    every = list(range(source.ndim))
    reduced = every if call.dims is None else [dim % source.ndim for dim in call.dims]
    kept = [dim for dim in every if dim not in reduced]
    return partial(np.einsum, source, every, weights, every, kept, dtype=call.destination.dtype)


class NumPy(Adapter):
    """It has no map: its users make a temporary, which is another operation."""

    name = "numpy"
    version = np.__version__
    refusals = (ZeroDivisionError, ValueError, IndexError, TypeError, OverflowError)
    supports = [
        f"ops=reverse {COMMON} options=empty",
        f"ops=sum types={REALS},c64,c128 {REDUCING},init",
        f"ops=prod,min,max types={REALS} {REDUCING},init",
        f"ops=mean,any,all,count types={REALS} {REDUCING}",
        f"ops=argmin,argmax types={REALS} dims=omitted,one {REDUCING}",
        f"ops=bit_and,bit_or,bit_xor types=bool,{INTEGERS} {REDUCING},init",
        f"ops=logsumexp types={FLOATS} results=default {REDUCING}",
        f"ops=var,std types={REALS} {SPREAD} features=where",
        f"ops=norm types={REALS} results=default dims=omitted,one {BARE} options=keepdims",
        f"ops=sum,prod types={REALS} {REDUCING},init features=where",
        f"ops=mean,any,all types={REALS} {REDUCING} features=where",
        f"ops=min,max types={FLOATS} {REDUCING},init features=where"
        " differences=infinite-for-nothing",
        f"ops=sum,prod,mean,min,max types={FLOATS} {REDUCING} features=skip_nan",
        f"ops=var,std types={FLOATS} {SPREAD} features=skip_nan",
        f"ops=sum types={REALS} results=default {BARE} options=none features=weights",
        f"ops=mean types={FLOATS} results=default {BARE} options=none features=weights",
        f"ops=sum,prod types={REALS} {BARE} options=none features=segments",
    ]

    def prepare(self, call: Call) -> None:
        self.bound = self.bind(call)

    def forget(self) -> None:
        self.bound = lambda: None

    def run(self, call: Call) -> Any:
        return self.bound()

    def deliver(self, result: Any, destination: Any) -> None:
        super().deliver(np.asarray(result), destination)

    @staticmethod
    def bind(call: Call) -> Callable[[], Any]:
        """Choose the arguments here, so that only NumPy's own work is timed."""
        source, destination, dims = call.source, call.destination, call.dims
        if call.op == "reverse" and call.form == "alloc":
            return lambda: np.flip(source, dims).copy()
        if call.op == "reverse":
            return lambda: np.copyto(destination, np.flip(source, dims))

        if call.segments is not None:
            return bind_segments(call)
        if call.weights is not None:
            return bind_weights(call)

        options: dict[str, Any] = {"axis": call.dims, "keepdims": call.keepdims}
        if call.op in ("argmin", "argmax", "norm") and call.dims:
            options["axis"] = call.dims[0]
        if call.init is not None:
            options["initial"] = call.init
        if call.correction is not None:
            options["ddof"] = call.correction
        if call.where is not None:
            options["where"] = call.where
            if call.op in ("min", "max"):  # With a mask, they insist on a start.
                options.setdefault("initial", np.inf if call.op == "min" else -np.inf)
        if call.dtype and call.op in ("sum", "prod", "mean", "var", "std"):
            options["dtype"] = call.destination.dtype
        if call.form != "alloc" and call.op not in ("count", "norm"):
            options["out"] = call.destination
        fold = getattr(np, f"nan{call.op}") if call.skip_nan else FOLDS[call.op]
        return partial(fold, source, **options)


if __name__ == "__main__":
    np.seterr(all="ignore")
    warnings.simplefilter("ignore", RuntimeWarning)
    NumPy().serve()
