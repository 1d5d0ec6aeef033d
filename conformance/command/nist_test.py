"""NIST's reference data for means and standard deviations, through the command.

usage: nist_test.py FLIPFOLD DEVICE

$FLIPFOLD_VECTORS/nist has cases.json and NAME.npy. The data is not part of this project, so
without that folder the test is skipped.
"""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

SKIPPED = 77
# The values are certified for decimal data, and these are what its rounding to f64 costs.
STD_TOLERANCES = {"NumAcc3": 1e-9, "NumAcc4": 1e-8}


def main(flipfold, device):
    folder = Path(os.environ.get("FLIPFOLD_VECTORS", "")) / "nist"
    if not (folder / "cases.json").is_file():
        print("FLIPFOLD_VECTORS does not name a folder of vectors")
        return SKIPPED

    def reduce(op, name, *options):
        words = [flipfold, "reduce", op, folder / f"{name}.npy", "--device", device, *options]
        return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)

    cases = json.loads((folder / "cases.json").read_text())
    assert cases
    for case in cases:
        name = case["name"]
        mean, variance = reduce("mean_var", name, "--correction=1")
        for got in (mean, reduce("mean", name), reduce("mean", name, "--exact")):
            assert math.isclose(got, case["mean"], rel_tol=1e-15), (name, got)
        for got in (math.sqrt(variance), reduce("std", name, "--correction=1")):
            tolerance = STD_TOLERANCES.get(name, 1e-12)
            assert math.isclose(got, case["std"], rel_tol=tolerance), (name, got)
    print(f"{len(cases)} data sets agree on {device}")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
