"""Flips and quarter turns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from flipfold import _core
from flipfold._calls import is_plain, move

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from flipfold._types import Array, Axis, FlipOptions, Options


def flip(x: Array, /, axis: Axis = None, **options: Unpack[FlipOptions]) -> Any:
    """Return a new, row-major array with the order reversed along each of `axis`.

    With `out=x` it works in place, with no temporary. `range=(start, stop)` reverses only that part
    of one axis. The elements may be of any type but Python's objects.
    """
    if type(x) is np.ndarray and (not options or is_plain(options)):
        return _core.flip(x, axis, options, None)
    return move(_core.flip, x, options, axis)


def rot90(
    x: Array, /, k: int = 1, axes: tuple[int, int] = (0, 1), **options: Unpack[Options]
) -> Any:
    """Return a new, row-major array, after `k` quarter turns from one of `axes` to the other."""
    if type(x) is np.ndarray and (not options or is_plain(options)):
        return _core.rot90(x, k, axes, options, None)
    return move(_core.rot90, x, options, k, axes)
