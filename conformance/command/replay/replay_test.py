"""What replay offers a driver team.

usage: replay_test.py FLIPFOLD [unittest options]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FLIPFOLD = str(Path(sys.argv[1]).resolve())


class Replay(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_here(self, status, *words, **options):
        done = subprocess.run(words, capture_output=True, text=True, cwd=self.folder, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def replay(self, status, case, *words, **options):
        return self.run_here(
            status, FLIPFOLD, "replay", case, "--target", "opencl", *words, **options
        )

    def test_a_reproducer_passes_and_then_fails_with_a_broken_kernel(self):
        for case, right, wrong in [
            ("reverse u8[7,333,3] dims=1 inplace", "CELLS - 1 - (i)", "(i)"),
            ("sum f16[30001] values=positive block_size=48", "((a) + (b))", "((a) + (b) + 1)"),
            ("sum f32[3000] exact data=3e38,1e20,1,-3e38,-1e20", "whole ? 0 : magnitudes", "0"),
            ("prod bytes3[2,9] dims=1 operator=affine group=2,2", "|= 0x10", "|= 0x30"),
        ]:
            self.replay(0, case, "--emit", ".", "--build-options=-DEXTRA")
            self.assertIn("-DEXTRA", (self.folder / "options.txt").read_text())
            strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
            self.run_here(0, "cc", *strict, "reproduce.c", "-o", "reproduce", "-lOpenCL", "-lm")
            self.run_here(0, "./reproduce")
            kernel = self.folder / "kernel0.cl"
            self.assertIn(right, kernel.read_text())
            kernel.write_text(kernel.read_text().replace(right, wrong))
            self.assertIn("MISMATCH", self.run_here(1, "./reproduce"))

    def test_a_build_that_fails_shows_its_log(self):
        printed = self.replay(1, "sum f32[9]", "--build-options=-DArguments=@")
        self.assertIn("did not compile", printed)
        self.assertIn("error", printed)

    def test_oclgrind_tells_a_drivers_fault_from_ours(self):
        if shutil.which("oclgrind") is None:
            sys.exit(77)
        self.assertIn("oclgrind: pass", self.replay(0, "sum f32[1000]"))
        printed = self.replay(1, "sum f32[1000]", "--build-options=-DMAP_square")
        self.assertIn("suspect the driver", printed)

    def test_the_disk_cache_is_left_alone(self):
        environment = dict(os.environ, FLIPFOLD_CACHE_DIR=str(self.folder / "cache"))
        self.replay(0, "reverse i32[5]", env=environment)
        words = ("--target", "opencl", "--filter", "dims.default", "--op", "reverse")
        self.run_here(0, FLIPFOLD, "conform", *words, env=environment)
        self.assertFalse((self.folder / "cache").exists())
        words = ("--target", "opencl", "--case", "reverse i32[5]")
        self.run_here(0, FLIPFOLD, "parity", "--only", *words, env=environment)
        self.assertTrue((self.folder / "cache").exists())


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
