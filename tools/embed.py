#!/usr/bin/env python3
"""Write a C++ header that holds text files, so that nothing is read from disk at run time.

usage: embed.py OUTPUT NAMESPACE FILE...

`move.cl` becomes the string_view `move_cl`. The array `files` has every name and text.
"""

import re
import sys
from pathlib import Path


def literal(text: str) -> str:
    """Return `text` as a C++ string literal, a line at a time."""
    lines = []
    for line in text.encode().splitlines(keepends=True):
        plain = [chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in line]
        lines.append('    "' + "".join(plain) + '"')
    return "\n".join(lines) or '""'


def header(namespace: str, paths: list[Path]) -> str:
    """Return the header's text."""
    names = {path: re.sub(r"\W", "_", path.name) for path in paths}
    parts = ["#pragma once", "#include <array>", "#include <string_view>", "#include <utility>"]
    parts.append(f"namespace {namespace} {{")
    for path, name in names.items():
        text = literal(path.read_text(encoding="utf-8"))
        parts.append(f"inline constexpr std::string_view {name} =\n{text};")
    entry = "std::pair<std::string_view, std::string_view>"
    entries = ", ".join(f'{{"{path.name}", {name}}}' for path, name in names.items())
    parts.append(f"inline constexpr std::array<{entry}, {len(paths)}> files{{{{{entries}}}}};")
    parts.append("}")
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(
        header(sys.argv[2], [Path(name) for name in sys.argv[3:]]), encoding="utf-8"
    )
