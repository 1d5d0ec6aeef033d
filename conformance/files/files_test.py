"""The command among a user's files and pipes, and with every header that NumPy reads.

usage: files_test.py FLIPFOLD [unittest options]
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

try:
    import numpy as np
except ImportError:
    print("NumPy is not installed")
    sys.exit(77)

FLIPFOLD = str(Path(sys.argv[1]).resolve())
X = np.arange(6, dtype="f4")
SMALL = ("--target", "cpu", "--quick", "--filter", "reverse.range.bounds")


def saved(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.file = Path("a.npy")
        self.file.write_bytes(saved(X))

    def flipfold(self, *words, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run([FLIPFOLD, *map(str, words)], **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done


class Files(Command):
    def test_the_arrays_after_the_first_are_kept_under_any_name_for_the_file(self):
        os.symlink("a.npy", "link")
        for words, first in [
            (("reverse", "a.npy", "-o", "a.npy"), X[::-1]),
            (("reverse", "-", "-o", "link"), X[::-1]),
            (("reduce", "max", "link", "-o", "./a.npy"), X.max()),
        ]:
            self.file.write_bytes(saved(X, X + 10) + b"more")
            with self.file.open("rb") as file:
                self.flipfold(*words, stdin=file)
            self.assertEqual(self.file.read_bytes(), saved(first, X + 10) + b"more")

    def test_a_hard_link_sees_the_new_contents(self):
        os.link("a.npy", "twin")
        self.flipfold("reduce", "sum", "a.npy", "-o", "a.npy")
        self.assertEqual(Path("twin").read_bytes(), saved(X.sum()))
        self.assertEqual(sorted(os.listdir()), ["a.npy", "twin"])

    def test_a_chain_of_links_to_nothing_makes_the_file_at_its_end(self):
        os.mkdir("store")
        os.symlink("store/next", "out")
        os.symlink("last.npy", "store/next")
        self.flipfold("reverse", "a.npy", "-o", "out")
        self.assertEqual(Path("store/last.npy").read_bytes(), saved(X[::-1]))
        os.symlink("loop", "loop")
        self.assertIn(b"links", self.flipfold("reverse", "a.npy", "-o", "loop", status=2).stderr)

    def test_the_owner_and_the_mode_stay(self):
        groups = [12346] if os.geteuid() == 0 else os.getgroups() or [os.getegid()]
        owner = (os.geteuid() or 12345, groups[-1])
        os.chown(self.file, *owner)
        os.chmod(self.file, 0o2640)
        self.flipfold("reverse", "a.npy", "-o", "a.npy")
        after = self.file.stat()
        self.assertEqual((after.st_uid, after.st_gid, after.st_mode & 0o7777), (*owner, 0o2640))


class Pipes(Command):
    def test_each_command_takes_one_array_of_a_stream_and_adds_only_one(self):
        line = '"$0" reverse - -o - --explain; "$0" reduce sum /dev/stdin -o /dev/fd/1 --explain'
        done = subprocess.run(
            ["sh", "-c", line, FLIPFOLD], input=saved(X, X + 1), capture_output=True
        )
        self.assertEqual(done.stdout, saved(X[::-1], (X + 1).sum()))
        self.assertEqual(done.stderr.count(b"plan: "), 2)

    def test_a_redirection_appends(self):
        for name in "-", "/dev/stdout", "log":
            Path("log").write_bytes(b"before")
            with open("log", "ab") as log:
                self.flipfold("reverse", "a.npy", "-o", name, stdout=log)
            self.assertEqual(Path("log").read_bytes(), b"before" + saved(X[::-1]))

    def test_results_pass_through_pipes_alone(self):
        results = self.flipfold("conform", *SMALL, "--json", "-").stdout
        merged = self.flipfold("merge", "-", "--json", "-", input=results)
        self.assertEqual(json.loads(merged.stdout)["coverage"], json.loads(results)["coverage"])
        self.assertIn(b"smoke test", merged.stderr)
        self.assertRegex(self.flipfold("report", "-", "-o", "-", input=results).stdout, b"^#")
        twice = self.flipfold("conform", *SMALL, "--json", "-", "--junit", "-", status=2)
        self.assertIn(b"another file", twice.stderr)


class Messages(Command):
    def test_control_characters_are_escaped_and_other_text_is_not(self):
        hostile = "é\x1b[2J\r\x07\x9b\u202e"
        row = {"target": hostile, "clause": "reduce.sum", "verdict": "fail", "case": "sum i32[3]"}
        Path("r.json").write_text(json.dumps({"format": 1, "conformance": [row]}))
        for done in (
            self.flipfold("merge", "r.json", status=1),
            self.flipfold("report", "r.json", "-o", "-"),
            self.flipfold("reduce", "sum", hostile, status=2),
            self.flipfold("reduce", "sum", "a.npy", "--device", hostile, status=2),
        ):
            shown = (done.stdout + done.stderr).decode()
            self.assertIn("é", shown)
            self.assertFalse(set(shown) & set("\x1b\r\x07\x9b\u202e"), shown)

    def test_a_no_break_space_is_named(self):
        Path("known").write_text("fail\u00a0reduce.sum sum f32 *\n")
        for words in (
            ("replay", "sum\u00a0f32[3]"),
            ("reduce", "sum", "a.npy", "--dims", "0,\u00a01"),
            ("reduce", "sum", "a.npy", "--dims\u00a00"),
            ("conform", *SMALL, "--expect", "known"),
        ):
            self.assertIn(b"no-break space", self.flipfold(*words, status=2).stderr)


class Headers(Command):
    def check(self, header):
        """Returns whether NumPy reads it."""
        text = header.encode() + b"\n"
        start = b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text
        self.file.write_bytes(start + bytes(i % 2 * (i % 61) for i in range(1, 2000)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                array = np.load(self.file)
            except (TypeError, ValueError):
                return False
            with self.subTest(header=header):
                self.flipfold("reverse", "a.npy", "-o", "b.npy", "--dims", "0")
                got, size = np.load("b.npy"), array.dtype.itemsize
                self.assertEqual((got.dtype, got.shape), (array.dtype, array.shape))
                data = self.file.read_bytes()[len(start):]
                flipped = b"".join(data[i * size:(i + 1) * size] for i in (2, 1, 0))
                self.assertTrue(Path("b.npy").read_bytes().endswith(b"\n" + flipped))
                if array.dtype.kind in "iuf" and size <= 8:
                    self.flipfold("reduce", "argmax", "a.npy", "-o", "b.npy")
                    self.assertEqual(np.load("b.npy"), array.argmax())
        return True

    def check_type(self, descr):
        return self.check(repr({"descr": descr, "fortran_order": False, "shape": (3,)}))

    def test_every_name_that_this_numpy_has_for_a_type(self):
        names = [name for name in np.sctypeDict if isinstance(name, str)]
        names += [order + code for order in ("", ">") for code in np.typecodes["All"]]
        self.assertGreater(sum(map(self.check_type, names)), 80)

    def test_records_subarrays_and_strings(self):
        for descr in (
            [],
            [("a", ("<f4", (2,)), (3,))],
            [(("title", "a"), "u1", 3), ("", "|V3"), ("b", [])],
            [("a", "S", 5), ["b", "U2", [2]]],
            "f4, (2,3)i2,3u1",
            ("<i4", (1,)),
            "datetime64[ms]",
            "=i2",
            "|f4",
            "<U0",
        ):
            self.assertTrue(self.check_type(descr), descr)

    def test_python_as_other_programs_write_it(self):
        for header in (
            """{u'descr': u"<f4", u'fortran_order': False, u'shape': (3L,)}""",
            """ {'shape':(0x3,),'fortran_order':(False),'descr':'''<''' 'i\\x34'} # a comment""",
            """{'descr': 'f8', 'fortran_order': True,\n 'shape': (+3, 1), 'descr': ('i2')}""",
        ):
            self.assertTrue(self.check(header), header)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
