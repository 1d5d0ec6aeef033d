#!/usr/bin/env python3
"""Fail if a test run skipped anything that CI can run, or left out a back end. Print the totals.

usage: no_skips.py BUILD_FOLDER...
"""

import json
import os
import sys
from pathlib import Path


def may_skip(name: str) -> bool:
    """CI may lack the outside test vectors, and what these tests need."""
    optional = ("a cuda gpu", "driver stub", "torch", "julia", "a full disk")
    no_vectors = ("onnx" in name or "nist" in name) and "FLIPFOLD_VECTORS" not in os.environ
    return no_vectors or any(part in name for part in optional)


def main(folders: list[str]) -> int:
    """Return the exit status."""
    passed = skipped = 0
    problems = []
    for folder in folders:
        log = Path(folder) / "meson-logs" / "testlog.json"
        tests = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
        for back_end in ("opencl", "emulated cuda", "nvrtc"):
            if not any(back_end in test["name"] for test in tests):
                problems.append(f"{folder}: no test of {back_end} ran")
        if folder == folders[0] and not (Path(folder) / "conformance/adapters/cub").exists():
            problems.append(f"{folder}: CUB's adapter was not compiled")
        for test in tests:
            if test["result"] == "OK":
                passed += 1
            elif test["result"] == "SKIP" and may_skip(test["name"]):
                skipped += 1
            else:
                problems.append(f"{folder}: {test['name']}: {test['result']}")
    print(*problems, f"{passed} passed, {len(problems)} failed, {skipped} skipped", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
