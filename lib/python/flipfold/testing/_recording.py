"""The arguments of a case line, got by replaying it on an adapter that only writes them down."""

from __future__ import annotations

import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flipfold_adapter import Adapter, Bytes, Call, Layout

from flipfold.testing._declaration import FEATURES
from flipfold.testing._kernel import ARRAYS, host_adapter, keywords_of
from flipfold.testing._workers import run_forked


@dataclass
class Placed:
    """An array, and the whole buffer that it lies in."""

    buffer: Bytes
    layout: Layout

    def rebuild(self, library: str, device: str) -> Any:
        adapter = host_adapter(library, device)
        return adapter.view(adapter.upload(self.buffer), self.layout)


@dataclass
class Recording:
    arrays: dict[str, Placed]
    dims: tuple[int, ...] | None
    keywords: dict[str, Any]  #: All but the arrays.


class _Recorder(Adapter):
    def __init__(self, op: str, path: Path) -> None:
        self.supports = [f"ops={op} features=exact_mean,{','.join(FEATURES)}"]
        self.path = path

    def view(self, buffer: Any, layout: Layout) -> Placed:
        return Placed(buffer, layout)

    def run(self, call: Call) -> None:
        keywords = keywords_of(call)
        arrays = {name: keywords.pop(name) for name in ARRAYS if name in keywords}
        recording = Recording({"x": call.source, **arrays}, call.dims, keywords)
        if not self.path.exists():  # It fails the case, and any later call is a smaller one.
            self.path.write_bytes(pickle.dumps(recording))


def record(line: str) -> Recording:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording")
        op = line.strip().partition(" ")[0]
        done = run_forked(lambda: _Recorder(op, path), ["replay", line])
        if not path.exists():
            raise ValueError(done.stderr.strip() or f"{line!r} is not a call that can be made")
        recording: Recording = pickle.loads(path.read_bytes())
        return recording
