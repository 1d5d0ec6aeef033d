"""Each example prints what its comments say, and each C++ sample in the docs is from an example.

usage: examples_test.py PROGRAM...
"""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent
ROOT = EXAMPLES.parent.parent


def squeezed(text):
    return " ".join(text.split())


def main(programs):
    sources = ""
    for program in map(Path, programs):
        source = (EXAMPLES / f"{program.name}.cpp").read_text()
        sources += source
        printed = subprocess.check_output([program.resolve(), "cpu"], text=True).splitlines()
        assert printed == re.findall(r"// prints: (.*)", source), (program, printed)

    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    samples = [s for page in pages for s in re.findall(r"(?s)```cpp\n(.*?)```", page.read_text())]
    assert samples
    for sample in samples:
        assert squeezed(sample) in squeezed(sources), sample


if __name__ == "__main__":
    main(sys.argv[1:])
