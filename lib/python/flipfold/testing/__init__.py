"""Hold a function of your own to flipfold's specification, from one line of a test."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from flipfold.testing._declaration import Declaration, words
from flipfold.testing._kernel import make_adapter
from flipfold.testing._message import describe_failure, may_only_be_slow
from flipfold.testing._recording import record
from flipfold.testing._workers import run_forked, run_spawned

__all__ = ["assert_conforms", "case_input"]

Words = str | Iterable[str]


def assert_conforms(
    function: Callable[..., Any],
    op: str,
    types: Any = ("f32",),
    *,
    library: Literal["numpy", "torch"] = "numpy",
    device: Any = "cpu",
    axes: Words | None = None,
    ranks: int | Iterable[int] = range(6),
    layouts: Words | None = None,
    empty: bool = True,
    max_elements: int | None = None,
    result: Any = "default",
    options: Words = (),
    differences: Words = (),
    compiles: bool = False,
    effort: int = 25,
    seed: int = 0,
    timeout: float = 2.0,
    start_method: Literal["fork", "spawn"] | None = None,
) -> None:
    """Raise AssertionError unless `function(x, axis)` conforms, on enough evidence.

    The function runs in other processes, so it may crash or hang. It returns its result.

    Args:
        function: It gets `axis` as None, an integer or a tuple, and any `options` as keywords.
        op: "flip", or a reduction such as "sum".
        types: The element types that it takes, as "f32" or as its library's dtypes.
        library: Whose arrays it takes.
        device: Where PyTorch's tensors are, as in "cuda".
        axes: What it takes for `axis`: "none", "int", "tuple", or "last" for only the last axis.
            By default the first three, and no tuple for a position.
        ranks: The numbers of dimensions that it takes.
        layouts: "dense" for contiguous arrays alone, or any of "offset", "permuted", "gaps",
            "negative" and "broadcast". By default all that the library has.
        empty: Whether it takes an array with no elements.
        max_elements: The most that it takes.
        result: Its result's type, if that is not the spec's: "input", "f32" or "f64"; or for a
            position or a count, "i32".
        options: The keywords that it takes, of "keepdims", "init", "correction", "exact",
            "skip_nan", "where", "weights" and "segments".
        differences: The named conventions that it follows, such as "positive-zero-sum".
        compiles: Whether a new shape costs it a compile. It then gets fewer, and more time.
        effort: The percentage, from 5 to 100, of the cases that `flipfold conform` would try.
        seed: Another draws other cases.
        timeout: The seconds after which a small call has hung. A large one gets ten times as long.
        start_method: "fork" on the CPU. "spawn", which a GPU and JAX need, takes cloudpickle.
    """
    __tracebackhide__ = True  # For pytest, which then shows the caller's line.
    declared = Declaration(function, op, types, library, str(device), axes, words(options))
    supports = declared.line(ranks, layouts, empty, max_elements, result, words(differences))
    method = start_method or ("fork" if declared.device == "cpu" else "spawn")
    if method not in ("fork", "spawn"):
        raise ValueError(f"start_method is {method!r}, but must be 'fork' or 'spawn'")
    if not 5 <= effort <= 100 or seed < 0 or not timeout > 0:
        raise ValueError("effort must be from 5 to 100, seed at least 0, and timeout above 0")

    def conform(seconds: float) -> tuple[subprocess.CompletedProcess[str], Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results.json")
            command = ["conform", "--fail-fast", f"--effort={effort}", f"--seed={seed}"]
            command += [f"--case-timeout={seconds}", f"--json={path}"]
            run = run_forked if method == "fork" else run_spawned
            done = run(partial(make_adapter, declared, supports, compiles), command)
            return done, json.loads(path.read_text(encoding="utf-8")) if _has_text(path) else None

    done, results = conform(timeout)
    if done.returncode == 1 and results and may_only_be_slow(results):
        done, results = conform(10 * timeout)
    if done.returncode == 1 and results:
        raise AssertionError(describe_failure(results, declared))
    if results and results.get("absent"):
        raise ValueError(f"the run could not start: {' '.join(results['absent'].values())}")
    if done.returncode != 0:
        raise AssertionError(_reason(done, declared))


def case_input(line: str, name: str = "x", *, library: str = "numpy", device: Any = "cpu") -> Any:
    """Return the input of a case line, with its data and its strides.

    `name` may also be "where", "weights" or "segments". A failure's message calls this where an
    array is too large to be written out.
    """
    arrays = record(line).arrays
    if name not in arrays:
        raise ValueError(f"name is {name!r}, but that case has only {', '.join(arrays)}")
    return arrays[name].rebuild(library, str(device))


def _has_text(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _reason(done: subprocess.CompletedProcess[str], declared: Declaration) -> str:
    said = done.stderr.partition("flipfold: ")[2].strip() or f"exit status {done.returncode}"
    return f"{declared.name} was not shown to conform: {said}"
