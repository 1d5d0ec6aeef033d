"""OpenCV."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Callable

import cv2  # type: ignore[import]
import numpy as np
from flipfold_adapter import Adapter, Call

Bound = Callable[[], Any]

COMMON = "out_layouts=dense forms=into checks=none threads=1:1024"
REDUCING = (
    f"{COMMON} layouts=dense options=keepdims results=default"
    " differences=positive-zero-sum,unordered-zeros,unordered-nan"
)
FOLDS = {
    "sum": cv2.REDUCE_SUM,
    "mean": cv2.REDUCE_AVG,
    "min": cv2.REDUCE_MIN,
    "max": cv2.REDUCE_MAX,
}
FLIPS: dict[tuple[int, ...], int] = {(0,): 0, (1,): 1, (0, 1): -1}
TURNS: dict[tuple[int, ...], int] = {
    (0,): cv2.ROTATE_90_COUNTERCLOCKWISE,
    (1,): cv2.ROTATE_90_CLOCKWISE,
}


def bind_image_reverse(source: Any, destination: Any, dims: tuple[int, ...]) -> Bound | None:
    """One call for an image of 1, 3 or 4 channels, if OpenCV has one."""
    if source.ndim != 2 and source.shape[2:] not in ((3,), (4,)):
        return None
    turned = source.swapaxes(0, 1)
    if source[0].flags.c_contiguous and source.strides[0] >= source[0].nbytes:
        if dims in FLIPS:
            return partial(cv2.flip, source, FLIPS[dims], destination)
        if dims == (2,) and source.shape[2] == 3 and source.dtype in ("u1", "u2", "f4"):
            return partial(cv2.cvtColor, source, cv2.COLOR_BGR2RGB, destination)
    elif turned.flags.c_contiguous and dims in TURNS:
        return partial(cv2.rotate, turned, TURNS[dims], destination)
    return None


def bind_tensor_reverse(source: Any, destination: Any, dims: tuple[int, ...]) -> Bound:
    """transposeND if the source is permuted, and then flipND for each dim."""
    in_memory = np.argsort([-stride for stride in source.strides], kind="stable")
    first = source.transpose(in_memory)
    order = np.argsort(in_memory).tolist()
    steps = [partial(cv2.flipND, axis=dim) for dim in dims]
    if order != sorted(order) or not steps:
        steps.insert(0, partial(cv2.transposeND, order=order))
    arrays = [first, *(np.empty_like(destination) for _ in steps[1:]), destination]
    mats = [cv2.Mat(array, wrap_channels=False) for array in arrays]

    def run() -> None:
        for step, before, after in zip(steps, mats, mats[1:]):
            step(before, dst=after)

    return run


def bind_whole_reduction(op: str, rows: Any) -> Bound:
    """The functions that give a Python number."""
    if op == "sum":
        return lambda: cv2.sumElems(rows)[0]
    if op == "mean":
        return lambda: cv2.mean(rows)[0]
    if op in ("min", "max"):
        return lambda: cv2.minMaxLoc(rows)[op == "max"]
    return lambda: cv2.minMaxLoc(rows)[2 + (op == "argmax")][0]


def bind_reduction(op: str, source: Any, destination: Any, dims: tuple[int, ...]) -> Bound:
    """The dims are all of them, the last ones, or the first of two."""
    if len(dims) == source.ndim:
        whole = bind_whole_reduction(op, source.reshape(1, -1))
        return lambda: destination.fill(whole())
    axis = int(dims[0] != 0)
    terms = math.prod(source.shape[dim] for dim in dims)
    matrix = source.reshape((-1, terms) if axis else (terms, -1))
    out = destination.reshape((-1, 1) if axis else (1, -1))
    if op.startswith("arg"):  # Its positions have 32 bits.
        search = cv2.reduceArgMax if op == "argmax" else cv2.reduceArgMin
        return lambda: np.copyto(out, search(matrix, axis))
    if op in ("min", "max") or source.dtype.kind == "f":
        return partial(cv2.reduce, matrix, axis, FOLDS[op], out)
    totals = out if op == "mean" else np.empty(out.shape)  # Its widest total is a double.

    def run() -> None:
        cv2.reduce(matrix, axis, FOLDS[op], totals, cv2.CV_64F)
        np.copyto(out, totals, casting="unsafe")

    return run


class OpenCV(Adapter):
    """It reduces only along the rows or the columns of a matrix."""

    name = "opencv"
    version = cv2.__version__
    supports = [
        "ops=reverse types=i8,u8,i16,u16,i32,f32,f64 ranks=2:4 layouts=permuted options=none"
        f" {COMMON}",
        *(
            f"ops=sum,mean,min,max,argmin,argmax types=u8,i16,u16,f32,f64 {shapes} {REDUCING}"
            for shapes in ("ranks=1:2 dims=omitted,one,every", "ranks=3:32 dims=omitted,last")
        ),
    ]
    threads = cv2.getNumThreads()

    def prepare(self, call: Call) -> None:
        cv2.setNumThreads(min(call.threads or self.threads, self.threads))
        rank = call.source.ndim
        named = range(rank) if call.dims is None else call.dims
        dims = tuple(sorted(dim % rank for dim in named))
        # OpenCV refuses an unusual stride, even on a dim of extent 1.
        arguments = (call.source, call.destination.ravel().reshape(call.destination.shape), dims)
        if call.op == "reverse":
            self.bound = bind_image_reverse(*arguments) or bind_tensor_reverse(*arguments)
        else:
            self.bound = bind_reduction(call.op, *arguments)

    def forget(self) -> None:
        self.bound = lambda: None

    def run(self, call: Call) -> None:
        self.bound()


if __name__ == "__main__":
    np.seterr(all="ignore")
    OpenCV().serve()
