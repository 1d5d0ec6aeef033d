"""An adapter for the tests. It sums i32 and f32, and misbehaves as it is told, mostly at length 67.

usage: mock_adapter_test.py BEHAVIOUR [WORDS_TO_SET_IN_ITS_SUPPORTS_LINE]
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
from flipfold_adapter import Adapter, Unsupported

BEHAVIOURS = sys.argv[1].split("+")
USUAL_LINE = (
    "ops=sum types=i32,f32 results=default forms=into dims=omitted,one options=none"
    " elements=1:20000 layouts=dense out_layouts=dense checks=none"
)
WORDS = {word.split("=")[0]: word for word in USUAL_LINE.split() + sys.argv[2:]}


class Mock(Adapter):
    name = "mock"
    version = "7"
    device = "abacus:0" if "elsewhere" in BEHAVIOURS else "cpu"
    supports = [" ".join(WORDS.values())]
    f64 = "no-f64" not in BEHAVIOURS
    subnormals = "says-it-flushes" not in BEHAVIOURS
    compiles = "compiles-late" in BEHAVIOURS or "grows" in BEHAVIOURS
    more_fields = {"driver": "beads 2"}

    calls = 0
    longest = 0

    def prepare(self, call):
        if "alone" in BEHAVIOURS:
            self.expect_the_others_to_be_stopped()
        if "slow-compile" in BEHAVIOURS and call.source.shape == (67,):
            print("building the kernel", file=sys.stderr)
            time.sleep(1.5)

    def run(self, call):
        self.calls += 1
        if "slow-once" in BEHAVIOURS and self.calls == 1:
            time.sleep(0.5)
        if "compiles-late" in BEHAVIOURS and self.calls == 1:
            time.sleep(10.5)
        if "grows" in BEHAVIOURS and self.calls == 1:
            with open("starts", "a") as log:
                print("start", file=log)
                if log.tell() == len("start\n"):
                    self.kept = b"1" * (2200 << 20)
        if "allocating" in BEHAVIOURS and self.calls == 1:
            self.expect_a_freed_block_to_be_used_again()
        if "logs" in BEHAVIOURS:
            with open("calls", "a") as log:
                print(call.source.shape, call.dims, zlib.crc32(call.source.tobytes()), file=log)
        if "chatty" in BEHAVIOURS:
            print("done\n\n" + "\xff" * 100_000)
        if call.source.shape == (67,):
            self.misbehave()
        if "declines" in BEHAVIOURS and call.source.size > 16:
            raise Unsupported("out of beads")
        result = self.right_result(call)
        if "stale" in BEHAVIOURS and call.source.size == 5 and self.longest > 100:
            result += 1
        self.longest = max(self.longest, call.source.size)
        if "wrong-once" in BEHAVIOURS and call.source.size > 40 and not Path("erred").exists():
            Path("erred").touch()
            result += 1
        if "wrong-i32" in BEHAVIOURS and call.source.dtype.kind == "i" and call.source.size > 40:
            result += 1
        if "wrong-f32" in BEHAVIOURS and call.source.dtype.kind == "f" and call.source.size > 40:
            result = result * 0 + 12345
        if "minus-zero" in BEHAVIOURS and call.dims is None and np.all(np.signbit(call.source)):
            result = result if result else -0.0
        if "wrong-at-4" in BEHAVIOURS and call.items_per_thread == 4:
            result += 1
        if "short" in BEHAVIOURS:
            result = call.source[:-100_000].sum()
        if "serial" in BEHAVIOURS:
            result = np.cumsum(call.source)[-1]
        if "no-tail" in BEHAVIOURS and call.source.size > 40:
            result = call.source.ravel()[:-1].sum()
        if call.form == "alloc":
            return np.asarray(result, call.destination.dtype)
        call.destination[...] = result

    def right_result(self, call):
        if call.op == "argmax":
            assert call.destination.dtype == np.uint32
            position = np.argmax(call.source)
            return position % 256 if "narrow-position" in BEHAVIOURS else position
        terms, is_float = call.source, call.source.dtype.kind == "f"
        if "flushes" in BEHAVIOURS:
            terms = np.where(abs(terms) < np.finfo(terms.dtype).tiny, terms * 0, terms)
        if call.op == "logsumexp":
            return self.logsumexp(terms.ravel())
        if call.op == "mean":
            return np.sum(terms.astype(np.float64) * (1 / terms.size))
        assert call.init is None or type(call.init) is (float if is_float else int)
        return np.sum(terms, call.dims, np.float64 if is_float else None, initial=call.init or 0)

    def logsumexp(self, terms):
        shift = 0 if "unshifted" in BEHAVIOURS else terms.max()
        if not np.isfinite(shift) and "shifts-infinity" not in BEHAVIOURS:
            return shift
        scaled = np.exp(terms - shift)
        return shift + np.log(scaled.cumsum()[-1] if "one-total" in BEHAVIOURS else scaled.sum())

    def expect_the_others_to_be_stopped(self):
        """On a busy machine, one that has been signalled may yet be waiting for a core."""
        (other,) = [path.stem for path in Path().glob("*.pid") if path.stem != str(os.getpid())]
        for _ in range(500):
            if Path(f"/proc/{other}/stat").read_text().rpartition(") ")[2][0] == "T":
                return
            time.sleep(0.01)
        raise AssertionError("the other worker was not stopped")

    def expect_a_freed_block_to_be_used_again(self):
        libc, block, seen = ctypes.CDLL(None), ctypes.c_void_p(), set()
        for _ in range(12):
            libc.posix_memalign(ctypes.byref(block), 64, 1 << 28)
            seen.add(block.value >> 27)
            libc.free(block)
        assert len(seen) <= 3, seen

    def misbehave(self):
        if "crash" in BEHAVIOURS or ("crash-later" in BEHAVIOURS and self.calls > 5):
            print("my last words <&>", file=sys.stderr, flush=True)
            os.kill(os.getpid(), signal.SIGSEGV)
        if "garble" in BEHAVIOURS:
            os.write(3, b"\x00\x01 what\n")
        if "truncate" in BEHAVIOURS:
            os.ftruncate(4, 0)
        if "hang" in BEHAVIOURS:
            child = subprocess.Popen(["sleep", "600"])
            Path("hanging").write_text(f"{os.getpid()} {child.pid}")
            time.sleep(600)


if "alone" in BEHAVIOURS:
    Path(f"{os.getpid()}.pid").touch()
Mock().serve()
