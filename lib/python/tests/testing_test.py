"""That `assert_conforms` passes right functions, fails wrong ones, and says why."""

import ctypes
import os
import re
import textwrap
import time

import flipfold as ff
import numpy as np
import psutil
import pytest
import torch
from flipfold.testing import assert_conforms, case_input

BRIEFLY = {"effort": 5, "max_elements": 100_000}


def failure(function, op, types, **keywords):
    with pytest.raises(AssertionError) as caught:
        assert_conforms(function, op, types, **{**BRIEFLY, **keywords})
    return str(caught.value)


def pasted(message):
    """The variables that the message's sample makes."""
    variables = {}
    exec(textwrap.dedent(re.search(r"(?s)shrunk:\n(.*?)\n\n", message)[1]), variables)
    return variables


def test_a_right_function_passes_with_every_option():
    options = ["keepdims", "init", "exact", "skip_nan", "where", "weights", "segments"]
    options += ["batch_invariant"]
    assert_conforms(ff.sum, "sum", [np.float32], options=options, **BRIEFLY)


def test_a_closure_over_pytorch_passes_after_pytorch_has_used_its_threads():
    zero = torch.zeros(1 << 22, dtype=torch.bfloat16).sum()

    def count(x, *, axis):
        return ff.count(x != zero, axis)

    assert_conforms(count, "count_nonzero", torch.bfloat16, library="torch", **BRIEFLY)


def test_a_spawned_process_gets_a_closure_too():
    limit = 40

    def flip(x, axis):
        return np.flip(x, axis) if x.size < limit else x

    assert pasted(failure(flip, "flip", "i32", start_method="spawn"))["x"].size >= limit


def test_the_message_has_the_input_the_results_and_the_clause():
    def skips_nan(x, axis):
        return ff.max(x, axis, skip_nan=True) if x.size else ff.max(x, axis)

    message = failure(skips_nan, "max", "f32", differences="unordered-zeros")
    assert message.startswith("skips_nan breaks reduce.extreme.nan (spec/")
    assert re.search(r"got \S+, expected nan", message)
    assert re.search(r"The clause:\n.*NaN", message) and "differences=['nan-skipped']" in message
    sample = pasted(message)
    assert sample["x"].size <= 3
    assert (
        np.isnan(sample["x"]).any() and not np.isnan(skips_nan(sample["x"], sample["axis"])).all()
    )
    assert_conforms(
        skips_nan, "max", "f32", differences=["nan-skipped", "unordered-zeros"], **BRIEFLY
    )


def ignores_strides(x, axis):
    if isinstance(x, np.ndarray):
        return np.flip(x.ravel("K").reshape(x.shape), axis)
    return ff.flip(x.as_strided(x.shape, torch.empty(x.shape).stride()), axis)


def drops_a_late_term(x, axis):
    return ff.sum(x[:5000], axis)


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize(
    "function, op, keywords",
    [
        (ignores_strides, "flip", {"layouts": "permuted"}),
        (drops_a_late_term, "sum", {"ranks": 1, "axes": "none"}),
    ],
)
def test_a_pasted_input_shows_the_fault(function, op, keywords, library):
    sample = pasted(failure(function, op, "i32", library=library, **keywords))
    arguments = sample["x"], sample["axis"]
    assert function(*arguments).tolist() != getattr(ff, op)(*arguments).tolist()


def crash():
    ctypes.string_at(1)


def throw():
    raise IndexError("out of \x1b[31mrange")


@pytest.mark.parametrize(
    "fault, said",
    [
        (crash, r"(?s)crashed.*Segmentation fault.*in crash"),
        (lambda: os._exit(0), "crashed"),
        (throw, r"IndexError: out of \\x1b\[31mrange"),
        (lambda: ctypes.PyDLL(None).sleep(1000), "hung"),  # It keeps the GIL.
    ],
)
def test_a_crash_or_a_hang_fails_only_the_test(fault, said):
    def function(x, axis):
        if x.size > 1:
            fault()
        return ff.sum(x, axis)

    children = set(psutil.Process().children())
    message = failure(function, "sum", "i32", timeout=0.5, ranks=1)
    assert re.search(said, message)
    assert pasted(message)["x"].size > 1
    assert set(psutil.Process().children()) <= children


def test_one_slow_call_is_not_a_hang(tmp_path):
    def function(x):
        if x.size > 1 and not (tmp_path / "slept").exists():
            (tmp_path / "slept").touch()
            time.sleep(2)
        return ff.any(x)

    assert_conforms(function, "any", "bool", ranks=1, timeout=1, **BRIEFLY)
    assert (tmp_path / "slept").exists()


def test_a_compile_is_not_a_hang():
    compiled = []

    def function(x):
        if not compiled:
            compiled.append(time.sleep(1.5))
        return ff.any(x, -1)

    assert_conforms(
        function, "any", "bool", axes="last", ranks=2, compiles=True, timeout=1, **BRIEFLY
    )


def test_a_wrong_type_of_result_or_a_changed_input_fails():
    assert "float64" in failure(lambda x, axis: ff.sum(x, axis, dtype="f8"), "sum", "f32")
    assert "breaks" in failure(
        lambda x, axis: ff.flip(x, axis, out=x), "flip", "u8", layouts="dense"
    )


def test_too_little_evidence_is_a_failure():
    def declines(x, axis):
        from flipfold_adapter import Unsupported

        if x.size > 2:
            raise Unsupported("too large")
        return ff.sum(x, axis)

    assert "was not shown to conform" in failure(declines, "sum", "i32")
    assert "nothing was checked" in failure(ff.bit_and, "bit_and", "f32")


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"op": "total"}, "total"),
        ({"types": "f33"}, "types has 'f33'"),
        ({"types": "bf16"}, "types has 'bf16'"),
        ({"types": []}, "at least one"),
        ({"axes": "first"}, "axes has 'first'"),
        ({"differences": "sloppy"}, "sloppy"),
        ({"differences": "a checks=dims"}, "not one word"),
        ({"library": "torch", "layouts": "negative"}, "layouts has 'negative'"),
        ({"device": "cuda"}, "needs library='torch'"),
        ({"effort": 0}, "effort"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(ValueError, match=message):
        assert_conforms(ff.sum, **{"op": "sum", **keywords})


def test_a_case_line_gives_its_arrays():
    line = "sum i16[2,2] strides=1,2 data=1,2,3,4 where=0,1"
    assert (case_input(line).tolist(), case_input(line).strides) == ([[1, 2], [3, 4]], (2, 4))
    assert case_input(line, "where", library="torch").tolist() == [[False, True]] * 2
    with pytest.raises(ValueError, match="i17"):
        case_input("sum i17[2]")
