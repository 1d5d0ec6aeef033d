"""The reductions. The package's own docstring describes the keywords that they share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from flipfold._calls import reduce

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from flipfold._types import (
        Array,
        Axis,
        ExtremeOptions,
        InitOptions,
        MeanOptions,
        ReduceOptions,
        StatisticOptions,
        SumOptions,
    )


def sum(
    x: Array,
    /,
    axis: Axis = None,
    *,
    dtype: Any = None,
    keepdims: bool = False,
    **options: Unpack[SumOptions],
) -> Any:
    """Return the sum. Integers become 64 bits wide, and wrap.

    With `exact=True` it is the true sum rounded once, and so has the same bits on every device.
    With `weights` it is a dot product. `map="square"` or `"abs"` is applied to each term first.
    """
    given: Any = options if dtype is None else dict(options, dtype=dtype)
    return reduce("sum", x, axis, keepdims, given)


def prod(
    x: Array,
    /,
    axis: Axis = None,
    *,
    dtype: Any = None,
    keepdims: bool = False,
    **options: Unpack[InitOptions],
) -> Any:
    """Return the product. Integers become 64 bits wide, and wrap."""
    given: Any = options if dtype is None else dict(options, dtype=dtype)
    return reduce("prod", x, axis, keepdims, given)


def mean(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[MeanOptions]
) -> Any:
    """Return the mean, or with `weights` the weighted one. Integers give float64."""
    return reduce("mean", x, axis, keepdims, options)


def min(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[ExtremeOptions]
) -> Any:
    """Return the least element. NaN wins, and -0 is below +0.

    With `indices=True`, return it and its first position, from one pass.
    """
    return reduce("min", x, axis, keepdims, options)


def max(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[ExtremeOptions]
) -> Any:
    """Return the greatest element. NaN wins, and +0 is above -0.

    With `indices=True`, return it and its first position, from one pass.
    """
    return reduce("max", x, axis, keepdims, options)


def minmax(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[ReduceOptions]
) -> Any:
    """Return the least and the greatest element, along a new last axis of extent 2."""
    return reduce("minmax", x, axis, keepdims, options)


def argmin(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[ReduceOptions]
) -> Any:
    """Return the first position of what `min` gives, or -1 if nothing is selected."""
    return reduce("argmin", x, axis, keepdims, options)


def argmax(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[ReduceOptions]
) -> Any:
    """Return the first position of what `max` gives, or -1 if nothing is selected."""
    return reduce("argmax", x, axis, keepdims, options)


def any(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[InitOptions]
) -> Any:
    """Return whether any element is not zero."""
    return reduce("any", x, axis, keepdims, options)


def all(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[InitOptions]
) -> Any:
    """Return whether no element is zero."""
    return reduce("all", x, axis, keepdims, options)


def count_nonzero(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[ReduceOptions]
) -> Any:
    """Return how many elements are not zero."""
    return reduce("count", x, axis, keepdims, options)


def bit_and(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[InitOptions]
) -> Any:
    """Return the bitwise and of integers or booleans."""
    return reduce("bit_and", x, axis, keepdims, options)


def bit_or(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[InitOptions]
) -> Any:
    """Return the bitwise or of integers or booleans."""
    return reduce("bit_or", x, axis, keepdims, options)


def bit_xor(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[InitOptions]
) -> Any:
    """Return the bitwise exclusive or of integers or booleans."""
    return reduce("bit_xor", x, axis, keepdims, options)


def logsumexp(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[StatisticOptions]
) -> Any:
    """Return log(sum(exp(x))), with no overflow on the way."""
    return reduce("logsumexp", x, axis, keepdims, options)


def var(
    x: Array,
    /,
    axis: Axis = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    **options: Unpack[StatisticOptions],
) -> Any:
    """Return the variance, from one pass.

    It divides by the number of terms less `correction`, and is NaN unless that is positive.
    """
    return reduce("var", x, axis, keepdims, {**options, "correction": correction})


def std(
    x: Array,
    /,
    axis: Axis = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    **options: Unpack[StatisticOptions],
) -> Any:
    """Return the square root of `var`."""
    return reduce("std", x, axis, keepdims, {**options, "correction": correction})


def mean_var(
    x: Array,
    /,
    axis: Axis = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    **options: Unpack[StatisticOptions],
) -> Any:
    """Return the mean and then the variance, along a new last axis of extent 2."""
    return reduce("mean_var", x, axis, keepdims, {**options, "correction": correction})


def norm(
    x: Array, /, axis: Axis = None, *, keepdims: bool = False, **options: Unpack[StatisticOptions]
) -> Any:
    """Return the Euclidean norm, which overflows or underflows only if the result does."""
    return reduce("norm", x, axis, keepdims, options)


#: The spec's name for it.
count = count_nonzero
