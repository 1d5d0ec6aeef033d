"""`flipfold probe` finds the known truth of kernels that are drawn from seeds.

usage: probed_test.py FLIPFOLD PROBED [FIRST_SEED COUNT]
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

FLIPFOLD, PROBED = (str(Path(word).resolve()) for word in sys.argv[1:3])
FIRST = 10  # The 20 seeds from here have every answer and every width.
COUNT = max(20, 40 * int(os.environ.get("FLIPFOLD_EFFORT", "100")) // 100)
ANSWERS = ("repeatable", "batch_invariant", "layout_invariant")


def shown(replay, target):
    words = ["replay", replay["case"], "--target", target, "--show", str(replay["output"])]
    printed = subprocess.run([FLIPFOLD, *words], capture_output=True, text=True).stdout
    return printed.partition(f"output {replay['output']} is ")[2].strip()


def faults_of(seed):
    truth = json.loads(subprocess.check_output([PROBED, str(seed), "truth"]))
    target = "exec:" + shlex.join([PROBED, str(seed)])
    words = ["probe", "--target", target, "--case", truth["case"], "--json", "-"]
    done = subprocess.run(
        [FLIPFOLD, *words, "--time-limit", "300"], capture_output=True, check=True
    )
    (found,) = json.loads(done.stdout)["probes"]
    # No term that an f16 total holds can hide another in an f64 one, so that chain may be unknown.
    if truth.pop("has_too_little_range") and found["longest_chain"] is None:
        truth["longest_chain"] = None
    faults = [
        f"{key} is {found[key]}, not {due}" for key, due in truth.items() if found[key] != due
    ]
    if set(found["replays"]) != {key for key in ANSWERS if found[key] is False}:
        faults.append(f"it has replay lines for {list(found['replays'])}")
    for key, pair in found["replays"].items():
        values = [one["value"] for one in pair]
        if values[0] == values[1]:
            faults.append(f"the lines for {key} show no change")
        if key != "repeatable" and [shown(one, target) for one in pair] != values:
            faults.append(f"the lines for {key} do not replay")
    return truth, faults + found["notes"] * bool(faults)


def main(first, count):
    wrong = 0
    seen = {key: set() for key in (*ANSWERS, "accumulator_bits")}
    for seed in range(first, first + count):
        truth, faults = faults_of(seed)
        print(seed, *truth.values(), *faults, sep="; ", flush=True)
        wrong += bool(faults)
        for key, values in seen.items():
            values.add(truth[key])
    print(f"{count - wrong} of {count} are right in every field")
    assert all(seen[key] >= {True, False} for key in ANSWERS), seen
    assert seen["accumulator_bits"] == {8, 11, 24, 53}, seen
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[3:] or (FIRST, COUNT))))
