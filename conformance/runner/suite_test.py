"""conform, replay and merge, on adapters that misbehave.

usage: suite_test.py FLIPFOLD [unittest options]
"""

import json
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import xml.etree.ElementTree as xml
from pathlib import Path

try:
    import numpy as np
except ImportError:
    print("NumPy is not installed")
    sys.exit(77)

FLIPFOLD = str(Path(sys.argv[1]).resolve())
MOCK = Path(__file__).resolve().parent / "mock_adapter_test.py"
PLUS_ZERO = "differences=positive-zero-sum"


def mock(*words):
    return "exec:" + shlex.join([sys.executable, str(MOCK), *words])


def outlives_its_kill(process):
    """A signal takes a moment to land."""
    for _ in range(500):
        try:
            if Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] == "Z":
                return False
        except OSError:
            return False
        time.sleep(0.01)
    return True


class Suite(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def flipfold(self, status, *words):
        command = [FLIPFOLD, *map(str, words)]
        done = subprocess.run(command, capture_output=True, errors="replace", cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def conform(self, status, target, *words):
        """Returns what it printed, and its rows by clause."""
        printed = self.flipfold(status, "conform", "--target", target, "--json", "r.json", *words)
        return printed, {row["clause"]: row for row in self.results()["conformance"]}

    def results(self, name="r.json"):
        return json.loads((self.folder / name).read_text())


class Isolation(Suite):
    def lose(self, behaviour, *words):
        """The one case is charged, and the cases after it still run."""
        words = ("--filter", "float.sum.bound", "--junit", "r.xml", *words)
        printed, rows = self.conform(1, mock(behaviour), *words)
        self.assertGreater(rows["float.sum.bound"]["passed"], 50)
        (row,) = [row for row in rows.values() if "case" in row]
        self.assertRegex(row["case"], r"^sum f32\[67\]")
        return printed, row

    def interrupt_once_it_hangs(self, run, number=signal.SIGINT):
        marker = self.folder / "hanging"
        while run.poll() is None and not (marker.exists() and marker.read_text()):
            time.sleep(0.02)
        run.send_signal(number)
        return marker.read_text().split()

    def test_a_crash_has_its_signal_and_what_was_printed(self):
        printed, row = self.lose("crash")
        self.assertEqual(row["verdict"], "crash")
        self.assertIn("SIGSEGV", row["detail"])
        self.assertIn("| my last words <&>", printed)
        self.assertIn("my last words <&>", xml.parse(self.folder / "r.xml").find(".//error").text)

    def test_a_garbled_reply(self):
        self.assertIn("garbled", self.lose("garble")[1]["detail"])

    def test_shared_memory_cannot_be_cut_short(self):
        self.assertIn("PermissionError", self.lose("truncate")[1]["detail"])

    def test_a_hang_takes_its_children_with_it(self):
        _, row = self.lose("hang", "--case-timeout", "0.5")
        self.assertEqual(row["verdict"], "timeout")
        self.assertFalse(any(map(outlives_its_kill, (self.folder / "hanging").read_text().split())))

    def test_compiling_has_its_own_limit(self):
        words = ("replay", "sum f32[67]", "--target", mock("slow-compile"))
        self.flipfold(0, *words, "--case-timeout", 1)
        printed = self.flipfold(1, *words, "--compile-timeout", 1.2)
        self.assertIn("timeout: it was still compiling", printed)
        self.assertIn("| building the kernel", printed)

    def test_a_kernel_may_be_compiled_at_its_first_launch(self):
        words = ("replay", "sum f32[3]", "--target", mock("compiles-late"))
        self.flipfold(0, *words)
        self.assertIn("still running", self.flipfold(1, *words, "--case-timeout", 0.5))

    def test_a_worker_that_compiles_is_restarted_once_it_holds_gigabytes(self):
        words = ("--filter", "view.size", "--filter", "float.sum.whole", "-j", "1")
        self.conform(0, mock("grows"), *words)
        self.assertEqual((self.folder / "starts").read_text(), "start\n" * 2)

    def test_printing_cannot_corrupt_the_protocol(self):
        self.conform(0, mock("chatty"), "--filter", "float.sum.whole")

    def test_ctrl_c_keeps_the_results_and_leaves_no_worker(self):
        words = ["--filter", "dims.default", "--filter", "float.sum.bound", "-j", "1"]
        command = [FLIPFOLD, "conform", "--target", mock("hang", PLUS_ZERO), "--json", "r.json"]
        with subprocess.Popen(command + words, cwd=self.folder, stdout=subprocess.PIPE) as run:
            processes = self.interrupt_once_it_hangs(run)
            self.assertIn(b"INCOMPLETE", run.stdout.read())
        self.assertEqual(run.returncode, 130)
        self.assertFalse(any(map(outlives_its_kill, processes)))
        self.assertFalse(self.results()["complete"])
        self.assertGreater(self.results()["conformance"][0]["passed"], 0)

    def test_no_signal_leaves_a_worker_or_its_children(self):
        command = [FLIPFOLD, "replay", "sum f32[67]", "--target", mock("hang") + "; true"]
        for number in signal.SIGHUP, signal.SIGUSR1, signal.SIGKILL:
            (self.folder / "hanging").unlink(missing_ok=True)
            default = ["env", "--default-signal=HUP"]
            with subprocess.Popen(default + command, cwd=self.folder) as run:
                processes = self.interrupt_once_it_hangs(run, number)
            self.assertFalse(any(map(outlives_its_kill, processes)), number)

    def test_ctrl_c_in_replay_leaves_no_worker(self):
        command = [FLIPFOLD, "replay", "sum f32[67]", "--target", mock("hang") + "; true"]
        with subprocess.Popen(command, cwd=self.folder) as run:
            processes = self.interrupt_once_it_hangs(run)
        self.assertEqual(run.returncode, 130)
        self.assertFalse(any(map(outlives_its_kill, processes)))

    def test_a_target_that_does_not_start_says_why(self):
        for target, cause in [
            ("exec:no-such-program", "not found"),
            ("exec:printf 'hello\\nprotocol 9\\n\\n' >&3; sleep 1", "speaks protocol '9'"),
            (mock("right", "layouts=wavy"), "'wavy'"),
            ("numpy@cuda", "only on cpu"),
            ("nmupy", "unknown"),
        ]:
            self.assertIn(cause, self.flipfold(2, "conform", "--target", target))

    def test_each_bundled_adapter_is_listed_with_its_version_or_how_to_get_it(self):
        printed = self.flipfold(0, "targets")
        for name in "numpy torch julia eigen std boost-compute cub thrust".split():
            self.assertRegex(printed, rf"(?m)^{name} +(.+, on \S+$|unavailable: .*to get it, )")


class Findings(Suite):
    def test_a_failure_is_shrunk_and_its_line_replays(self):
        printed, rows = self.conform(1, mock("wrong-i32"), "--filter", "reduce.integer.wrap")
        self.assertEqual(rows["view.size"]["case"], "sum i32[41] values=whole")
        self.assertRegex(printed, r"fail: view\.size on .* \(spec/arrays\.md:\d+\)")
        self.assertRegex(printed, r"at \[\]: got -?\d+, expected -?\d+")
        line = next(line for line in printed.splitlines() if "flipfold replay" in line)
        self.flipfold(1, *shlex.split(line)[1:], "--save", "saved")
        given, due, got = (
            np.load(self.folder / f"saved/{n}.npy") for n in ("input", "expected", "got")
        )
        self.assertEqual((given.shape, due, got), ((41,), given.sum(), given.sum() + 1))

    def test_a_declared_difference_differs_and_the_specs_own_answer_still_passes(self):
        words = ("--filter", "reduce.sum.zero")
        for status, target, verdict in [
            (1, mock("right"), "fail"),
            (0, mock("right", PLUS_ZERO), "differs"),
            (0, mock("minus-zero", PLUS_ZERO, "dims=omitted"), "pass"),
        ]:
            self.assertEqual(self.conform(status, target, *words)[1][words[1]]["verdict"], verdict)

    def test_what_is_not_supported_is_no_pass_and_a_run_of_only_that_fails(self):
        _, rows = self.conform(0, mock("right"), "--filter", "reduce.[it]*")
        self.assertEqual(rows["reduce.init"]["verdict"], "unsupported")
        self.flipfold(2, "replay", "max f32[3]", "--target", mock("right"))
        for words in [("--filter", "reverse"), ("--op", "max"), ("--type", "float64")]:
            self.assertIn("nothing was checked", self.conform(2, mock("right"), *words)[0])

    def test_shards_add_up_to_the_whole_run(self):
        target = mock("wrong-i32", PLUS_ZERO)
        words = ("--filter", "reduce.[is]*", "--filter", "dims", "--seed", 3)
        self.conform(1, target, *words)
        for shard in (1, 2, 3):
            command = [FLIPFOLD, "conform", "--target", target, *map(str, words), "-j", "1"]
            command += ["--shard", f"{shard}/3", "--json", f"{shard}.json"]
            subprocess.run(command, capture_output=True, cwd=self.folder)
        self.flipfold(1, "merge", "3.json", "1.json", "2.json", "--json", "merged.json")
        self.assertEqual(self.results("merged.json"), self.results())
        self.assertIn("only the shards 1/3, 2/3", self.flipfold(2, "merge", "1.json", "2.json"))
        other = ("--filter", "dims", "--seed", 3, "--shard", "1/3", "--json", "1.json")
        self.flipfold(0, "conform", "--target", target, *other, "--type", "f32")
        self.assertIn("filter", self.flipfold(2, "merge", "1.json", "2.json", "3.json"))
        self.assertIn("from 1 to N", self.flipfold(2, "conform", "--shard", "0/3"))

    def test_a_known_failure_hides_no_new_one_and_an_unexpected_pass_is_reported(self):
        known = self.folder / "known.txt"
        self.conform(1, mock("wrong-i32", PLUS_ZERO), "--record", known)
        lines = [line.split(" exec:")[0] for line in known.read_text().splitlines()]
        known.write_text("\ufeff" + "\r\n\r\n".join(lines))
        words = ("--expect", known, "--junit", "r.xml")

        printed, _ = self.conform(0, mock("wrong-i32", PLUS_ZERO), *words)
        self.assertIn("has only known failures", printed)
        self.assertEqual(xml.parse(self.folder / "r.xml").find("testsuite").get("failures"), "0")
        printed, _ = self.conform(
            1, mock("wrong-i32+wrong-f32", PLUS_ZERO), *words, "--type", "f32"
        )
        self.assertIn("sum f32[41]", printed)
        printed, _ = self.conform(1, mock("right", PLUS_ZERO), *words)
        self.assertIn("UNEXPECTED PASS", printed)

        known.write_text("fail view.size sum f23 *\n")
        self.assertIn("known.txt:1: 'f23' matches no type", self.flipfold(2, "conform", *words))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
