#!/usr/bin/env python3
"""Join the spec's C++ blocks into one header: the oracle.

usage: extract.py OUTPUT CHAPTER...

Each block keeps its place in the chapter, so a compiler's message points into the prose.
"""

import re
import sys
from pathlib import Path

HEADERS = """algorithm array cmath complex cstddef cstdint cstring functional initializer_list
limits optional stdexcept string utility vector mpfr.h""".split()

BLOCK = re.compile(r"^```cpp\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def definitions(chapter: Path) -> list[str]:
    """Return the chapter's blocks, each under a #line directive."""
    text = chapter.read_text(encoding="utf-8")
    blocks = []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start(1)) + 1
        blocks.append(f'#line {line} "{chapter}"\n{match[1]}')
    return blocks


def oracle(chapters: list[Path]) -> str:
    """Return the header's text."""
    parts = ["#pragma once", *(f"#include <{name}>" for name in HEADERS), "namespace oracle {"]
    for chapter in chapters:
        parts += definitions(chapter)
    return "\n".join([*parts, "}  // namespace oracle", ""])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(oracle([Path(name) for name in sys.argv[2:]]), encoding="utf-8")
