"""`flipfold probe` as its users run it. mutants/probed_test.py checks its fields on drawn kernels.

usage: probe_test.py FLIPFOLD [unittest options]
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FLIPFOLD = Path(sys.argv[1]).resolve()
MOCK = Path(__file__).resolve().parent / "mock_adapter_test.py"
FIELDS = (
    "repeatable",
    "batch_invariant",
    "first_batch",
    "layout_invariant",
    "accumulator_bits",
    "longest_chain",
)
ROWS = "sum f32[20,50] dims=1"


def mock(behaviour):
    return "exec:" + shlex.join([sys.executable, str(MOCK), behaviour])


def fields(row):
    return [row[key] for key in FIELDS]


class Probe(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def flipfold(self, status, *words):
        done = subprocess.run([FLIPFOLD, *words], capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def probe(self, target, case, *words, status=0):
        words = ("probe", "--target", target, "--case", case, "--json", "p.json", *words)
        self.printed = self.flipfold(status, *words)
        (row,) = json.loads((self.folder / "p.json").read_text())["probes"]
        self.assertEqual(row["case"], case)
        return row

    def test_a_change_at_one_batch_is_found_and_replays_from_the_terminal_and_the_report(self):
        row = self.probe("mine=" + mock("turns"), " SUM float32[20, 50] dims=-1")
        self.assertEqual((row["target"], fields(row)), ("mine", [True, False, 11, True, 24, 49]))
        lines = re.findall(r"(?m)^ +flipfold (replay .*)  # (.*)$", self.printed)
        self.assertEqual(len({value for _, value in lines}), 2)
        self.flipfold(0, "report", "p.json", "-o", "r.md")
        page = (self.folder / "r.md").read_text()
        self.assertRegex(page, r"yes.*no, from 11.*yes.*\| 24 +\| 49 +\|")
        for words, value in lines:
            self.assertIn(" is " + value, self.flipfold(0, *shlex.split(words)))
            self.assertIn(words, page)

    def test_what_a_crash_hides_is_not_known(self):
        row = self.probe(mock("crashes"), ROWS)
        self.assertEqual(fields(row), [True, None, None, True, 24, 49])
        self.assertRegex(self.printed, r"batch_invariant is not known: .*\[11,50\].*SIGABRT")

    def test_a_search_that_is_cut_short_claims_no_least_batch(self):
        words = ("sum f32[64,50] dims=1", "--batch-only", "--time-limit=6")
        row = self.probe(mock("dawdles"), *words)
        self.assertIsNone(row["first_batch"])
        self.assertIn(row["batch_invariant"], (False, None))
        self.assertIn("the time was up", self.printed)

    def test_a_case_that_is_not_declared_tells_nothing(self):
        row = self.probe(mock("plain"), "mean f32[20,50] dims=1", status=2)
        self.assertEqual(fields(row), [None] * len(FIELDS))
        self.assertIn("does not declare", self.printed)

    def test_our_own_options_are_seen_to_work(self):
        self.assertFalse(self.probe("cpu", "sum f32[8,4096] dims=1")["layout_invariant"])
        for type_ in "f16", "bf16", "f32":
            row = self.probe("cpu", f"sum {type_}[8,4096] dims=1 batch_invariant")
            self.assertEqual(fields(row)[:5], [True, True, None, True, 24])
        row = self.probe("cpu", "sum f32[8,4096] dims=1 exact")
        self.assertEqual(fields(row), [True, True, None, True, None, None])

    def test_a_result_too_narrow_to_show_a_change_is_no_evidence(self):
        row = self.probe("cpu", "var bf16[8,4096] dims=1 batch_invariant", status=2)
        self.assertEqual(fields(row), [None] * len(FIELDS))

    def test_bad_cases_are_refused(self):
        for case, cause in (
            ("reverse f32[4,4]", "only the built-in reductions"),
            ("sum f32[4,4] dims=2", "its dims is invalid"),
            ("sum f32[0,4] dims=1", "no elements"),
            ("sum f32[4,4] dims=1 where=1,0", "no where"),
            ("sum f32[4,4] dims=1 strides=0,1", "one place"),
            ("sum f32[9999999,9999999] dims=1", "a quarter of"),
        ):
            self.assertRegex(
                self.flipfold(2, "probe", "--case", case), f"^flipfold: .*{cause}.*\n$"
            )


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
