"""An example prints what its comments say; or, with none named, each sample is from an example.

usage: examples_test.py [PROGRAM [DEVICE]]
"""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent
ROOT = EXAMPLES.parent.parent


def squeezed(text):
    return " ".join(text.split())


def check_example(program, device="cpu"):
    done = subprocess.run([program.resolve(), device], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(done.returncode)  # 77, if its device is absent, is a skip.
    source = next(EXAMPLES.glob(f"{program.name}.c*")).read_text()
    assert done.stdout.splitlines() == re.findall(r"// prints: (.*)", source), done.stdout


def check_samples():
    sources = squeezed(
        "".join(path.read_text() for path in EXAMPLES.rglob("*.*") if path.suffix != ".pyc")
    )
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    block = re.compile(r"(?s)```(?:c|cpp|python|julia|cmake|meson|ini)\n(.*?)```")
    samples = [sample for page in pages for sample in block.findall(page.read_text())]
    calls = re.findall(r"(?m)^\| `(ff::.*?)`", (ROOT / "docs/equivalents.md").read_text())
    assert samples and calls
    samples += calls
    for sample in samples:
        assert squeezed(sample) in sources, sample


if __name__ == "__main__":
    if len(sys.argv) > 1:
        check_example(Path(sys.argv[1]), *sys.argv[2:])
    else:
        check_samples()
