"""Each cell of the table of operators in library.md, against the command.

usage: operators_test.py FLIPFOLD
"""

import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

FLIPFOLD = Path(sys.argv[1]).resolve()
PAGE = Path(__file__).resolve().parents[1] / "library.md"
INPUTS = ["?", "i2", "u2", "f4", "c8"]
RESULTS = {"bool": "?", "i64": "i8", "u64": "u8", "f64": "f8"}
# Each is tried on a type that allows it, if the operator does.
OPTIONS = {
    "map": ("i2", ["--map", "abs"]),
    "init": ("i2", ["--init", "1"]),
    "dtype": ("i2", ["--dtype", "f32"]),
    "exact": ("f4", ["--exact"]),
    "correction": ("f4", ["--correction", "1"]),
    "weights": ("f4", ["--weights", "weights.npy"]),
    "indices": ("f4", ["--indices", "indices.npy"]),
}


def result_type(op, dtype, options=(), length=3):
    """None if the call is refused."""
    source = io.BytesIO()
    np.save(source, np.ones(length, dtype))
    command = [FLIPFOLD, "reduce", op, "-", "-o", "-", *options]
    done = subprocess.run(command, input=source.getvalue(), capture_output=True)
    assert done.returncode in (0, 2), done
    return np.load(io.BytesIO(done.stdout)).dtype if done.returncode == 0 else None


def main():
    page = PAGE.read_text(encoding="utf-8")
    rows = re.findall(r"^\| `.*", page.split("### Operators")[1].split("###")[0], re.MULTILINE)
    np.save("weights.npy", np.ones(3, "f4"))
    listed = []
    for row in rows:
        ops, *types, options, empty = [cell.strip(" `") for cell in row.split("|")[1:-1]]
        for op in ops.split():
            listed.append(op)
            for dtype, cell in zip(INPUTS, types):
                got = result_type(op, dtype)
                due = {"same": dtype, "-": None, **RESULTS}[cell]
                assert str(got) == str(due and np.dtype(due)), (op, dtype, got)
            taken = [name for name, call in OPTIONS.items() if result_type(op, *call) is not None]
            assert taken == options.split(), (op, taken)
            assert (result_type(op, "i2", length=0) is not None) == (empty == "yes"), op
    usage = subprocess.run([FLIPFOLD, "reduce", "--help"], capture_output=True, text=True).stdout
    assert " ".join(listed) + "\n" in usage, usage


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
