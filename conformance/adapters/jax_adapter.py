"""JAX on the CPU, with each call jitted."""

import os
from contextlib import suppress
from functools import cache, partial
from typing import Any, Callable, Optional

import jax  # type: ignore[import]
import jax.numpy as jnp  # type: ignore[import]
import numpy as np
from flipfold_adapter import Adapter, Call, Layout

INTEGERS = "i8,i16,i32,i64,u8,u16,u32,u64"
FLOATS = "f16,bf16,f32,f64"
REALS = f"bool,{INTEGERS},{FLOATS}"
ARRAYS = (
    "ranks=0:32 layouts=permuted out_layouts=dense forms=into,alloc checks=dims,empty"
    " threads=1:1024"
)
REDUCING = f"{ARRAYS} differences=positive-zero-sum,unordered-zeros options=keepdims,empty"
NAMES = {"reverse": "flip", "count": "count_nonzero"}
CORES = sorted(os.sched_getaffinity(0))


@cache
def jitted(
    op: str, order: tuple[int, ...], dims: Optional[tuple[int, ...]], keepdims: bool, dtype: Any
) -> Any:
    """The function of an array in memory, whose dim `order[d]` is the call's dim `d`."""
    function = getattr(jnp, NAMES.get(op, op))
    options: dict[str, Any] = {"axis": dims[0] if op.startswith("arg") and dims else dims}
    if op != "reverse":
        options["keepdims"] = keepdims
    if op in ("sum", "prod", "mean"):
        options["dtype"] = dtype
    return jax.jit(lambda array: function(jnp.transpose(array, order), **options))


class Jax(Adapter):
    """Its arrays are dense and row-major, so a permuted source is transposed inside the call."""

    name = "jax"
    version = jax.__version__
    compiles = True
    subnormals = False
    refusals = (ValueError, IndexError, TypeError)
    supports = [
        f"ops=reverse types={REALS},c64,c128 {ARRAYS} options=empty",
        f"ops=sum types={REALS},c64,c128 {REDUCING}",
        f"ops=prod,mean,min,max,any,all,count types={REALS} {REDUCING}",
        f"ops=argmin,argmax types={REALS} dims=omitted,one {REDUCING}",
    ]

    def view(self, buffer: Any, layout: Layout) -> Any:
        array = super().view(buffer, layout)
        return array.view(jnp.bfloat16) if layout.type == "bf16" else array

    def prepare(self, call: Call) -> None:
        for thread in os.listdir("/proc/self/task"):  # It has no other limit on its threads.
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), CORES[: call.threads])
        in_memory = np.argsort([-stride for stride in call.source.strides], kind="stable")
        array = jax.device_put(call.source.transpose(in_memory))
        order = tuple(np.argsort(in_memory).tolist())
        # A 16-bit float is added up in f32 only if no dtype is given.
        dtype = call.destination.dtype
        if dtype == array.dtype and jnp.issubdtype(dtype, jnp.floating):
            dtype = None
        function = jitted(call.op, order, call.dims, call.keepdims, dtype)
        self.bound: Callable[[], Any] = partial(function.lower(array).compile(), array)

    def forget(self) -> None:
        self.bound = lambda: None

    def run(self, call: Call) -> Any:
        return self.bound().block_until_ready()

    def deliver(self, result: Any, destination: Any) -> None:
        super().deliver(np.asarray(result), destination)


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    Jax().serve()
