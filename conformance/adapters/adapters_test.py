"""A run of conform on a real library, and that library's rows of docs/findings.md.

It is skipped, and says why, if that page has findings only for other versions of the library.

usage: adapters_test.py FLIPFOLD TARGET [--quick]
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

FLIPFOLD, TARGET, *LEVEL = sys.argv[1:]
FINDINGS = Path(__file__).resolve().parents[2] / "docs" / "findings.md"


def flipfold(*words):
    done = subprocess.run([FLIPFOLD, *words, "--target", TARGET], capture_output=True, text=True)
    if "is unavailable" in done.stderr:
        print(done.stderr)
        sys.exit(77)
    return done


def findings_of_target():
    """The versions, the clause and the case of each."""
    for line in FINDINGS.read_text().splitlines():
        cells = [cell.strip(" `") for cell in line.split("|")[1:-1]]
        if cells and cells[0] == TARGET:
            yield cells[1].split(", "), cells[2], cells[3]


def main():
    with tempfile.NamedTemporaryFile() as file:
        print(flipfold("conform", *LEVEL, "--json", file.name).stdout)
        results = json.loads(Path(file.name).read_text())
    rows = {row["clause"]: row for row in results["conformance"]}
    assert sum(row["passed"] for row in rows.values()) > 1000
    assert not any("error: " in row.get("detail", "") for row in rows.values() if TARGET != "julia")
    if TARGET in ("numpy", "boost-compute"):
        assert rows["float.sum.bound"]["verdict"] == "fail", "their float sums stop growing"

    version = results["devices"][TARGET]["driver"].split()[-1]
    findings = list(findings_of_target())
    current = [(clause, case) for versions, clause, case in findings if version in versions]
    for clause, case in current:
        is_large = math.prod(json.loads(case[case.index("["):case.index("]") + 1])) > 2**14
        if not (is_large and LEVEL):  # A smoke test has no large arrays.
            assert rows[clause]["verdict"] in ("fail", "crash"), (clause, case)
        assert flipfold("replay", case).returncode == 1, (clause, case)
    if findings and not current:
        print(f"docs/findings.md has no findings for {TARGET} {version}. Of the others:")
        for _, _, case in findings:
            print("still there:" if flipfold("replay", case).returncode == 1 else "gone:", case)
        sys.exit(77)


if __name__ == "__main__":
    main()
