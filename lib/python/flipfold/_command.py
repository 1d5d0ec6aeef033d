"""The files that the package carries besides Python's, and the `flipfold` script."""

import os
import signal
import sys
from pathlib import Path

PACKAGE = Path(__file__).parent
COMMAND = PACKAGE / "bin" / "flipfold"


def get_include() -> str:
    """Return the folder of the C and C++ headers, for a compiler's `-I`."""
    return str(PACKAGE / "include")


def get_library() -> str:
    """Return the path of the shared library, to link or load from another language."""
    return str(PACKAGE / "lib" / "libflipfold.so.0")


def main() -> None:
    """Become the command. Its adapters run on this Python, which has the user's libraries."""
    os.environ.setdefault("FLIPFOLD_PYTHON", sys.executable)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(COMMAND, ["flipfold", *sys.argv[1:]])
