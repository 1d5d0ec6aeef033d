"""A verdict of conform is earned: by enough evidence, and by a failure that is the target's.

usage: verdicts_test.py FLIPFOLD [unittest options]
"""

import re
import shlex
import sys
import unittest

from suite_test import PLUS_ZERO, Suite, mock

ONE_KERNEL = ("types=i32", "dims=omitted", "elements=1:600")
FLOAT_KERNEL = ("types=f32", "dims=omitted", "elements=1:600", PLUS_ZERO)


def replay_lines(printed):
    return [shlex.split(line)[1:] for line in printed.splitlines() if "flipfold replay" in line]


class Evidence(Suite):
    def test_coverage_and_what_is_not_declared_are_printed_stored_and_reported(self):
        printed, rows = self.conform(0, mock("right", *ONE_KERNEL, "forms=into,alloc"))
        self.assertIn(") conforms: ", printed)
        (row,) = self.results()["coverage"]
        self.assertEqual((row["op"], row["type"]), ("sum", "i32"))
        self.assertRegex(printed, rf"(?m)^ +i32\nsum +{row['judged']}$")
        self.assertEqual({cell["form"] for cell in row["cells"]}, {"into", "alloc"})
        self.assertTrue(all(cell["judged"] > 200 for cell in row["cells"]), row)
        for row in rows.values():
            self.assertEqual(row["judged"] + row["not_judged"] + row["not_run"], row["cases"])

        (device,) = self.results()["devices"].values()
        self.assertEqual(device["undeclared"]["forms"], ["inplace", "shared"])
        self.assertIn("  paths: rows columns general\n", printed)
        self.flipfold(0, "report", "r.json", "-o", "r.md")
        self.assertIn("inplace shared", (self.folder / "r.md").read_text())

    def test_a_run_whose_calls_could_not_be_made_is_inconclusive(self):
        for level in [(), ("--quick",)]:
            printed, _ = self.conform(2, mock("declines", *ONE_KERNEL), *level)
            self.assertIn("is INCONCLUSIVE", printed)
            self.assertRegex(printed, r"\d+ of \d+ declared calls could not be made.*out of beads")

    def test_a_case_that_nothing_could_fail_is_no_pass(self):
        target = mock("wrong-f32", PLUS_ZERO)
        self.flipfold(1, "replay", "sum f32[41] data=3", "--target", target)
        printed = self.flipfold(2, "replay", "sum f32[41] data=3e38", "--target", target)
        self.assertIn("not judged", printed)

    def test_the_allocating_form_loses_no_case(self):
        words = ("types=f32", "dims=omitted", "ranks=1", "forms=alloc", PLUS_ZERO)
        for seed in range(3):
            options = ("--filter", "float.sum.bound", "--seed", seed, "--fail-fast")
            rows = self.conform(1, mock("serial", *words), *options)[1]
            self.assertEqual(rows["float.sum.bound"]["verdict"], "fail")
        rows = self.conform(1, mock("no-tail", *ONE_KERNEL, "forms=alloc"), "--quick")[1]
        self.assertEqual([clause for clause in rows if "case" in rows[clause]], ["view.size"])

    def test_a_smoke_test_says_so(self):
        printed, _ = self.conform(0, mock("right", *ONE_KERNEL), "--quick")
        self.assertIn("passes this smoke test", printed)
        self.assertNotIn(") conforms", printed)

    def test_a_missing_device_is_named_and_the_other_results_are_kept(self):
        words = ("--target", "opencl:no-such-card", "--filter", "dims.default")
        printed, rows = self.conform(2, mock("right", *ONE_KERNEL), *words)
        self.assertIn("opencl:no-such-card was NOT RUN", printed)
        self.assertEqual(list(self.results()["absent"]), ["opencl:no-such-card"])
        self.assertEqual(rows["dims.default"]["verdict"], "pass")

    def test_declaring_another_operator_changes_nothing_drawn_for_the_first(self):
        def calls(seed, ops):
            self.conform(0, mock("logs", *ONE_KERNEL, ops), "--op", "sum", "--seed", seed)
            log = self.folder / "calls"
            lines = set(log.read_text().splitlines())
            log.unlink()
            return lines

        # An example of an undeclared operator goes to one that is declared. No seed chooses it.
        moved = []
        for seed in range(2):
            alone, with_mean = calls(seed, "ops=sum"), calls(seed, "ops=sum,mean")
            self.assertGreater(len(with_mean), 1000)
            self.assertLessEqual(with_mean, alone)
            moved.append(alone - with_mean)
        self.assertEqual(moved[0], moved[1])


class Accusations(Suite):
    def test_a_failure_that_needs_earlier_calls_is_stateful_and_its_line_replays(self):
        printed, rows = self.conform(1, mock("stale", *ONE_KERNEL), "-j", 1)
        (finding,) = rows["call.repeatable"]["findings"]
        self.assertEqual((finding["recurrence"], len(finding["after"])), ("stateful", 1))
        (line,) = replay_lines(printed)
        self.flipfold(1, *line)
        self.flipfold(0, *line[: line.index("--after")])

    def test_a_failure_that_does_not_come_back_is_flaky(self):
        printed, rows = self.conform(1, mock("wrong-once", *ONE_KERNEL), "--quick", "-j", 1)
        self.assertIn("  flaky: ", printed)
        self.assertEqual([clause for clause in rows if "case" in rows[clause]], ["call.repeatable"])

    def test_each_fault_has_a_line_and_a_small_case_shows_its_data(self):
        printed, _ = self.conform(1, mock("wrong-i32+wrong-f32", PLUS_ZERO), "--quick")
        shown = re.findall(r"(?m)^fail: view\.size on .*\n  sum (\w+)\[", printed)
        self.assertEqual(set(shown), {"i32", "f32"})
        printed, _ = self.conform(1, mock("right"), "--filter", "reduce.sum.zero")
        self.assertRegex(printed, r"(?m)^  sum f32\[1\].* data=-0$")

    def test_a_mean_of_whole_numbers_need_not_be_exact(self):
        self.conform(0, mock("right", *FLOAT_KERNEL, "ops=mean"))

    def test_a_device_may_say_what_it_lacks(self):
        words = ("--filter", "device.subnormals")
        self.conform(1, mock("flushes", *FLOAT_KERNEL), *words)
        rows = self.conform(0, mock("flushes+says-it-flushes+no-f64", *FLOAT_KERNEL), *words)[1]
        self.assertEqual(rows["device.subnormals"]["verdict"], "differs")
        self.assertEqual([one["driver"] for one in self.results()["devices"].values()], ["beads 2"])

    def test_positions_may_have_32_bits_and_are_checked(self):
        words = (*ONE_KERNEL, "ops=argmax", "results=u32")
        self.conform(0, mock("right", *words), "--quick")
        printed, _ = self.conform(1, mock("narrow-position", *words), "--quick")
        self.assertIn("expected 256", printed)

    def test_init_has_the_kind_of_its_accumulator(self):
        for element in "f32", "i32":
            case = f"sum {element}[2] init=5"
            self.flipfold(0, "replay", case, "--target", mock("right", "options=init"))

    def test_expectations_name_paths_and_those_of_format_1_name_plans(self):
        target = mock("wrong-i32", *ONE_KERNEL)
        known = self.folder / "known.txt"
        self.conform(1, target, "--quick", "--record", known)
        self.assertIn("\nfail view.size sum i32 whole exec:", known.read_text())
        self.conform(0, target, "--quick", "--expect", known)
        for status, text in [
            (0, "fail * sum i32 *rows"),
            (1, "format 2\nfail * sum i32 rows\nfail * * * custom\ncrash * * * group"),
            (2, "format 1\nfail * sum i32 whole"),
            (2, "format 3"),
        ]:
            known.write_text(text)
            self.flipfold(status, "conform", "--target", target, "--quick", "--expect", known)


class Aiming(Suite):
    def cases(self, *lines):
        (self.folder / "cases.txt").write_text("\r\n".join(lines))
        return "--cases", "cases.txt"

    def test_a_users_shape_gets_each_kind_of_data(self):
        shapes = self.cases("# Shipped shapes", "SUM float32[19000]", "")
        printed, _ = self.conform(0, mock("right", PLUS_ZERO), *shapes)
        self.assertIn("conforms in what was selected", printed)
        self.assertGreater(self.results()["coverage"][0]["judged"], 20)
        self.flipfold(0, "replay", "sum f32[19000]", "--target", mock("serial", PLUS_ZERO))
        self.conform(1, mock("serial", PLUS_ZERO), *shapes)

    def test_a_line_that_is_not_declared_or_not_a_case_is_named(self):
        target = mock("right", PLUS_ZERO)
        printed, _ = self.conform(2, target, *self.cases("sum i32[9]", "max i32[9]"))
        self.assertIn("could not run, 'max i32[9]'", printed)
        words = ("conform", "--target", target)
        self.assertIn("cases.txt:2", self.flipfold(2, *words, *self.cases("", "sum i23[9]")))
        self.assertIn("cases.txt", self.flipfold(2, *words, *self.cases("# Nothing yet")))

    def test_a_hunt_prints_a_new_seed_and_goes_on_until_its_time_is_up(self):
        seeds = set()
        for status, behaviour in [(0, "right"), (1, "wrong-i32")]:
            words = (*self.cases("sum i32[41]"), "--hunt", 3)
            printed, _ = self.conform(status, mock(behaviour), *words)
            self.assertIn(f"Hunting with --seed {self.results()['seed']}.", printed)
            seeds.add(self.results()["seed"])
        self.assertEqual(len(seeds), 2)
        self.assertIn("more than 0 seconds", self.flipfold(2, "conform", "--hunt", 0))


class LogSumExp(Suite):
    KERNEL = ("ops=logsumexp", "types=f32", "dims=omitted")

    def test_the_shifted_sum_conforms(self):
        self.conform(0, mock("right", *self.KERNEL, "elements=1:1100000"))

    def test_each_usual_shortcut_fails_its_clause(self):
        for fault, clause in [
            ("unshifted", "reduce.logsumexp"),
            ("shifts-infinity", "reduce.logsumexp"),
            ("one-total", "float.logsumexp.bound"),
        ]:
            with self.subTest(fault):
                target = mock(fault, *self.KERNEL, "elements=1:1100000")
                _, rows = self.conform(1, target, "--fail-fast")
                self.assertEqual(rows[clause]["verdict"], "fail")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
