"""Life in a Python process, and what the package carries."""

import ctypes
import importlib.metadata
import os
import subprocess
import sys
import threading
from pathlib import Path

import flipfold as ff
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]
SCRIPT = Path(sys.executable).with_name("flipfold")


def output(*command, **variables):
    environment = {**os.environ, **variables}
    return subprocess.check_output(command, env=environment, text=True, timeout=200)


def python(code, **variables):
    return output(sys.executable, "-c", code, **variables)


def test_another_thread_runs_during_a_large_call():
    """With so long an interval, a thread that waits for the GIL gets it only if it is let go."""
    x, seen, interval = (
        np.broadcast_to(np.ones(1 << 12), (1 << 12, 1 << 12)),
        [],
        sys.getswitchinterval(),
    )
    gate = threading.Lock()
    gate.acquire()
    other = threading.Thread(target=lambda: seen.append(gate.acquire()))
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        calls = 0
        while not seen and calls < 1000:
            calls += int(ff.sum(x, threads=1) > 0)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("imports", ["torch, flipfold", "flipfold, torch"])
def test_it_lives_with_pytorch_and_after_a_fork(imports):
    code = f"""if True:
        import {imports}, os
        x = torch.ones(1 << 23)
        assert flipfold.sum(x, threads=2) == x.sum()
        if os.fork() == 0:
            os._exit(int(flipfold.sum(x, threads=2).item()) >> 20)
        print(os.waitstatus_to_exitcode(os.wait()[1]))"""
    assert python(code) == "8\n"


def test_it_needs_only_numpy():
    needs = importlib.metadata.requires("flipfold")
    assert [one for one in needs if "extra" not in one] == ["numpy>=1.23"]
    code = (
        "import sys, flipfold.testing; print(*sys.modules); print(open('/proc/self/maps').read())"
    )
    loaded = python(code)
    assert "libflipfold" in loaded
    for name in ("torch ", "jax", "cloudpickle", "typing_extensions", "libOpenCL", "libcuda"):
        assert name not in loaded


def test_the_command_runs_with_opencl_and_without_its_loader(tmp_path):
    assert "opencl:0" in output(SCRIPT, "devices")
    assert "pass" in output(SCRIPT, "replay", "sum i32[9]", "--target", "opencl")
    (tmp_path / "libOpenCL.so.1").write_text("not a library")
    assert "opencl    absent" in output(SCRIPT, "devices", LD_LIBRARY_PATH=tmp_path)


def test_the_command_finds_this_pythons_libraries():
    printed = output(
        sys.executable, "-m", "flipfold", "replay", "sum f32[9]", "--target", "torch", PATH="/bin"
    )
    assert printed.startswith("torch: pass")


def test_a_program_in_c_can_use_its_library(tmp_path):
    source, library = ROOT / "docs/examples/from_c.c", Path(ff.get_library())
    output(
        "gcc",
        source,
        "-I",
        ff.get_include(),
        library,
        f"-Wl,-rpath,{library.parent}",
        "-o",
        tmp_path / "a",
    )
    assert output(tmp_path / "a").startswith("15 6\n")
    assert ctypes.CDLL(library).flipfold_reverse(None, None, None) == 1


def test_it_is_typed_and_documented(tmp_path):
    assert all(getattr(ff, name).__doc__ for name in ff.__all__)
    (tmp_path / "use.py").write_text(
        "import flipfold as ff, numpy as np\n"
        "ff.sum(np.ones(3), axis=(0,), exact=True, where=[True])\n"
        "ff.var(np.ones(3), exact=True)\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "use.py"], cwd=tmp_path, capture_output=True, text=True
    )
    errors = [line for line in checked.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1 and errors[0].startswith(
        'use.py:3: error: Unexpected keyword argument "exact"'
    )
