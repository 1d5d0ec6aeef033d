"""Makes a Python program a target of `flipfold conform`. docs/adapters.md is the tutorial.

Derive from Adapter, give it a `name`, `supports` and `run`, and call `serve()` on one. For a
device, also give it `upload`, `view`, `synchronize` and `download`. It needs NumPy.
"""

from __future__ import annotations

import mmap
import os
import sys
import time
import traceback
from dataclasses import dataclass, replace
from typing import Any, Iterable, Mapping, Sequence

import numpy as np
import numpy.typing as npt

PROTOCOL, SOCKET, MEMORY = 1, 3, 4

Bytes = npt.NDArray[np.uint8]
Fields = dict[str, str]
Reply = tuple[str, Iterable[tuple[str, object]]]


class Refused(Exception):
    """The library refused an argument. Any other exception from a hook is a failure."""


class Unsupported(Exception):
    """The library does not offer this call, and `supports` could not say so."""


@dataclass(frozen=True)
class Layout:
    """Where a view lies in its buffer. The offset is in bytes, and the strides in elements."""

    type: str
    element_bytes: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's type. For bf16 and opaque elements, that is raw bytes."""
        kind = "b" if self.type == "bool" else "V" if self.type[0] == "b" else self.type[0]
        return np.dtype(f"{kind}{self.element_bytes}")


@dataclass(frozen=True)
class Call:
    """The arrays are what `view` made. There is a destination whatever the form."""

    line: str
    op: str
    form: str
    source: Any
    destination: Any
    dims: tuple[int, ...] | None
    range: tuple[int, ...] | None
    keepdims: bool
    map: str
    init: int | float | complex | None
    dtype: str | None
    items_per_thread: int | None
    block_size: int | None
    threads: int | None
    exact: bool = False  # Only an adapter that declares these `features` is given them.
    operator: str | None = None
    group: tuple[int, ...] | None = None
    correction: float | None = None
    skip_nan: bool = False
    where: Any = None  # These two have their own shapes, and broadcast.
    weights: Any = None
    segments: Any = None
    indices: Any = None  # An output.
    batch_invariant: bool = False


class Adapter:
    """The hooks. As they are here, they serve a library that takes NumPy's arrays."""

    name = "unnamed"
    version = ""
    #: Each as in "ops=sum,max types=f32 layouts=dense". A call must fit one.
    supports: Sequence[str] = ()
    #: Targets that give the same one are timed against each other.
    device = "cpu"
    hardware = ""
    #: Whether a new kind of call costs a compile, so that the suite should draw few kinds.
    compiles = False
    #: Whether the device has f64 arithmetic, and whether its f32 arithmetic has subnormals.
    f64 = True
    subnormals = True
    #: An emulated device gets no large arrays, and is not timed.
    emulated = False
    #: Any of the protocol's other fields, such as "driver".
    more_fields: Mapping[str, object] = {}
    #: The exceptions with which the library refuses an argument.
    refusals: tuple[type[Exception], ...] = ()

    def upload(self, data: Bytes) -> Any:
        """Copy a whole buffer, guard bands and all, to memory that is aligned to 64 bytes."""
        room = np.empty(data.size + 64, np.uint8)
        start = -room.ctypes.data % 64
        buffer = room[start:][: data.size]
        buffer[:] = data
        return buffer

    def view(self, buffer: Any, layout: Layout) -> Any:
        """Return the library's own array over a buffer, with no copy."""
        strides = [stride * layout.element_bytes for stride in layout.strides]
        return np.ndarray(layout.shape, layout.dtype, buffer, layout.offset, strides)

    def prepare(self, call: Call) -> None:
        """Do what is not to be timed, such as compiling. It has a time limit of its own."""

    def forget(self) -> None:
        """Let go of what `prepare` kept, before the next call's buffers are made."""

    def run(self, call: Call) -> Any:
        """Write `call.destination`; or return a result, for `deliver`.

        With `call.indices`, write those too, or return the values and the indices as a pair.
        """
        raise NotImplementedError

    def synchronize(self) -> None:
        """Wait for the device."""

    def deliver(self, result: Any, destination: Any) -> None:
        """Copy a result that `run` returned, which must need no conversion."""
        got = (result.dtype, tuple(result.shape))
        due = (destination.dtype, tuple(destination.shape))
        if got != due:
            raise TypeError(f"returned the type and shape {got}, and not {due}")
        destination[...] = result

    def download(self, buffer: Any) -> Bytes:
        """Return a whole buffer's bytes."""
        return np.asarray(buffer)

    def serve(self) -> None:
        """Answer flipfold until it is done."""
        if "FLIPFOLD_PROTOCOL" not in os.environ:
            sys.exit("This is an adapter. Run: flipfold conform --target 'exec:THIS-COMMAND'")
        _Session(self).serve()


def unavailable(reason: str) -> None:
    """Tell flipfold that the library or the device is not there, and exit."""
    _send("unavailable", [("message", reason)])
    sys.exit(2)


def _send(verb: str, fields: Iterable[tuple[str, object]] = ()) -> None:
    sys.stdout.flush()  # What was printed belongs to this call.
    lines = [f"{key} {line}" for key, value in fields for line in str(value).split("\n")]
    with open(SOCKET, "wb", closefd=False) as socket:
        socket.write("\n".join([verb, *lines, "\n"]).encode(errors="replace"))


def _integers(text: str) -> tuple[int, ...]:
    return tuple(int(word) for word in text.split(",") if word)


def _init(text: str, result_type: str) -> int | float | complex:
    """A number of the accumulator's kind, unless that cannot hold it and the call is invalid."""
    number = complex(text)
    if result_type in ("c64", "c128") or number.imag != 0:
        return number
    if result_type in ("f16", "bf16", "f32", "f64") or not number.real.is_integer():
        return number.real
    return int(text) if text.lstrip("-").isdigit() else int(number.real)


class _Session:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.loaded: Call | None = None
        self.buffers: list[Any] = []
        self.shared: Bytes = np.empty(0, np.uint8)

    def serve(self) -> None:
        keys = ("name", "version", "device", "hardware")
        hello: list[tuple[str, object]] = [(key, getattr(self.adapter, key)) for key in keys]
        flags = ("compiles", "f64", "subnormals", "emulated")
        hello += [(key, int(bool(getattr(self.adapter, key)))) for key in flags]
        hello += [("protocol", PROTOCOL), *self.adapter.more_fields.items()]
        _send("hello", hello + [("supports", line) for line in self.adapter.supports])
        lines: list[str] = []
        for line in open(SOCKET, encoding="utf-8", closefd=False):
            if line != "\n":
                lines.append(line[:-1])
                continue
            fields = dict(entry.partition(" ")[::2] for entry in lines[1:])
            _send(*self.guarded(self.answer, lines[0], fields))
            lines = []

    def guarded(self, action: Any, *arguments: Any) -> Reply:
        try:
            reply: Reply = action(*arguments)
            return reply
        except Unsupported as error:
            return "unsupported", [("message", error)]
        except Exception as error:
            if isinstance(error, (Refused, *self.adapter.refusals)):
                return "refused", [("message", error)]
            traceback.print_exc()
            return "failed", [("message", f"{type(error).__name__}: {error}")]

    def answer(self, verb: str, fields: Fields) -> Reply:
        if verb == "time" and self.loaded:
            return self.time(self.loaded, fields)
        if verb not in ("run", "load", "upload"):
            raise Unsupported(f"no verb {verb}")
        self.loaded = None
        starts, sizes = _integers(fields["starts"]), _integers(fields["sizes"])
        home = int(fields["destination.buffer"])
        result_start = int(fields.get("result_start", 0))
        end = result_start + sizes[home] if verb == "load" else starts[-1] + sizes[-1]
        if end >= self.shared.size:  # Mapping it again would cost more than most calls.
            self.shared = np.frombuffer(mmap.mmap(MEMORY, end + 1), np.uint8)
        parts = [self.shared[start:][:size] for start, size in zip(starts, sizes)]
        # On the host, a call that is not to be timed is made where its buffers lie.
        is_on_host = getattr(self.adapter.upload, "__func__", None) is Adapter.upload
        needs_no_copy = verb == "run" and is_on_host
        if "uploaded" not in fields:
            self.adapter.forget()
            self.buffers.clear()
            self.buffers += parts if needs_no_copy else map(self.adapter.upload, parts)
        if verb == "upload":
            return "done", []
        buffers = self.buffers
        call = self.call(fields, buffers)
        reply = self.guarded(self.run, call)
        if verb == "load":
            self.loaded = call
            if reply[0] == "done":
                self.shared[result_start:end] = self.adapter.download(buffers[home])
        elif reply[0] != "failed":  # After a refusal too, which must have written nothing.
            for part, buffer in zip(parts, buffers):
                part[:] = self.adapter.download(buffer)
        return reply

    def call(self, fields: Fields, buffers: list[Any]) -> Call:
        def view(side: str) -> Any:
            if f"{side}.type" not in fields:
                return None
            layout = Layout(
                fields[f"{side}.type"],
                int(fields[f"{side}.element_bytes"]),
                int(fields[f"{side}.offset"]),
                _integers(fields[f"{side}.shape"]),
                _integers(fields[f"{side}.strides"]),
            )
            return self.adapter.view(buffers[int(fields[f"{side}.buffer"])], layout)

        def optional(key: str, read: Any) -> Any:
            return read(fields[key]) if key in fields else None

        return Call(
            line=fields["case"],
            op=fields["op"],
            form=fields["form"],
            source=view("source"),
            destination=view("destination"),
            dims=optional("dims", _integers),
            range=optional("range", _integers),
            keepdims="keepdims" in fields,
            map=fields.get("map", "identity"),
            init=optional("init", lambda text: _init(text, fields["destination.type"])),
            dtype=fields.get("dtype"),
            items_per_thread=optional("items_per_thread", int),
            block_size=optional("block_size", int),
            threads=optional("threads", int),
            exact="exact" in fields,
            operator=fields.get("operator"),
            group=optional("group", _integers),
            correction=optional("correction", float),
            skip_nan="skip_nan" in fields,
            where=view("where"),
            weights=view("weights"),
            segments=view("segments"),
            indices=view("indices"),
            batch_invariant="batch_invariant" in fields,
        )

    def run(self, call: Call) -> Reply:
        start = time.perf_counter_ns()
        self.adapter.prepare(call)
        _send("running")
        result = self.adapter.run(call)
        self.adapter.synchronize()
        taken = time.perf_counter_ns() - start
        is_pair = call.indices is not None and result is not None
        for got, due in zip(result if is_pair else [result], (call.destination, call.indices)):
            try:
                if got is not None and got is not due:
                    self.adapter.deliver(got, due)
            except TypeError as error:  # Not the library's refusal, whatever `refusals` has.
                return "failed", [("message", error)]
        return "done", [("nanoseconds", taken)]

    def time(self, call: Call, fields: Fields) -> Reply:
        knobs = {
            key: int(fields[key]) for key in ("items_per_thread", "block_size") if key in fields
        }
        call = replace(call, **knobs)
        self.adapter.prepare(call)
        _send("running")
        start = time.perf_counter_ns()
        for _ in range(int(fields["repeats"])):
            self.adapter.run(call)
        self.adapter.synchronize()
        return "done", [("nanoseconds", time.perf_counter_ns() - start)]
