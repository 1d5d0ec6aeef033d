"""PartialSum: however the data is split, it has the bits of one exact sum."""

import copy
import math
import pickle
import re
import subprocess
import sys
from pathlib import Path

import flipfold as ff
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

EXAMPLES = Path(__file__).resolve().parents[3] / "docs/examples"


def assert_same_bits(got, due):
    assert (type(got), got.dtype, got.shape) == (type(due), due.dtype, due.shape)
    assert got.tobytes() == due.tobytes()


@settings(deadline=None, derandomize=True, database=None, max_examples=150)
@given(st.data())
def test_any_split_and_order_gives_the_bits_of_one_exact_sum(data):
    dtype = data.draw(st.sampled_from(["f2", "f4", "f8", "c8", "c16"]))
    x = data.draw(hnp.arrays(dtype, hnp.array_shapes(max_dims=3, min_side=0, max_side=7)))
    axis = data.draw(hnp.valid_tuple_axes(x.ndim, min_size=1))
    options = {"keepdims": data.draw(st.booleans())}
    if dtype[0] == "f":
        options["skip_nan"] = data.draw(st.booleans())
        options["map"] = data.draw(st.sampled_from([None, "abs", "square"]))
    cuts = sorted(data.draw(st.lists(st.integers(0, x.shape[axis[0]]), max_size=4)))
    parts = [ff.partial_sum(piece, axis, **options) for piece in np.split(x, cuts, axis[0])]
    parts = [pickle.loads(pickle.dumps(part)) for part in data.draw(st.permutations(parts))]

    whole = sum(parts)
    assert_same_bits(whole.value(), ff.sum(x, axis, exact=True, **options))
    if dtype[0] == "f":
        assert_same_bits(whole.mean(), ff.mean(x, axis, exact=True, **options))
    assert whole == ff.partial_sum(x, axis, **options)
    assert whole == parts[0].with_limbs(sum(part.limbs() for part in parts))


def test_chunks_that_cancel_give_what_fsum_does():
    random = np.random.default_rng(0)
    large = random.normal(size=50_000) * 10.0 ** random.uniform(-20, 20, 50_000)
    x = random.permutation(np.concatenate([large, -large, random.normal(size=1000)]))
    total = ff.PartialSum(np.float64)
    for chunk in np.array_split(x, 37):
        total.add(chunk)
    assert total.value() == math.fsum(x)


def test_a_sum_is_a_value():
    first = ff.partial_sum([1.0, 2.0])
    others = [copy.copy(first), first + ff.PartialSum("float64"), sum([first])]
    first.add([4.0])
    assert [one.value() for one in (first, *others)] == [7, 3, 3, 3]


def test_a_result_is_an_array_of_the_inputs_library():
    for x in (torch.ones(3, 2, dtype=torch.bfloat16), jnp.ones((3, 2), jnp.bfloat16)):
        for part in (ff.partial_sum(x, 0), pickle.loads(pickle.dumps(ff.partial_sum(x, 0)))):
            total = (ff.PartialSum(x.dtype, 2) + part).value()
            assert (type(total), total.dtype, total.tolist()) == (type(x), x.dtype, [3, 3])
    assert ff.partial_sum(torch.ones(3, dtype=torch.complex64)).value().item() == 3


@pytest.mark.parametrize(
    "error, words, call",
    [
        (TypeError, "type is f32 in one", lambda p: p + ff.PartialSum("f4", 2)),
        (ValueError, "shape is [3] in one", lambda p: p + ff.PartialSum("f8", 3)),
        (ValueError, "shape [3]", lambda p: p.add(np.ones((2, 3)), 0)),
        (TypeError, "gives c128", lambda p: p.add(np.ones((2, 2), "c16"), 0)),
        (TypeError, "unsupported operand", lambda p: p + 1.0),
        (TypeError, "PartialSum", lambda p: np.ones(2) + p),
        (TypeError, "integer sum is exact", lambda p: ff.partial_sum([1, 2])),
        (TypeError, "'weights' is not", lambda p: p.add([[1.0, 2.0]], 0, weights=[1.0, 2.0])),
        (TypeError, "'out' is not", lambda p: ff.partial_sum([1.0], out=np.ones(()))),
        (ValueError, "checksum", lambda p: p.from_bytes(p.to_bytes()[:-1])),
        (ValueError, "not a partial sum", lambda p: p.from_bytes(b"")),
        (ValueError, "limbs has 3 integers", lambda p: p.with_limbs([1, 2, 3])),
        (TypeError, "must be int64", lambda p: p.with_limbs(p.limbs().astype("f8"))),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(error, words, call):
    part = ff.partial_sum(np.ones((3, 2)), 0)
    with pytest.raises(error, match=re.escape(words)):
        call(part)
    assert part.value().tolist() == [3, 3]


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_example_of_mpi4py_prints_the_same_on_any_ranks(ranks, tmp_path, monkeypatch):
    # mpi4py's wheel knows MPICH by the name that it has outside Debian.
    (tmp_path / "libmpi.so.12").symlink_to(next(Path("/usr/lib").glob("*/libmpich.so.12")))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    path = EXAMPLES / "with_mpi4py.py"
    printed = subprocess.check_output(
        ["mpiexec", "-n", str(ranks), sys.executable, path], text=True
    )
    assert printed.splitlines() == re.findall(r"# prints: (.*)", path.read_text())
