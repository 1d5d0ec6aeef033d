"""Each folder includes only those that it is built on, so the folders have no cycle.

Unit tests are exempt. docs/architecture.md says what each folder is for.
"""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# What each folder is built on directly. It may also include what those are built on.
LAYERS = {
    "lib/include/flipfold": [],
    "lib/core": ["lib/include/flipfold"],
    "lib/cpu/runtime": ["lib/core"],
    "lib/cpu/simd": ["lib/cpu/runtime"],
    "lib/cpu/operators": ["lib/cpu/simd"],
    "lib/cpu/reverse": ["lib/cpu/simd"],
    "lib/cpu/reduce": ["lib/cpu/simd"],
    "lib/cpu/exact": ["lib/cpu/reduce"],
    "lib/cpu/segments": ["lib/cpu/reduce"],
    "lib/cpu/invariant": ["lib/cpu/segments"],
    "lib/cpu": ["lib/cpu/reverse", "lib/cpu/exact", "lib/cpu/invariant"],
    "lib/device": ["lib/core"],
    "lib/opencl": ["lib/device"],
    "lib/cuda": ["lib/device"],
    "lib/api": ["lib/cpu", "lib/opencl", "lib/cuda"],
    "lib/c": ["lib/api"],
    "lib/python": ["lib/include/flipfold"],
    "lib/testing": ["lib/api"],
    "conformance/adapters": [],
    "conformance/cases": ["lib/api"],
    "conformance/files": ["conformance/cases"],
    "conformance/oracle": ["conformance/cases"],
    "conformance/operators": ["conformance/oracle"],
    "conformance/targets": ["conformance/oracle", "conformance/adapters"],
    "conformance/judge": ["conformance/operators", "conformance/targets"],
    "conformance/generators": ["conformance/judge"],
    "conformance/runner": ["conformance/generators"],
    "conformance/parity": ["conformance/judge", "conformance/files"],
    "conformance/probe": ["conformance/runner"],
    "conformance/report": ["conformance/probe", "conformance/parity"],
    "conformance/command": ["conformance/report"],
    "conformance/mutants": ["conformance/adapters"],
}


def layer_of(path):
    """The innermost listed folder that has the file."""
    return next((str(folder) for folder in path.parents if str(folder) in LAYERS), None)


def below(layer):
    return {layer}.union(*(below(lower) for lower in LAYERS[layer]))


def faults_of(path, text):
    layer = layer_of(path)
    if layer is None:
        return [f"{path} is in no listed folder"]
    roots = [Path(root) for root in ("lib/include", "lib", "conformance", "conformance/adapters")]
    return [
        f"{path} includes {root / name}"
        for name in re.findall(r'^#include ["<](.+)[">]', text, re.MULTILINE)
        for root in roots
        if (ROOT / root / name).is_file() and layer_of(root / name) not in below(layer)
    ]


class Layers(unittest.TestCase):
    def test_each_file_includes_only_the_folders_below_its_own(self):
        sources = [
            path
            for tree in ("lib", "conformance")
            for path in (ROOT / tree).rglob("*")
            if path.suffix in (".cpp", ".hpp", ".h", ".cu") and not path.stem.endswith("_test")
        ]
        self.assertGreater(len(sources), 300)
        faults = [
            fault
            for path in sources
            for fault in faults_of(path.relative_to(ROOT), path.read_text(encoding="utf-8"))
        ]
        self.assertEqual(faults, [])

    def test_an_include_of_a_higher_folder_or_of_another_back_end_is_a_fault(self):
        for path in ("lib/core/a.cpp", "lib/device/a.cpp", "lib/cpu/simd/a.cpp", "lib/new/a.cpp"):
            self.assertEqual(len(faults_of(Path(path), '#include "cpu/cpu_backend.hpp"')), 1)


if __name__ == "__main__":
    unittest.main()
