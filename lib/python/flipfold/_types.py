"""The types of the functions' arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import TypeAlias


class SupportsDLPack(Protocol):
    """An array of PyTorch's, JAX's, CuPy's or any other library that has DLPack."""

    def __dlpack_device__(self) -> Any: ...


Array: TypeAlias = "ArrayLike | SupportsDLPack"
Axis: TypeAlias = "int | Sequence[int] | None"


class Options(TypedDict, total=False):
    """The keywords of every function."""

    out: Array | None
    threads: int | None
    items_per_thread: int | None
    block_size: int | None


class FlipOptions(Options, total=False):
    """The keywords of `flip`."""

    range: tuple[int, int] | None


class ReduceOptions(Options, total=False):
    """The keywords of every reduction."""

    where: Array | None
    skip_nan: bool
    segments: Array | None
    batch_invariant: bool


class InitOptions(ReduceOptions, total=False):
    """The keywords of a reduction that can start from a value."""

    init: complex | None


class StatisticOptions(ReduceOptions, total=False):
    """The keywords of a reduction whose result is a float."""

    dtype: Any


class SumOptions(InitOptions, total=False):
    """The keywords of `sum`."""

    map: Literal["identity", "abs", "square", "nonzero"] | None
    exact: bool
    weights: Array | None


class MeanOptions(StatisticOptions, total=False):
    """The keywords of `mean`."""

    map: Literal["identity", "abs", "square", "nonzero"] | None
    exact: bool
    weights: Array | None


class PartialSumOptions(TypedDict, total=False):
    """The keywords of `partial_sum`, and of adding to one."""

    map: Literal["identity", "abs", "square", "nonzero"] | None
    init: complex | None
    where: Array | None
    skip_nan: bool
    threads: int | None
    items_per_thread: int | None
    block_size: int | None


class ExtremeOptions(InitOptions, total=False):
    """The keywords of `min` and `max`."""

    map: Literal["identity", "abs", "square", "nonzero"] | None
    indices: Array | bool | None
