"""Each mutant of README.md is right on an easy case, and is caught under its clause.

usage: mutants_test.py FLIPFOLD MUTANT OPENCL_ADAPTER (quick | huge) [FAULT...]
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
FLIPFOLD, MUTANT, OPENCL_ADAPTER = (str(Path(word).resolve()) for word in sys.argv[1:4])
SEEDS = max(1, min(5, int(os.environ.get("FLIPFOLD_EFFORT", "100")) // 100))


def mutants():
    for line in (HERE / "README.md").read_text().splitlines():
        cells = [cell.strip(" `") for cell in line.split("|")[1:-1]]
        if len(cells) == 6 and "." in cells[4]:
            fault, recipe, paths, _, clause, needs = cells
            for path in ["whole", "dims"] if paths == "both" and fault != "barrier" else [paths]:
                yield fault, *recipe.split(), path, clause, needs.split()


def verdicts(command, *options):
    with tempfile.NamedTemporaryFile("r") as results:
        words = ["conform", "--target", "exec:" + shlex.join(command), "--json", results.name]
        done = subprocess.run([FLIPFOLD, *words, *options], capture_output=True, text=True)
        rows = json.loads(Path(results.name).read_text() or '{"conformance": []}')["conformance"]
    return done, {row["clause"]: row["verdict"] for row in rows}


def check(number, fault, op, element, path, clause, needs):
    command = [MUTANT, fault, "reverse" if op == "reverse" else "reduce", path]
    easy = f"{op} {element}[3,4]" + (" dims=1" if path == "dims" else "")
    selection = ["--filter", clause, "--op", op, "--type", element]
    if fault == "barrier":
        twin = [OPENCL_ADAPTER, str(HERE / "barrier.cl")]
        command, easy = [*twin, "-DDROP_BARRIER"], "sum i32[1000] dtype=i32"
        selection = ["--filter", "reduce.integer.wrap", "--quick"]
        assert verdicts(twin, *selection, *needs)[0].returncode == 0, "the kernel's twin passes"
    if element == "bytes":
        easy = easy.replace("bytes", "bytes3") + " operator=affine"
    if fault == "near-exact":
        easy += " exact"
    if clause == "call.batch_invariant":
        easy += " batch_invariant"
    if fault == "clobber":
        selection[1] = "view.start" if op == "sum" else "view.size"
    if fault == "no-progress":
        selection += ["--case-timeout", "0.5"]

    replay = [FLIPFOLD, "replay", easy, "--target", "exec:" + shlex.join(command)]
    if ": pass" not in subprocess.run(replay, capture_output=True, text=True).stdout:
        return f"it is wrong on {easy}"
    for seed in ((number + i) % 5 for i in range(SEEDS)):
        # The first failure is nearly always under that clause, and the rest of the run is slow.
        for stop in (["--fail-fast"], []):
            done, found = verdicts(command, *selection, *needs, "--seed", str(seed), *stop)
            if done.returncode == 1 and found.get(clause) in ("fail", "crash", "timeout"):
                break
        else:
            return f"seed {seed} did not fail {clause}:\n{done.stdout[-1500:]}{done.stderr}"
    return None


def main(level, faults):
    chosen = [one for one in mutants() if ("--thorough" in one[-1]) == (level == "huge")]
    chosen = [one for one in chosen if not faults or one[0] in faults]
    assert chosen
    escaped = skipped = 0
    for number, one in enumerate(chosen):
        if one[0] == "barrier" and not (
            shutil.which("oclgrind") and Path(OPENCL_ADAPTER).is_file()
        ):
            print("barrier: skipped, for want of Oclgrind or OpenCL")
            skipped += 1
            continue
        problem = check(number, *one)
        print(*one[:4], "is caught" if problem is None else f"ESCAPED: {problem}", flush=True)
        escaped += problem is not None
    return 1 if escaped else 77 if skipped else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[4], sys.argv[5:]))
