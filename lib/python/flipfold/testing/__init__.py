"""Hold a function of your own to flipfold's specification, from one line of a test."""

from __future__ import annotations

import itertools
import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from flipfold.testing._declaration import Declaration, words
from flipfold.testing._kernel import make_adapter
from flipfold.testing._message import describe_failure, describe_variance, may_only_be_slow
from flipfold.testing._recording import record
from flipfold.testing._workers import Done, run_forked, run_spawned

__all__ = ["assert_batch_invariant", "assert_conforms", "case_input"]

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
            "skip_nan", "where", "weights", "segments" and "batch_invariant".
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
    run = _runner(declared, supports, compiles, start_method)
    if not 5 <= effort <= 100 or seed < 0 or not timeout > 0:
        raise ValueError("effort must be from 5 to 100, seed at least 0, and timeout above 0")

    command = ["conform", "--fail-fast", f"--effort={effort}", f"--seed={seed}"]
    done, results = run([*command, f"--case-timeout={timeout}"])
    if done.returncode == 1 and results and may_only_be_slow(results):
        done, results = run([*command, f"--case-timeout={10 * timeout}"])
    if done.returncode == 1 and results:
        raise AssertionError(describe_failure(results, declared))
    if results and results.get("absent"):
        raise ValueError(f"the run could not start: {' '.join(results['absent'].values())}")
    if done.returncode != 0:
        raise AssertionError(f"{declared.name} was not shown to conform: {_reason(done)}")


def assert_batch_invariant(
    function: Callable[..., Any],
    op: str = "sum",
    types: Any = ("f32",),
    *,
    shapes: Iterable[Sequence[int]] = ((256, 4096), (32, 151936)),
    axis: int | Sequence[int] = -1,
    library: Literal["numpy", "torch"] = "numpy",
    device: Any = "cpu",
    result: Any = "default",
    compiles: bool = False,
    time_limit: float = 120.0,
    start_method: Literal["fork", "spawn"] | None = None,
) -> None:
    """Raise AssertionError unless each result of `function(x, axis)` keeps its bits in any batch.

    For each shape, it tries every number of results from 1 to the shape's, on contiguous arrays.
    It does not check that the results are right: `assert_conforms` does.

    Args:
        shapes: The largest batches, with the lengths of row that you serve.
        axis: What the function is to reduce.
        time_limit: The seconds for each shape and type. It fails if they are not enough.

    The other arguments are those of `assert_conforms`.
    """
    __tracebackhide__ = True
    dims = [int(dim) for dim in (axis if isinstance(axis, Iterable) else [axis])]
    lists = [",".join(str(int(extent)) for extent in shape) for shape in _several(shapes)]
    if not lists or not time_limit > 0:
        raise ValueError("shapes must name at least one, and time_limit must be above 0")
    takes = "tuple" if isinstance(axis, Iterable) else "last" if axis == -1 else "int"
    declared = Declaration(function, op, types, library, str(device), takes, [])
    supports = declared.line(range(33), "dense", False, None, result, [])
    command = ["probe", "--batch-only", f"--time-limit={time_limit}"]
    for name, extents in itertools.product(declared.types, lists):
        line = f"{declared.op} {name}[{extents}] dims={','.join(map(str, dims)) or 'none'}"
        command.append(f"--case={line}{declared.dtype_word(result, name)}")

    done, results = _runner(declared, supports, compiles, start_method)(command)
    if not results:
        raise ValueError(f"the run could not start: {_reason(done)}")
    for found in results["probes"]:
        if not found["batch_invariant"]:
            raise AssertionError(describe_variance(found, declared))
    if done.returncode != 0:
        raise AssertionError(f"{declared.name} was not shown to be invariant: {_reason(done)}")


def case_input(line: str, name: str = "x", *, library: str = "numpy", device: Any = "cpu") -> Any:
    """Return the input of a case line, with its data and its strides.

    `name` may also be "where", "weights" or "segments". A failure's message calls this where an
    array is too large to be written out.
    """
    arrays = record(line).arrays
    if name not in arrays:
        raise ValueError(f"name is {name!r}, but that case has only {', '.join(arrays)}")
    return arrays[name].rebuild(library, str(device))


def _several(shapes: Any) -> Any:
    """One shape stands for a list of it."""
    given = list(shapes)
    return given if all(isinstance(shape, Iterable) for shape in given) else [given]


def _runner(
    declared: Declaration, supports: str, compiles: bool, start_method: str | None
) -> Callable[[list[str]], tuple[Done, Any]]:
    """What runs a command on the function, and returns any result file too."""
    method = start_method or ("fork" if declared.device == "cpu" else "spawn")
    if method not in ("fork", "spawn"):
        raise ValueError(f"start_method is {method!r}, but must be 'fork' or 'spawn'")
    start = run_forked if method == "fork" else run_spawned

    def run(command: list[str]) -> tuple[Done, Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "results.json")
            adapter = partial(make_adapter, declared, supports, compiles)
            done = start(adapter, [*command, f"--json={path}"])
            has_text = path.exists() and path.stat().st_size > 0
            return done, json.loads(path.read_text(encoding="utf-8")) if has_text else None

    return run


def _reason(done: Done) -> str:
    return done.stderr.partition("flipfold: ")[2].strip() or f"exit status {done.returncode}"
