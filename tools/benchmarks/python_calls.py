"""Times the Python package against NumPy: small calls, and large ones that allocate their result.

Run it with a Python that has the package. Each time is the least of several rounds, taken in turn.
"""

import timeit
from typing import Any

import flipfold as ff
import numpy as np

SMALL = [
    *[(f"ff.{op}(x)", f"np.{op}(x)") for op in "sum prod mean max argmax any all var".split()],
    ("ff.count_nonzero(x)", "np.count_nonzero(x)"),
    ("ff.norm(x)", "np.linalg.norm(x)"),
    ("ff.flip(x)", "np.flip(x).copy()"),
    ("ff.sum(m, 0)", "np.sum(m, 0)"),
    ("ff.sum(m, 1)", "np.sum(m, 1)"),
    ("ff.argmax(m, 1)", "np.argmax(m, 1)"),
    ("ff.flip(m, 1)", "np.flip(m, 1).copy()"),
    ("ff.sum(x, where=mask)", "np.sum(x, where=mask)"),
]
LARGE = [
    ("ff.flip(m, 1)", "np.flip(m, 1).copy()"),
    ("ff.flip(m, 1, out=out)", "np.copyto(out, np.flip(m, 1))"),
    ("ff.sum(m, 0)", "np.sum(m, 0)"),
]


def compare(pairs: list[tuple[str, str]], shape: tuple[int, int], calls: int, unit: float) -> None:
    m = np.random.default_rng(0).random(shape, np.float32) + np.float32(0.5)
    names: dict[str, Any] = {"ff": ff, "np": np, "m": m, "x": m.ravel(), "mask": m.ravel() > 1}
    names["out"] = ff.flip(m)
    for pair in pairs:
        rounds = [
            [timeit.timeit(call, number=calls, globals=names) for call in pair] for _ in range(9)
        ]
        ours, theirs = (min(times) / calls / unit for times in zip(*rounds))
        print(f"| `{pair[0]}` | {ours:.2f} | `{pair[1]}` | {theirs:.2f} | {ours / theirs:.2f} |")


print("1,000 elements, in microseconds")
compare(SMALL, (25, 40), 2000, 1e-6)
print("256 MiB, in milliseconds")
compare(LARGE, (8192, 8192), 1, 1e-3)
