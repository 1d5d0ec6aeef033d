"""Runs the manual's shell samples, in order, each cut down to one clause or one small case.

usage: shell_test.py FLIPFOLD
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
except ImportError:
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
# These build the project or fetch a peer; or the tests of packaging or the tutorial run them.
ELSEWHERE = re.compile(
    r"(\S+=\S+ )*\./run|micromamba|tar |meson |cmake |g\+\+ |gcc |pip |.*sum_rows"
)
SHORTENED = """#!/bin/sh
case "$*" in
  conform*--cases*) ;;
  conform*) set -- "$@" --filter dims.bounds ;;
  parity*--case\\ *) set -- "$@" --only --target cpu --rounds 3 ;;
  parity*--cases*) ;;
  parity*) set -- "$@" --rounds 3 --case 'sum f32[1000]' ;;
esac
exec "$FLIPFOLD" "$@"
"""
ADAPTER = f"""#!/bin/sh
exec '{sys.executable}' "$FLIPFOLD_ADAPTERS/numpy_adapter.py"
"""


def prepare(folder):
    (folder / "build").mkdir()
    scripts = {"build/flipfold": SHORTENED, "mine": ADAPTER, "new": ADAPTER, "old": ADAPTER}
    for name, text in scripts.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    (folder / "mine.txt").write_text("sum f32[1000]\n")
    np.save(folder / "image.npy", np.arange(12, dtype="u1").reshape(2, 2, 3))
    return "flipfold conform --target cpu --json old.json; cp old.json new.json"


def samples(page):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", page.read_text())
    lines = "".join(blocks).replace("--hunt 3600", "--hunt 5 --cases mine.txt").splitlines()
    return [line for line in lines if not ELSEWHERE.match(line)]


def main():
    count = 0
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        with tempfile.TemporaryDirectory() as name:
            lines = samples(page)
            path = f"{name}/build:{os.environ['PATH']}"
            variables = {**os.environ, "FLIPFOLD": str(Path(sys.argv[1]).resolve()), "PATH": path}
            script = "\n".join([prepare(Path(name)), *lines] if lines else [])
            subprocess.run(["sh", "-exc", script], cwd=name, env=variables, check=True)
            count += len(lines)
    assert count > 10


if __name__ == "__main__":
    main()
