"""Made-up results, for the tests of the report."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FLIPFOLD = str(Path(sys.argv[1]).resolve())
HOSTILE = "<script>alert(1)</script><img src=//x.invalid/a> \"'&amp; | `a` [b](c) *d*\n# e @f \x01"
SUM, FLIP, RARE = "sum f32[8192,4096] dims=0", "reverse f32[33554432]", "mean u8[16384,16384]"


def timed(case, target, ms, **more):
    role = {"cpu": "flipfold", "ceiling": "ceiling"}.get(target, "peer")
    row = {"case": case, "device": "cpu", "target": target, "role": role, "correct": ms > 0}
    row.update(seconds=ms / 1000, min_seconds=ms / 1000, spread=0.02, samples=9, bytes=2**28)
    return {**row, "library": "flipfold" if target == "cpu" else target, "version": "1.2", **more}


def judged(target, clause, verdict, **more):
    row = {"target": target, "clause": clause, "verdict": verdict}
    if verdict not in ("pass", "unsupported"):
        row.update(case="sum f32[3] data=1,2,3", detail="at []: got 5, expected 6")
    return {**row, **more}


def results(conformance=(), parity=(), cpu="Abacus 9", **more):
    machine = {"cpu": cpu, "cores": 2, "memory_gib": 8, "system": "Plan 10"}
    file = {"format": 1, "flipfold": "0.1.0", "commit": "c0ffee", "machine": machine, "seed": 77}
    return {**file, "conformance": list(conformance), "parity": list(parity), **more}


def speeds():
    """flipfold is twice as fast on one case, ties on one, and is alone on one."""
    return [
        *(timed(SUM, *one) for one in [("cpu", 10), ("ceiling", 8), ("numpy", 20), ("eigen", 40)]),
        timed(SUM, "std", 0, detail="at [0]: got 1, expected 2"),
        *(timed(FLIP, *one) for one in [("cpu", 16), ("ceiling", 16), ("numpy", 16.2)]),
        *(timed(RARE, *one) for one in [("cpu", 40), ("ceiling", 10)]),
    ]


def everything(name):
    """Results that fill every section, with `name` wherever a device or an adapter can put text."""
    rows = speeds() + [timed(SUM, name, 30, version=name), timed(FLIP, name, 0, detail=name)]
    for size in (10**3, 10**5, 10**7):
        for target, rate in (("cpu", 40), ("ceiling", 50), (name, 5)):
            rows.append(timed(f"sum f32[{size}]", target, 4e-6 * size / rate, bytes=4 * size))
    sweep = [timed(SUM, name, 40 / k, items_per_thread=k, block_size=64) for k in (1, 2, 4)]
    clauses = [judged("cpu", "reverse.dims", "pass"), judged("numpy", "reverse.dims", "differs")]
    clauses += [judged(name, "float.sum.bound", "crash", detail=name, log=name)]
    clauses += [judged(name, "reverse.bits", "unsupported")]
    device = {"id": "cpu", "name": name, "driver": name, "library": "flipfold", "notes": [name]}
    devices = {"cpu": device, name: {"id": name, "name": name, "library": name, "version": name}}
    pair = [{"case": name, "output": 0, "value": name}] * 2
    probe = {"target": name, "case": name, "repeatable": False, "notes": [name]}
    more = {"sweep": sweep, "probes": [{**probe, "replays": {name: pair}}], "devices": devices}
    return results(clauses, rows, name, absent={name + "2": name}, **more)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, file):
        (self.folder / name).write_text(json.dumps(file))
        return name

    def run_report(self, status, *words):
        command = [FLIPFOLD, "report", *words]
        done = subprocess.run(command, capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def report(self, files, *words, status=0, to="r.md"):
        names = [self.write(f"{i}.json", file) for i, file in enumerate(files)]
        self.run_report(status, *names, "-o", to, *words)
        return (self.folder / to).read_text()
