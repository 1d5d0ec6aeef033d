"""Runs the command on an adapter that exists only in this process.

The command starts a worker whenever it needs one, and kills one that hangs. Each must have the
function under test, which may be a closure. So each is a fork of this process, made when a relay
that the command has started asks for it; or else a new Python that unpickles the function.
"""

from __future__ import annotations

import contextlib
import faulthandler
import os
import pickle
import selectors
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

import flipfold_adapter
from flipfold_adapter import Adapter

from flipfold._command import COMMAND

MakeAdapter = Callable[[], Adapter]
Done = subprocess.CompletedProcess[str]


@contextlib.contextmanager
def _started(
    words: list[str], worker: list[str], errors: Path
) -> Iterator[subprocess.Popen[bytes]]:
    target = f"--target=function=exec:{shlex.join([sys.executable, *worker])}"
    with errors.open("wb") as file:
        nothing = subprocess.DEVNULL
        command = subprocess.Popen(
            [COMMAND, *words, target], stdin=nothing, stdout=nothing, stderr=file
        )
    try:
        yield command
    finally:
        command.kill()  # Its workers end with it.
        command.wait()


def _done(command: subprocess.Popen[bytes], errors: Path) -> Done:
    return subprocess.CompletedProcess(
        command.args, command.returncode, "", errors.read_text("utf-8")
    )


def _serve(make: MakeAdapter) -> None:
    warnings.simplefilter("ignore")  # The suite overflows on purpose, and a filter might raise.
    faulthandler.enable(sys.stderr)
    make().serve()


def run_spawned(make: MakeAdapter, words: list[str]) -> Done:
    try:
        import cloudpickle  # type: ignore[import]
    except ImportError:
        raise ImportError("a process that is not a fork needs: pip install cloudpickle") from None
    with tempfile.TemporaryDirectory() as folder:
        saved, errors = Path(folder, "adapter"), Path(folder, "errors")
        saved.write_bytes(cloudpickle.dumps(make))
        start = f"from {__name__} import serve_pickled; serve_pickled({str(saved)!r})"
        with _started(
            words, ["-I", "-c", f"import sys; sys.path[:] = {sys.path!r}; {start}"], errors
        ) as command:
            command.wait()
        return _done(command, errors)


def serve_pickled(path: str) -> None:
    _serve(pickle.loads(Path(path).read_bytes()))


def _become_worker(make: MakeAdapter, relay: socket.socket, files: list[int]) -> NoReturn:
    """In a fork, which must never return into the test."""

    def serve() -> None:
        try:
            _serve(make)
            os._exit(0)
        except SystemExit as leaving:
            os._exit(leaving.code if isinstance(leaving.code, int) else 1)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    try:
        os.setpgid(0, 0)
        output, errors, flipfold_adapter.SOCKET, flipfold_adapter.MEMORY = files
        os.dup2(output, 1)
        os.dup2(errors, 2)
        sys.stdout, sys.stderr = (open(n, "w", buffering=1, closefd=False) for n in (1, 2))
        os.environ["FLIPFOLD_PROTOCOL"] = str(flipfold_adapter.PROTOCOL)
        # OpenMP would wait for ever for the threads that this one had before the fork.
        threading.Thread(target=serve).start()
        relay.recv(1)  # Until the relay is gone, which matters if the test is killed.
    finally:
        os._exit(1)


class _Forks:
    """The workers, each with the connection of its relay."""

    def __init__(self, make: MakeAdapter, listener: socket.socket) -> None:
        self.make = make
        self.listener = listener
        self.workers: dict[int, socket.socket] = {}

    def start(self) -> None:
        relay = self.listener.accept()[0]
        files = socket.recv_fds(relay, 1, 4)[1]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of a fork in a process that has threads.
            worker = os.fork()
        if worker == 0:
            _become_worker(self.make, relay, files)
        self.workers[worker] = relay
        for file in files:
            os.close(file)

    def end(self, worker: int) -> None:
        """Kill what is left of it, and tell its relay how it ended."""
        for whom in (worker, -worker):
            with contextlib.suppress(ProcessLookupError):
                os.kill(whom, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        with self.workers.pop(worker) as relay, contextlib.suppress(BrokenPipeError):
            relay.send(str(status).encode())

    def tend(self) -> None:
        """Start a worker for a new relay, and end each one that has exited or lost its relay."""
        with selectors.PollSelector() as selector:
            for connection in (self.listener, *self.workers.values()):
                selector.register(connection, selectors.EVENT_READ)
            ready = [key.fileobj for key, _ in selector.select(timeout=0.02)]
        for worker, relay in list(self.workers.items()):
            if relay in ready or os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                self.end(worker)
        if self.listener in ready:
            self.start()


def run_forked(make: MakeAdapter, words: list[str]) -> Done:
    # A socket's path is short, and a test's own temporary folder may not be.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        address, errors = Path(folder, "socket"), Path(folder, "errors")
        listener.bind(str(address))
        listener.listen()
        forks = _Forks(make, listener)
        relay = ["-I", "-S", str(Path(__file__).with_name("_relay.py")), str(address)]
        try:
            with _started(words, relay, errors) as command:
                while command.poll() is None:
                    forks.tend()
        finally:
            for worker in list(forks.workers):
                forks.end(worker)
        return _done(command, errors)
