"""ONNX's reduction test vectors, through the command.

usage: onnx_test.py FLIPFOLD DEVICE

In $FLIPFOLD_VECTORS, each of FOLDERS has cases.json, NAME.in.npy and NAME.out.npy. The vectors
are not part of this project, so without those folders the test is skipped.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
FOLDERS = ("onnx", "onnx-statistics")


def options(case):
    words = ["--keepdims"] if case["keepdims"] else []
    if case["dims"] is not None:
        words.append("--dims=" + (",".join(map(str, case["dims"])) or "none"))
    return words + [f"--{key}={case[key]}" for key in ("map", "init") if key in case]


def main(flipfold, device):
    folders = [Path(os.environ.get("FLIPFOLD_VECTORS", "")) / name for name in FOLDERS]
    if not all((folder / "cases.json").is_file() for folder in folders):
        print("FLIPFOLD_VECTORS does not name a folder of vectors")
        return SKIPPED
    import numpy as np

    cases = [(f, case) for f in folders for case in json.loads((f / "cases.json").read_text())]
    assert cases
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "out.npy"
        for folder, case in cases:
            name = case["name"]
            words = ["reduce", case["op"], folder / f"{name}.in.npy", "-o", output, *options(case)]
            subprocess.run([flipfold, *words, "--device", device], check=True)
            got, expected = np.load(output), np.load(folder / f"{name}.out.npy")
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape), name
            if got.dtype.kind == "f":
                np.testing.assert_allclose(got, expected, rtol=1e-5, err_msg=name)
            else:
                np.testing.assert_array_equal(got, expected, err_msg=name)
    print(f"{len(cases)} vectors agree on {device}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
