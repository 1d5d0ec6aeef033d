"""The manual's Python: its examples, and two columns of its table of equivalents."""

import re
import subprocess
import sys
from pathlib import Path

import flipfold as ff
import numpy as np
import pytest
import torch

DOCS = Path(__file__).resolve().parents[3] / "docs"
ROWS = [
    [re.findall(r"`(.*?)`", cell)[:1] for cell in line.split("|")[2:5]]
    for line in (DOCS / "equivalents.md").read_text().splitlines()
    if line.startswith("| `ff::")
]
PAIRS = [
    (ours[0], library, theirs[0])
    for ours, *cells in ROWS
    for library, theirs in zip((np, torch), cells)
    if theirs
]


@pytest.mark.parametrize("name", ["from_python.py", "in_parts.py"])
def test_an_example_prints_what_it_says(name):
    path = DOCS / "examples" / name
    printed = subprocess.check_output([sys.executable, path], text=True)
    assert printed.splitlines() == re.findall(r"# prints: (.*)", path.read_text())


def result_of(call, library):
    values = np.array([[1, -2, 3], [4, 0, 6]], "i8" if "xor" in call else "f4")
    if "nan" in call:
        values[0, 1] = np.nan
    arrays = {"a": values, "mask": np.array([True, False, True]), "offsets": np.array([0, 2, 3])}
    names = {name: library.asarray(array) for name, array in arrays.items()}
    exec(
        call if call.startswith("a[") else f"a = {call}",
        {"ff": ff, "np": np, "torch": torch},
        names,
    )
    result = names["a"]
    return (
        [np.asarray(part) for part in result] if isinstance(result, tuple) else np.asarray(result)
    )


@pytest.mark.parametrize("ours, library, theirs", PAIRS, ids=[pair[2] for pair in PAIRS])
def test_an_equivalent_gives_the_same(ours, library, theirs):
    got, due = np.array(result_of(ours, library)), np.array(result_of(theirs, library))
    assert (got.dtype, got.shape) == (due.dtype, due.shape)
    np.testing.assert_allclose(got.astype("f8"), due.astype("f8"), rtol=1e-6)


def test_the_table_was_read():
    assert len(PAIRS) > 45
