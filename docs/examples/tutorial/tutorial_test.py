"""Follows docs/adapters.md: finds the kernel's bug, sees what the page shows, and fixes it.

usage: tutorial_test.py FLIPFOLD (opencl ADAPTER | python | julia)
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = (HERE.parent.parent / "adapters.md").read_text()


def conform(*command, only=()):
    words = [sys.argv[1], "conform", "--target", "exec:" + shlex.join(map(str, command))]
    done = subprocess.run([*words, *only], capture_output=True, text=True)
    print(done.stdout[-3000:], done.stderr)
    return done.returncode, done.stdout


def follow_opencl(adapter):
    status, printed = conform(adapter, HERE / "sum_rows.cl", only=["--filter", "view.size"])
    assert status == 1
    case, detail = printed.split("\nfail: view.size on ")[1].splitlines()[1:3]
    assert f"{case}\n{detail}\n" in PAGE

    wrong, right = (PAGE.split(f"\n{sign}")[-1].splitlines()[0] for sign in ("-    ", "+    "))
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as fixed:
        fixed.write((HERE / "sum_rows.cl").read_text().replace(wrong, right))
        fixed.flush()
        assert conform(adapter, fixed.name, only=["--effort", "10"])[0] == 0


def follow_python():
    if subprocess.run([sys.executable, "-c", "import numpy"]).returncode != 0:
        sys.exit(77)
    status, printed = conform(sys.executable, HERE / "adapter.py", only=["--filter", "*.nan"])
    assert status == 1 and "\nfail: reduce.extreme.nan on " in printed


def follow_julia():
    if shutil.which("julia") is None:
        sys.exit(77)
    assert conform("julia", HERE / "adapter.jl")[0] == 0


if __name__ == "__main__":
    globals()["follow_" + sys.argv[2]](*sys.argv[3:])
