"""Exact sums of data that comes in parts."""

import dask.array as da  # type: ignore[import]
import flipfold as ff
import flipfold.dask
import numpy as np

monday, tuesday = np.array([1e30, 1.0]), np.array([-1e30, 0.5])

stored = ff.partial_sum(monday).to_bytes()
both = ff.PartialSum.from_bytes(stored) + ff.partial_sum(tuesday)
print(both.value(), both.mean())  # prints: 1.5 0.375

lazy = da.from_array(np.concatenate([monday, tuesday]), chunks=2)
print(lazy.sum().compute())  # prints: 0.0
print(flipfold.dask.sum(lazy).compute())  # prints: 1.5
