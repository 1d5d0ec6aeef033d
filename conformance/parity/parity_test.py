"""parity, on adapters that misbehave and on the bundled ones.

usage: parity_test.py FLIPFOLD [unittest options]
"""

import re
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "runner"))
from suite_test import Suite, mock  # noqa: E402

LONG = "elements=1:8000000"


class Timing(Suite):
    def parity(self, targets, case, *words, status=0):
        """Returns what it printed, and its rows by target."""
        named = [word for target in targets for word in ("--target", target)]
        printed = self.flipfold(
            status, "parity", *named, "--case", case, "--json", "r.json", *words
        )
        return printed, {row["target"]: row for row in self.results()["parity"]}

    def test_a_wrong_peer_is_marked_and_one_on_a_device_of_its_own_stands_alone(self):
        targets = ["cpu", "bad=" + mock("wrong-i32"), "good=" + mock("right"), mock("elsewhere")]
        printed, rows = self.parity(targets, "sum i32[999]", "--only")
        self.assertRegex(printed, r"good +\S+ \S+ +\S+.*\(bad is WRONG: at \[\]: got")
        self.assertEqual(
            [(r["device"], r["role"], r["correct"], r["seconds"] > 0) for r in rows.values()],
            [
                ("cpu", "flipfold", True, True),
                ("cpu", "ceiling", True, True),
                ("cpu", "peer", False, False),
                ("cpu", "peer", True, True),
                ("abacus:0", "peer", True, True),
            ],
        )
        good = rows["good"]
        self.assertLessEqual(good["min_seconds"], good["seconds"])
        self.assertGreaterEqual(good["samples"], 3)
        self.assertGreater(good["first_call_seconds"], 0)
        self.assertEqual((good["library"], good["version"]), ("mock", "7"))

    def test_a_sum_that_skips_some_input_is_wrong_though_the_specs_bound_would_pass_it(self):
        targets = ["short=" + mock("short", LONG), "serial=" + mock("serial", LONG)]
        _, rows = self.parity(targets, "sum f32[8000000]", "--only")
        self.assertEqual([row["correct"] for row in rows.values()], [False, True])

    def test_a_peer_that_crashes_costs_only_its_own_row(self):
        for behaviour in ("crash", "crash-later", "truncate"):
            targets = ["bad=" + mock(behaviour), "good=" + mock("right")]
            _, rows = self.parity(targets, "sum f32[67]", "--only")
            self.assertFalse(rows["bad"]["correct"], behaviour)
            self.assertEqual(rows["bad"]["verdict"], "fail" if behaviour == "truncate" else "crash")
            self.assertTrue(rows["good"]["correct"])

    def test_every_other_worker_is_stopped_while_one_runs(self):
        _, rows = self.parity(["a=" + mock("alone"), "b=" + mock("alone")], "sum i32[9]", "--only")
        self.assertEqual([row["correct"] for row in rows.values()], [True, True], rows)

    def test_a_peer_that_allocates_its_result_gets_the_same_pages_again(self):
        _, rows = self.parity(["a=" + mock("allocating")], "sum i32[9]", "--only")
        self.assertTrue(rows["a"]["correct"], rows)

    def test_the_first_call_is_apart_from_the_median(self):
        _, rows = self.parity(["a=" + mock("slow-once")], "sum i32[9]", "--only")
        self.assertGreaterEqual(rows["a"]["first_call_seconds"], 0.5)
        self.assertGreater(rows["a"]["samples"], 3, "so a slow call was not among them")

    def test_where_no_peer_has_the_call_it_says_so(self):
        printed, rows = self.parity(["cpu", "a=" + mock("right")], "max u8[99]", "--only")
        self.assertIn("no peer", printed)
        self.assertEqual(list(rows), ["cpu", "ceiling"])
        self.assertEqual([row["target"] for row in self.results()["unsupported"]], ["a"])

    def test_a_peer_competes_without_a_knob_that_it_lacks_but_not_with_more_threads(self):
        targets = ["cpu", "a=" + mock("right")]
        self.assertIn("a", self.parity(targets, "sum i32[99] block_size=3", "--only")[1])
        self.assertNotIn("a", self.parity(targets, "sum i32[99] threads=1", "--only")[1])

    def test_a_sweep_takes_an_adapters_own_values_and_checks_each(self):
        target = "a=" + mock("wrong-at-4", "items_per_thread=1:4 block_size=64,256")
        printed, _ = self.parity([target], "sum i32[99]", "--only", "--sweep")
        points = self.results()["sweep"]
        self.assertEqual(
            [(p["items_per_thread"], p["block_size"], p["correct"]) for p in points],
            [(items, block, items != 4) for block in (64, 256) for items in (1, 2, 4)],
        )
        self.assertEqual([p["correct"] for p in points if p["best"]], [True])
        self.assertIn("WRONG", printed)

    def test_an_adapter_brings_flipfold_the_ceiling_and_every_peer_that_is_there(self):
        listed = re.findall(r"(?m)^(\S+) +.*, on cpu$", self.flipfold(0, "targets"))
        self.assertIn("numpy", listed)
        for case in ("reverse f32[50,60] dims=1", "argmax f32[3000]", "sum f32[50,60] dims=1"):
            _, rows = self.parity(["a=" + mock("right")], case)
            self.assertEqual(set(rows) - {"a"}, {"cpu", "ceiling", *listed})
            self.assertTrue(all(row["correct"] for row in rows.values()), rows)
        self.assertEqual(list(self.parity(["numpy"], case)[1]), ["cpu", "ceiling", "numpy"])

    def test_each_form_and_each_kind_of_operator_can_be_timed(self):
        for case in (
            "reverse f32[70,9] dims=1 alloc",
            "sum f32[70,9] dims=0 alloc",
            "reverse f32[700] out_offset=3 shared",
            "mean f16[300,300] dims=0 out_strides=2",
            "sum f32[0]",
            "sum f32[999] exact twice",
            "prod bytes12[999] operator=affine alloc",
        ):
            _, rows = self.parity(["cpu"], case, "--only")
            self.assertEqual([row["seconds"] > 0 for row in rows.values()], [True, True], case)
        _, rows = self.parity(["numpy"], "reverse f32[70,9] dims=1 alloc", "--only")
        self.assertGreater(rows["numpy"]["seconds"], 0)

    def test_an_invalid_case_is_refused_and_the_cases_before_it_are_kept(self):
        for case, cause in [("sum i32[9] dims=1", "dims"), ("sum i32[9] threads=0", "threads")]:
            printed, rows = self.parity(["cpu"], "sum i32[5]", "--case", case, "--only", status=2)
            self.assertRegex(printed, f"flipfold: case .*: {cause}")
            self.assertEqual(rows["cpu"]["case"], "sum i32[5]")

    def test_shards_share_out_the_cases(self):
        words = ("--case", "sum i32[2]", "--case", "sum i32[3]", "--only", "--shard", "2/2")
        self.parity(["cpu"], "sum i32[1]", *words)
        self.assertEqual({row["case"] for row in self.results()["parity"]}, {"sum i32[2]"})

    def test_a_bad_label_is_refused(self):
        for targets in (["=cpu"], ["ceiling=cpu"], ["numpy=cpu"], ["a=cpu", "a=numpy"]):
            named = [word for target in targets for word in ("--target", target)]
            self.assertIn("label", self.flipfold(2, "parity", *named))

    def test_a_labelled_failure_replays_from_the_report(self):
        self.conform(1, "mine=" + mock("wrong-i32"), "--filter", "reduce.integer.wrap", "--quick")
        self.flipfold(0, "report", "r.json", "-o", "r.md")
        page = (self.folder / "r.md").read_text()
        self.assertIn("**mine**", page)
        self.assertRegex(page, r"flipfold replay 'sum i32\[41\] values=whole' --target 'exec:")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
