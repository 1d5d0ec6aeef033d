"""JAX on the CPU, with each call jitted."""

import os
from contextlib import suppress
from functools import cache, partial
from typing import Any, Callable, NamedTuple, Optional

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
OF_FLOATS = f"types={FLOATS} results=default {REDUCING}"
NAMES = {"reverse": "flip", "count": "count_nonzero"}
CORES = sorted(os.sched_getaffinity(0))


class Recipe(NamedTuple):
    """All that a call is compiled for, besides its arrays' shapes."""

    op: str
    order: tuple[int, ...]  # Dim `order[d]` of the array in memory is the call's dim `d`.
    dims: Optional[tuple[int, ...]]
    keepdims: bool
    dtype: Any
    correction: Optional[float]
    skip_nan: bool


def function_of(recipe: Recipe) -> Any:
    """The function that takes the array, `axis` and the like."""
    if recipe.op == "logsumexp":
        return jax.nn.logsumexp
    if recipe.op == "norm":
        return jnp.linalg.vector_norm
    return getattr(jnp, ("nan" if recipe.skip_nan else "") + NAMES.get(recipe.op, recipe.op))


def reduce(recipe: Recipe, array: Any, where: Any, weights: Any, offsets: Any) -> Any:
    """The call, to be jitted."""
    op, dims = recipe.op, recipe.dims
    array = jnp.transpose(array, recipe.order)
    if offsets is not None:  # It takes each term's segment, and drops those that are out of range.
        dim, count = (dims or (0,))[0], offsets.size - 1
        lengths = jnp.diff(offsets, prepend=0, append=array.shape[dim])
        ids = jnp.repeat(jnp.arange(-1, count + 1), lengths, total_repeat_length=array.shape[dim])
        sums = jax.ops.segment_sum(jnp.moveaxis(array, dim, 0), ids, count, indices_are_sorted=True)
        return jnp.moveaxis(sums, 0, dim)
    options: dict[str, Any] = {"axis": dims[0] if op.startswith("arg") and dims else dims}
    if op != "reverse":
        options["keepdims"] = recipe.keepdims
    if weights is not None:
        weights = jnp.broadcast_to(weights, array.shape)
        if op == "mean":
            return jnp.average(array, weights=weights, **options)
        array = array * weights
    if op in ("sum", "prod", "mean"):
        options["dtype"] = recipe.dtype
    if recipe.correction is not None:
        options["ddof"] = recipe.correction
    if where is not None:
        options["where"] = where
        if op in ("min", "max"):  # With a mask, they insist on a start.
            options["initial"] = jnp.inf if op == "min" else -jnp.inf
    return function_of(recipe)(array, **options)


@cache
def jitted(recipe: Recipe) -> Any:
    """A function of the source and its three other arrays."""
    return jax.jit(partial(reduce, recipe))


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
        f"ops=var,std {OF_FLOATS},correction features=where",
        f"ops=norm {OF_FLOATS}",
        f"ops=logsumexp,sum,prod,mean {OF_FLOATS} features=where",
        f"ops=min,max {OF_FLOATS} features=where differences=infinite-for-nothing",
        f"ops=sum,prod,mean,min,max {OF_FLOATS} features=skip_nan",
        f"ops=var,std {OF_FLOATS},correction features=skip_nan",
        f"ops=sum,mean {OF_FLOATS} features=weights",
        f"ops=sum {OF_FLOATS} features=segments",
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
        recipe = Recipe(
            call.op, order, call.dims, call.keepdims, dtype, call.correction, call.skip_nan
        )
        arrays = (array, *jax.device_put((call.where, call.weights, call.segments)))
        self.bound: Callable[[], Any] = partial(jitted(recipe).lower(*arrays).compile(), *arrays)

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
