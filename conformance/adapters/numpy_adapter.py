"""NumPy."""

from typing import Any

import numpy as np
from flipfold_adapter import Adapter, Call

INTEGERS = "i8,i16,i32,i64,u8,u16,u32,u64"
REALS = f"bool,{INTEGERS},f16,f32,f64"
COMMON = "ranks=0:32 checks=dims,empty"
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

    def run(self, call: Call) -> Any:
        if call.op == "reverse":
            flipped = np.flip(call.source, call.dims)
            return flipped.copy() if call.form == "alloc" else np.copyto(call.destination, flipped)

        options: dict[str, Any] = {"axis": call.dims, "keepdims": call.keepdims}
        if call.op.startswith("arg") and call.dims:
            options["axis"] = call.dims[0]
        if call.init is not None:
            options["initial"] = call.init
        if call.dtype and call.op in ("sum", "prod", "mean"):
            options["dtype"] = call.destination.dtype
        if call.form != "alloc" and call.op != "count":
            options["out"] = call.destination
        return np.asarray(FOLDS[call.op](call.source, **options))


if __name__ == "__main__":
    np.seterr(all="ignore")
    NumPy().serve()
