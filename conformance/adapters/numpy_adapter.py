"""NumPy."""

from functools import partial
from typing import Any, Callable

import numpy as np
from flipfold_adapter import Adapter, Call

INTEGERS = "i8,i16,i32,i64,u8,u16,u32,u64"
REALS = f"bool,{INTEGERS},f16,f32,f64"
COMMON = "ranks=0:32 checks=dims,empty threads=1:1024"
REDUCING = f"{COMMON} differences=positive-zero-sum,unordered-zeros options=keepdims,empty"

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
}


class NumPy(Adapter):
    """It has no map: its users make a temporary, which is another operation."""

    name = "numpy"
    version = np.__version__
    refusals = (ValueError, IndexError, TypeError, OverflowError)
    supports = [
        f"ops=reverse {COMMON} options=empty",
        f"ops=sum types={REALS},c64,c128 {REDUCING},init",
        f"ops=prod,min,max types={REALS} {REDUCING},init",
        f"ops=mean,any,all,count types={REALS} {REDUCING}",
        f"ops=argmin,argmax types={REALS} dims=omitted,one {REDUCING}",
        f"ops=bit_and,bit_or,bit_xor types=bool,{INTEGERS} {REDUCING},init",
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

        options: dict[str, Any] = {"axis": call.dims, "keepdims": call.keepdims}
        if call.op.startswith("arg") and call.dims:
            options["axis"] = call.dims[0]
        if call.init is not None:
            options["initial"] = call.init
        if call.dtype and call.op in ("sum", "prod", "mean"):
            options["dtype"] = call.destination.dtype
        if call.form != "alloc" and call.op != "count":
            options["out"] = call.destination
        return partial(FOLDS[call.op], source, **options)


if __name__ == "__main__":
    np.seterr(all="ignore")
    NumPy().serve()
