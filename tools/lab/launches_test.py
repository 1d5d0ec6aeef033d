"""usage: launches_test.py LAUNCHES"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LAUNCHES = sys.argv.pop(1)


class Launches(unittest.TestCase):
    def plan(self, text):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        cases, self.folder = Path(scratch.name) / "cases.txt", Path(scratch.name) / "new" / "out"
        cases.write_bytes(text.encode())
        return subprocess.run([LAUNCHES, cases, self.folder], capture_output=True, text=True)

    def records(self):
        lines = (self.folder / "launches.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def test_writes_each_launch_and_its_kernel(self):
        done = self.plan("# Two.\r\nsum f32[1000000]\r\n\r\nsum f32[100000,512] dims=0\r\n")
        self.assertEqual(done.returncode, 0, done.stderr)
        flat, columns = self.records()
        self.assertEqual((flat["case"], flat["read"]), ("sum f32[1000000]", 4000000))
        (only,) = flat["launches"]
        self.assertEqual((only["in"], only["out"], only["last_ticket"]), (3, 5, only["grid"] - 1))
        first, merge = columns["launches"]
        self.assertEqual((first["out"], merge["in"], merge["out"]), (0, 0, 5))
        self.assertEqual(first["scratch"] % columns["written"], 0)
        for launch in (only, first, merge):
            self.assertIn("void run(", (self.folder / "src" / f"{launch['id']}.cu").read_text())
            self.assertEqual(len(bytes.fromhex(launch["args"])) % 8, 0)

    def test_counts_the_gaps_of_a_reverse(self):
        self.plan("reverse f32[1000000] strides=2")
        self.assertAlmostEqual(self.records()[0]["gaps"], 1.5, places=3)

    def test_goes_on_past_a_case_that_cannot_be_planned(self):
        done = self.plan("sum f32[8] dims=3\nreverse u8[8]")
        self.assertEqual(done.returncode, 1)
        refused, planned = self.records()
        self.assertIn("dims", refused["error"])
        self.assertEqual(len(planned["launches"]), 1)

    def test_names_the_line_that_is_no_case(self):
        done = self.plan("sum f32[8]\nsum f33[8]")
        self.assertEqual(done.returncode, 2)
        self.assertIn("cases.txt:2", done.stderr)


if __name__ == "__main__":
    unittest.main()
