"""The command at its limits: files that are large, that claim to be, or that have no room.

usage: limits_test.py FLIPFOLD DEVICE (Claims | Large | InPieces | FullDisk)
"""

import math
import os
import resource
import shlex
import subprocess
import sys
import threading
import unittest

from command_test import DEVICE, FLIPFOLD, SKIPPED, Command, np

MIB = 1 << 20


def header_of(path, shape, descr="|u1"):
    with open(path, "wb") as file:
        fields = {"descr": descr, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, fields)
        return file.tell()


class Measured(Command):
    def peak_bytes(self, status, *words):
        """Returns the most memory that it held, and what it printed."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([FLIPFOLD, *map(str, words)], cwd=self.folder, **pipes) as child:
            printed = child.stdout.read()
            _, ending, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(ending)
        self.assertEqual(child.returncode, status, printed)
        return usage.ru_maxrss << 10, printed


class Claims(Measured):
    def expect_cheap_refusal(self, reason, *words):
        peak, printed = self.peak_bytes(2, *words)
        self.assertIn(reason, printed)
        self.assertLess(peak, 200 * MIB)

    def test_a_header_of_terabytes(self):
        words = ("reduce", "sum", self.input)
        start = header_of(self.input, (1 << 42,))
        self.expect_cheap_refusal("cut short", *words)
        head = self.input.read_bytes()
        os.truncate(self.input, start + (1 << 42))
        self.expect_cheap_refusal("this machine has", *words)

        os.mkfifo(self.folder / "pipe")
        threading.Thread(target=(self.folder / "pipe").write_bytes, args=[head]).start()
        self.expect_cheap_refusal("this machine has", "reduce", "sum", "pipe")

        header_of(self.input, (1 << 40, 1 << 40))
        self.expect_cheap_refusal("overflow", *words)
        self.input.write_bytes(b"\x93NUMPY\2\0\xff\xff\xff\xff")
        self.expect_cheap_refusal("the limit is 1048576", *words)

    def test_case_lines(self):
        self.expect_cheap_refusal("a quarter of", "replay", "sum f32[9999999,9999999]")
        eighth = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 8
        words = ("parity", "--only", "--target", "cpu", "--case", f"reverse u8[{eighth}]")
        self.expect_cheap_refusal("bytes of memory, and this machine has", *words)
        line = "reverse bytes16777216[9] data=" + ",".join(["0x1"] * 9000)
        self.expect_cheap_refusal("the limit is 67108864", "replay", line)
        (self.folder / "cases").write_text("sum u8[9] data=" + "1," * MIB)
        self.expect_cheap_refusal("the limit is 1048576", "parity", "--cases", "cases")

    def test_text_files(self):
        (self.folder / "huge").touch()
        os.truncate(self.folder / "huge", 1 << 40)
        for words in (
            "report huge -o r.md",
            "merge huge",
            "parity --cases huge",
            "conform --expect huge",
            "report /dev/zero -o r.md",
        ):
            self.expect_cheap_refusal("limit of 64 MiB", *words.split())

    def test_an_endless_reply(self):
        target = "exec:(echo hello; yes name x) >&3"
        self.expect_cheap_refusal("past the limit of 1048576", "conform", "--target", target)


class Large(Measured):
    def test_memory_stays_near_the_size_of_input_and_output(self):
        size = 3072 * MIB
        device = ("--device", DEVICE)
        start = header_of(self.input, (size // 4096, 1024), ">i4")
        with self.input.open("r+b") as file:
            for at, value in (0, 5), (size // 2, 7), (size - 4, 9):
                file.seek(start + at)
                file.write(value.to_bytes(4, "big"))

        peak, printed = self.peak_bytes(0, "reduce", "sum", self.input, *device)
        self.assertEqual(printed, "21\n")
        self.assertLess(peak, 1.1 * size)
        peak, _ = self.peak_bytes(0, "reverse", self.input, "-o", self.output, *device)
        self.assertLess(peak, 1.1 * size)
        flipped = np.load(self.output, "r").reshape(-1)
        self.assertEqual(flipped[[0, size // 8 - 1, size // 8, -1]].tolist(), [9, 7, 0, 5])


class InPieces(Command):
    """An exact sum reads a file of over 4 MiB in pieces."""

    def test_a_file_is_larger_than_the_memory_cap(self):
        size = 1024 * MIB
        start = header_of(self.input, (size // 8, 2), "<f4")
        with self.input.open("r+b") as file:
            for at, value in (0, 1e30), (size // 2, 0.25), (size - 8, -1e30), (size - 4, 3):
                file.seek(start + at)
                file.write(np.float32(value).tobytes())

        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))

        words = ("reduce", "sum", self.input, "--threads=2")
        self.expect_refusal("with --exact it is read in pieces", *words, preexec_fn=cap)
        done = self.run_flipfold(*words, "--exact", preexec_fn=cap)
        self.assertEqual((done.stdout, done.stderr), ("3.25\n", ""))
        done = self.run_flipfold(*words, "--exact", "--dims=0", "-o", self.output, preexec_fn=cap)
        self.assertEqual(np.load(self.output).tolist(), [0.25, 3], done.stderr)

    def test_the_bits_are_those_of_one_call(self):
        """--explain makes it one call."""
        rng = np.random.default_rng(0)
        shape = (5, 90_001, 7)
        array = rng.normal(size=shape) * 2.0 ** rng.integers(-40, 40, shape)
        array[4] = -array[0]
        array[2, 77_777, 3] = np.nan
        np.save(self.folder / "mask.npy", rng.random(shape[1:]) < 0.9)
        for order, code, words in (
            ("C", "<f4", "sum --skip-nan --init=0.5"),
            ("F", ">f4", "sum --dims=0,1 --keepdims"),
            ("C", "<f8", "mean --dims=0 --where=mask.npy"),
            ("F", "<f4", "mean --dims=1 --dtype=f64 --map=abs"),
            ("C", ">c8", "sum --dims=2"),
        ):
            with self.subTest(words):
                self.save(array.astype(code, order=order))
                op, *options = words.split()
                options += ["--exact", "--device", DEVICE]
                self.succeed("reduce", op, self.input, *options, "--explain", "-o", "whole.npy")
                self.succeed("reduce", op, self.input, *options, "-o", self.output)
                whole = (self.folder / "whole.npy").read_bytes()
                self.assertTrue(self.output.read_bytes() == whole)
                command = [FLIPFOLD, "reduce", op, "-", *options, "-o", "-"]
                piped = {"input": self.input.read_bytes(), "cwd": self.folder}
                self.assertTrue(subprocess.check_output(command, **piped) == whole)
        self.save(array)
        due = math.fsum(array[~np.isnan(array)])
        self.expect(np.array(due), "reduce", "sum", self.input, "--exact", "--skip-nan")

    def test_a_pipe_that_ends_early_gives_no_result(self):
        header_of(self.input, (8 * MIB,), "<f4")
        start = self.input.read_bytes().decode("latin-1") + "\0" * (9 * MIB)
        words = ("reduce", "sum", "-", "--exact", "-o", self.output)
        self.expect_refusal("cut short", *words, input=start, encoding="latin-1")


class FullDisk(Command):
    def test_the_input_survives_being_the_output(self):
        self.save(np.arange(100_000))
        script = f"""mkdir disk && mount -t tmpfs -o size=1m tmpfs disk && cp in.npy disk || exit 77
            for output in in.npy new.npy; do
              {shlex.quote(FLIPFOLD)} reverse disk/in.npy -o disk/$output; echo $?
            done
            ls -A disk; cmp in.npy disk/in.npy"""
        words = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        if not done.stdout:
            self.skipTest("no small file system can be mounted: " + done.stderr)
        self.assertEqual((done.returncode, done.stdout), (0, "2\n2\nin.npy\n"))
        self.assertEqual(done.stderr.count("No space left on device"), 2)


if __name__ == "__main__":
    result = unittest.main(argv=[sys.argv[0], *sys.argv[3:]], exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
