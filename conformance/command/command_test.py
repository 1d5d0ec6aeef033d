"""The flipfold command, as its users run it, against files that NumPy writes and reads.

usage: command_test.py FLIPFOLD DEVICE [unittest options]
"""

import json
import os
import pty
import re
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
except ImportError:
    print("NumPy is not installed")
    sys.exit(SKIPPED)

FLIPFOLD, DEVICE = str(Path(sys.argv[1]).resolve()), sys.argv[2]


def without_progress(errors):
    """A command that takes over ten seconds says how far it is."""
    return re.sub(r"(?m)^\[([# ]{20}|\d+/\d+)\] .*\n", "", errors)


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.input = self.folder / "in.npy"
        self.output = self.folder / "out.npy"

    def run_flipfold(self, *words, **options):
        command = [FLIPFOLD, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder, **options)

    def succeed(self, *words):
        done = self.run_flipfold(*words)
        self.assertEqual((done.returncode, without_progress(done.stderr)), (0, ""))
        return done.stdout

    def save(self, array, version=None):
        with self.input.open("wb") as file:
            np.lib.format.write_array(file, array, version=version)

    def expect(self, expected, *words):
        self.succeed(*words, "-o", self.output, "--device", DEVICE)
        got = np.load(self.output)
        self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
        self.assertEqual(got.tolist(), expected.tolist())

    def expect_refusal(self, reason, *words, **options):
        self.output.write_text("precious")
        before = sorted(self.folder.iterdir())
        done = self.run_flipfold(*words, **options)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr, r"\Aflipfold: [^\n]*\n\Z")
        self.assertIn(reason, done.stderr)
        self.assertEqual(self.output.read_text(), "precious")
        self.assertEqual(sorted(self.folder.iterdir()), before)


class Files(Command):
    def test_every_version_order_and_byte_order(self):
        # A device has no hand in reading a header, and each run on it compiles or loads a kernel.
        for version in [(1, 0), (2, 0), (3, 0)] if DEVICE == "cpu" else [(1, 0)]:
            for order in "CF":
                for code in "<f4", ">f4", ">i2", ">c16":
                    with self.subTest(version=version, order=order, code=code):
                        array = np.arange(24).reshape(2, 3, 4).astype(code, order=order)
                        self.save(array, version)
                        self.expect(np.flip(array, (0, 2)), "reverse", self.input, "--dims=0,-1")
                        self.expect(array.sum(1), "reduce", "sum", self.input, "--dims", "1")

    def test_every_type_of_number(self):
        for code in "?bhiqBHIQefd":
            with self.subTest(code=code):
                array = np.array([[3, 0, 7], [1, 9, 2]]).astype(code)
                self.save(array)
                self.expect(array.max(1), "reduce", "max", self.input, "--dims", "-1")

    def test_scalars_and_empty_arrays(self):
        self.save(np.array(2.5))
        self.expect(np.array(2.5), "reverse", self.input)
        self.expect(np.array(6.25), "reduce", "sum", self.input, "--map", "square")
        self.save(np.zeros((0, 3), "f4"))
        self.expect(np.zeros((0, 3), "f4"), "reverse", self.input)
        self.expect(np.ones(3, "f4"), "reduce", "prod", self.input, "--dims", "0")

    def test_strings_dates_and_records_are_reversed(self):
        record = np.dtype([("α", "u1"), ("b", ">f8"), ("c", [("d", "i2")])], align=True)
        for array in (
            np.array(["one", "two", "three"]),
            np.array(["2020-01-01", "2021-06-01"], "M8[D]"),
            np.array([(1, 2.5, (3,)), (4, 5.5, (6,))], record),
        ):
            with self.subTest(dtype=array.dtype):
                self.save(array, (3, 0))
                self.expect(array[::-1], "reverse", self.input)

    def test_options(self):
        array = np.array([[1, -8, 3], [4, 5, 6]], "i4")
        self.save(array)
        reverse, total = ("reverse", self.input), ("reduce", "sum", self.input)
        self.expect(array[:, [0, 2, 1]], *reverse, "--dims", "1", "--range", "1:3")
        self.expect(array, *reverse, "--dims", "none")
        self.expect(np.array([[8]]), *total, "--keepdims", "--init", "-3")
        self.expect(np.array(11, "f4"), *total, "--dims", "(0, 1)", "--dtype", "float32")
        self.expect(np.array(11), *total, "--block-size", 3, "--items-per-thread", 7)
        self.expect(np.array([[-8, 3], [4, 6]], "i4"), "reduce", "minmax", self.input, "--dims=1")
        self.expect(np.array(11, "f4"), *total, "--dtype", "f32", "--batch-invariant")

    def test_rotations_and_transposes(self):
        for order, code in ("C", "<u1"), ("F", ">f8"), ("C", "S3"):
            with self.subTest(order=order, code=code):
                array = np.arange(24).reshape(2, 3, 4).astype(code, order=order)
                self.save(array)
                rot90, transpose = ("rot90", self.input), ("transpose", self.input)
                self.expect(np.rot90(array), *rot90)
                self.expect(np.rot90(array, -1, (2, 0)), *rot90, "--turns", "-1", "--dims=-1,0")
                self.expect(array.T, *transpose)
                self.expect(array.transpose(2, 0, 1), *transpose, "--dims", "2,0,1")
        self.expect_refusal("exactly two", *rot90, "--dims", "1", "-o", self.output)
        self.expect_refusal("each of the 3 dims", *transpose, "--dims", "1,0", "-o", self.output)

    def test_arguments_as_people_type_them(self):
        array = np.arange(24, dtype="i2").reshape(2, 3, 4)
        self.save(array)
        for op, dims, dtype in [
            ("SUM", "0, 1", "float32"),
            ("Sum", "(0,1)", "F32"),
            ("sum", "[1, 0]", "f32"),
            ("sum", " -3,+1, ", "Float32"),
        ]:
            words = ("reduce", op, self.input, "--dims", dims, "--dtype", dtype)
            self.expect(array.sum((0, 1), "f4"), *words)
        self.succeed("reverse", self.input, "-o", self.output, "--device", DEVICE.upper())

    def test_statistics_and_selections(self):
        self.save(np.array([[1, np.nan, 4], [2, 8, 8]], "f4"))
        for name, array in {
            "mask": np.array([True, False, True]),
            "weights": np.array([[2], [3]], ">f4"),
            "offsets": np.array([0, 1, 1, 3]),
        }.items():
            np.save(self.folder / name, array)

        def expect(numbers, op, *options):
            self.expect(np.array(numbers, "f4"), "reduce", op, self.input, "--dims=1", *options)

        expect([4.5, 12], "var", "--skip-nan", "--correction", 1)
        expect([10, 30], "sum", "--where", "mask.npy", "--weights", "weights.npy")
        expect([[1, 0, 4], [2, 0, 16]], "sum", "--segments", "offsets.npy", "--skip-nan")
        expect([4, 8], "max", "--skip-nan", "--indices", "positions.npy")
        self.assertEqual(np.load(self.folder / "positions.npy").tolist(), [2, 1])

    def test_an_exact_sum(self):
        self.save(np.array([1e30, 1e15, 3, -1e30, -1e15], np.float32))
        self.expect(np.array(3, np.float32), "reduce", "sum", self.input, "--exact")
        self.expect_refusal("only sum", "reduce", "max", self.input, "--exact", "-o", self.output)

    def test_the_output_may_be_the_input(self):
        self.save(np.arange(5))
        self.succeed("reverse", self.input, "-o", self.input, "--device", DEVICE)
        self.assertEqual(np.load(self.input).tolist(), [4, 3, 2, 1, 0])

    def test_a_result_with_no_file_is_printed(self):
        self.save(np.array([[1.5, 2], [3, -4]], "f4"))
        reduce = ("--device", DEVICE, self.input)
        self.assertEqual(self.succeed("reduce", "sum", *reduce), "2.5\n")
        self.assertEqual(self.succeed("reduce", "all", *reduce, "--dims=0"), "[true, true]\n")
        self.assertEqual(
            self.succeed("reduce", "minmax", *reduce, "--dims=1"), "[[1.5, 2],\n [-4, 3]]\n"
        )
        self.assertRegex(self.succeed("reduce", "sum", *reduce, "--explain"), r"^plan: rows;")


class BadInput(Command):
    def test_files(self):
        self.save(np.arange(6.0))
        good = self.input.read_bytes()
        np.savez(self.folder / "many.npz", np.arange(3))
        self.save(np.array([{}, None]))
        for reason, content in {
            "it is empty": b"",
            "not a .npy file": b"1,2,3\n4,5,6\n",
            "ends inside its header": good[:40],
            "calls for 48 bytes of data, and it has 47": good[:-1],
            "version 4.0": good[:6] + b"\4" + good[7:],
            "header is damaged": good.replace(b"}", b" "),
            "no 'shape'": good.replace(b"shape", b"shapf"),
            "'<q8'": good.replace(b"<f8", b"<q8"),
            "'[f8', which NumPy": good.replace(b"<f8", b"[f8"),
            "negative extent": good.replace(b"(6,), ", b"(-6,),"),
            "calls for 48000000000000 bytes": good.replace(
                b"(6,), }" + b" " * 12, b"(6000000000000,), }"
            ),
            "Python objects": self.input.read_bytes(),
            ".npz": (self.folder / "many.npz").read_bytes(),
        }.items():
            with self.subTest(reason=reason):
                self.input.write_bytes(content)
                self.expect_refusal(reason, "reverse", self.input, "-o", self.output)
        self.expect_refusal("No such file", "reverse", "missing.npy", "-o", self.output)
        self.expect_refusal("is a folder", "reverse", ".", "-o", self.output)

    def test_arguments(self):
        self.save(np.zeros((2, 0), "f4"))
        for reason, words in {
            "allows -2 to 1": "sum --dims 2",
            "twice": "sum --dims 0,-2",
            "--dims is 'x'": "sum --dims x",
            "must be one of sum prod": "total",
            "max of nothing": "max",
            "takes only integers": "bit_or",
            "takes no init": "mean --init 1",
            "--init is 'one'": "sum --init one",
            "gives f32 or f64": "sum --dtype i32",
            "block_size is 0": "sum --block-size 0",
            "items_per_thread is 1025": "sum --items-per-thread 1025",
            "--frobnicate": "sum --frobnicate",
        }.items():
            with self.subTest(words=words):
                op, *rest = words.split()
                where = ("-o", self.output, "--device", DEVICE)
                self.expect_refusal(reason, "reduce", op, self.input, *where, *rest)
        reverse = ("reverse", self.input, "-o")
        self.expect_refusal("'opencl:99'", *reverse, self.output, "--device", "opencl:99")
        self.expect_refusal("START:STOP", *reverse, self.output, "--range", "1")
        self.expect_refusal("cannot write", *reverse, "no/such/folder.npy")
        self.expect_refusal("--output is required", "reverse", self.input)
        self.expect_refusal("name a command")
        self.expect_refusal("matches no clause", "conform", "--filter", "nothing")
        self.expect_refusal("'tpu' is unknown", "conform", "--target", "tpu")
        self.expect_refusal("OP TYPE[SHAPE]", "replay", "sum")
        self.expect_refusal("allows -1 to 0", "parity", "--case", "sum f32[4] dims=1")

    def test_selections(self):
        self.save(np.ones(4, "f4"))
        np.save(self.folder / "falling", np.array([0, 3, 2]))
        np.save(self.folder / "short", np.ones(3, "?"))
        for reason, op, *options in [
            ("segments", "sum", "--segments", "falling.npy"),
            ("where has shape [3]", "sum", "--where", "short.npy"),
            ("weights is given", "max", "--weights", self.input),
            ("indices is given", "sum", "--indices", "positions.npy"),
            ("each needs a file of its own", "max", "--indices", "./out.npy"),
            ("--correction is 'one'", "var", "--correction", "one"),
        ]:
            with self.subTest(reason):
                words = ["reduce", op, self.input, "-o", self.output, "--device", DEVICE]
                self.expect_refusal(reason, *words, *options)

    def test_a_write_that_fails_half_way(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.save(np.arange(1000))
        for output in self.output, self.input:
            words = ("reverse", self.input, "-o", output)
            self.expect_refusal("File too large", *words, preexec_fn=limit)
        self.expect_refusal("No space left", "reverse", self.input, "-o", "/dev/full")
        self.assertEqual(np.load(self.input).tolist(), list(range(1000)))


class Suite(Command):
    def results(self, *words):
        printed = self.succeed(*words, "--target", DEVICE, "--json", "results.json")
        results = json.loads((self.folder / "results.json").read_text())
        self.assertEqual(results["format"], 1)
        return printed, results

    def test_devices(self):
        self.assertRegex(self.succeed("devices"), rf"(?m)^{DEVICE}\S* +(?!absent)\S")

    def test_a_home_that_cannot_be_written_is_named(self):
        if DEVICE == "opencl" and "Portable Computing" in self.succeed("devices"):
            environment = {k: v for k, v in os.environ.items() if "CACHE" not in k}
            printed = self.run_flipfold("devices", env={**environment, "HOME": "/dev/null"}).stdout
            self.assertRegex(printed, "(?m)^opencl(:0| +absent: .*HOME)")

    def test_conform(self):
        printed, results = self.results("conform", "--filter", "reverse.range", "--seed", 5)
        self.assertRegex(printed, r"(?m)^reverse\.range\.bounds +pass 3$")
        self.assertEqual(
            [(row["target"], row["clause"], row["verdict"]) for row in results["conformance"]],
            [(DEVICE, "reverse.range", "pass"), (DEVICE, "reverse.range.bounds", "pass")],
        )

    def test_text_files_as_editors_save_them(self):
        def saved(name, *lines):
            text = "\ufeff\r\n" + "".join(f"{line} \r\n\r\n" for line in lines)
            (self.folder / name).write_bytes(text.encode())
            return name

        cases = ["SUM float32[30, 4] dims=0, 1", "Reverse u8[9]"]
        words = ("parity", "--only", "--target", "cpu", "--rounds", 3)
        self.succeed(*words, "--cases", saved("cases", *cases), "--json", "r")
        rows = json.loads((self.folder / "r").read_text())["parity"]
        self.assertEqual([row["case"] for row in rows if row["role"] == "flipfold"], cases)
        (self.folder / "wide").write_text(cases[0], "utf-16")
        self.expect_refusal("UTF-16", *words, "--cases", "wide")
        known = saved("known", "format 1", "fail nothing * * *")
        self.expect_refusal("known:4: 'nothing' matches no clause", "conform", "--expect", known)

    def test_conform_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        words = [FLIPFOLD, "conform", "--target", DEVICE, "--filter", "dims.bounds"]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=theirs) as run:
            first = os.read(ours, 1000).decode()
            run.kill()
        self.assertIn(f"[{' ' * 20}]   0% {DEVICE}: dims.bounds", first)
        os.close(ours)
        os.close(theirs)

    def test_replay(self):
        for words in ["sum f32[8,100] dims=1"], ["sum", "f32[8,100]", "dims=1"]:
            printed = self.succeed("replay", *words, "--target", DEVICE)
            self.assertRegex(printed, rf"\A{DEVICE}: pass\n  plan: rows;")

    def test_an_absent_back_end(self):
        for line in self.succeed("devices").splitlines():
            name, _, reason = line.partition(" absent: ")
            if reason:
                self.expect_refusal(reason, "conform", "--target", name.strip())
        self.expect_refusal("device 'cuda:99' is not available", "parity", "--target", "cuda:99")

    def test_a_time_limit_leaves_a_run_marked_incomplete(self):
        for command in ("conform", "parity"):
            done = self.run_flipfold(command, "--target", "cpu", "--time-limit", 0, "--json", "r")
            self.assertEqual(done.returncode, 2)
            self.assertIn("INCOMPLETE", done.stdout)
            self.assertFalse(json.loads((self.folder / "r").read_text())["complete"])
            self.expect_refusal("0 or more seconds", command, "--time-limit=-1")

    def test_results_go_to_a_pipe_once(self):
        words = ("conform", "--target", "cpu", "--filter", "reverse.dims", "--json", "/dev/stderr")
        self.assertTrue(json.loads(without_progress(self.run_flipfold(*words).stderr))["complete"])

    def test_parity(self):
        if re.search(f"^{DEVICE}.*; emulated$", self.succeed("devices"), re.MULTILINE):
            self.expect_refusal("is emulated, and so is never timed", "parity", "--target", DEVICE)
            return
        self.check_sweep()
        cases = ["sum f32[300,300] dims=0", "reverse u8[100000] inplace"]
        _, results = self.results("parity", "--only", "--case", cases[0], "--case", cases[1])
        self.assertTrue(results["complete"])
        own = [row for row in results["parity"] if row["role"] != "peer"]
        self.assertEqual(
            [(row["case"], row["role"], row["correct"]) for row in own],
            [(case, role, True) for case in cases for role in ("flipfold", "ceiling")],
        )
        self.assertEqual(len({row["device"] for row in results["parity"]}), 1)
        self.assertTrue(all(row["seconds"] > 0 for row in results["parity"]))

    def test_tune(self):
        words = ("tune", "--device", DEVICE, "-o", "profile", "--cases", "cases")
        (self.folder / "cases").write_text("sum i32[300000] block_size=1\n")
        if DEVICE == "cpu":
            return self.expect_refusal("only OpenCL and CUDA", *words)
        if re.search(f"^{DEVICE}.*; emulated$", self.succeed("devices"), re.MULTILINE):
            return self.expect_refusal("is emulated", *words)
        self.assertRegex(self.succeed(*words), r"reduce +rows +(the defaults|items_per_thread=)")
        profile = self.folder / "profile"
        profile.write_text(profile.read_text().replace("\nend", "\nreduce rows 3 1\nend"))
        replay = [FLIPFOLD, "replay", "sum i32[300000]", "--target", DEVICE]
        environment = {**os.environ, "FLIPFOLD_PROFILE": str(profile)}
        printed = subprocess.check_output(replay, env=environment, text=True)
        self.assertIn("block_size=1 items_per_thread=3", printed)
        profile.unlink()
        self.assertIn("which is missing", self.run_flipfold(*replay[1:], env=environment).stderr)

    def check_sweep(self):
        case = "reverse i32[99] block_size=3"
        printed, results = self.results("parity", "--only", "--sweep", "--case", case)
        if DEVICE == "cpu":
            self.assertIn("has no sweep", printed)
            return
        points = results["sweep"]
        self.assertEqual({point["block_size"] for point in points}, {3})
        self.assertLess({1, 2, 4}, {point["items_per_thread"] for point in points})
        best = min(points, key=lambda point: point["seconds"])
        self.assertEqual([point for point in points if point["best"]], [best])
        self.assertTrue(best["correct"])
        self.assertIn(f"best: items_per_thread={best['items_per_thread']} block_size=3", printed)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
