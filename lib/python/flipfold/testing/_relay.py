"""What the command takes for a worker. It hands its files to a fork of the test, and ends with it.

usage: _relay.py SOCKET
"""

import contextlib
import resource
import signal
import socket
import sys

with socket.socket(socket.AF_UNIX) as test:
    test.connect(sys.argv[1])
    socket.send_fds(test, [b"."], [1, 2, 3, 4])
    status = int(test.recv(16) or 1)
if status < 0:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(-status, signal.SIG_DFL)
    signal.raise_signal(-status)
sys.exit(status)
