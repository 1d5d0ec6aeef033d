"""Every function against NumPy, on arrays of any type, shape and strides."""

import math

import flipfold as ff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, of NaN.
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

INTEGERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
FLOATS = ["f2", "f4", "f8"]
REALS = INTEGERS + FLOATS
NUMBERS = REALS + ["c8", "c16"]


def pair(first, second):
    return lambda x, **options: np.stack([first(x, **options), second(x, **options)], -1)


def position(find):
    """NumPy takes one axis. Over several, a position is counted row-major through them."""

    def over_axes(x, axis, keepdims):
        axes = (
            range(x.ndim)
            if axis is None
            else sorted(np.atleast_1d(axis).astype(int) % max(x.ndim, 1))
        )
        kept = [n for d, n in enumerate(x.shape) if d not in axes]
        moved = np.moveaxis(x, axes, range(len(kept), x.ndim))
        found = find(moved.reshape(*kept, math.prod(x.shape[d] for d in axes)), -1)
        return np.expand_dims(found, tuple(axes)) if keepdims else found

    return over_axes


def logsumexp(x, **options):
    return np.log(np.sum(np.exp(x), **options))


def norm(x, **options):
    return np.sqrt(np.sum(x * x, **options))


#: NumPy's function, the types, and whether integers give float64.
REDUCTIONS = {
    "sum": (np.sum, NUMBERS, False),
    "prod": (np.prod, NUMBERS, False),
    "mean": (np.mean, NUMBERS, True),
    "min": (np.min, REALS, False),
    "max": (np.max, REALS, False),
    "minmax": (pair(np.min, np.max), REALS, False),
    "argmin": (position(np.argmin), REALS, False),
    "argmax": (position(np.argmax), REALS, False),
    "any": (np.any, NUMBERS, False),
    "all": (np.all, NUMBERS, False),
    "count": (np.count_nonzero, NUMBERS, False),
    "count_nonzero": (np.count_nonzero, NUMBERS, False),
    "bit_and": (np.bitwise_and.reduce, INTEGERS, False),
    "bit_or": (np.bitwise_or.reduce, INTEGERS, False),
    "bit_xor": (np.bitwise_xor.reduce, INTEGERS, False),
    "logsumexp": (logsumexp, REALS, True),
    "var": (np.var, REALS, True),
    "std": (np.std, REALS, True),
    "mean_var": (pair(np.mean, np.var), REALS, True),
    "norm": (norm, REALS, True),
}


def elements(dtype, op):
    """Floats whose sums are exact, and whose products stay in range. The suite has harder ones."""
    if dtype.kind == "c":
        return st.sampled_from([1, -1, 1j, -1j, 0] if op == "prod" else [0, 1.5, -2j, 3 + 4j])
    if dtype.kind == "f":
        finite = (
            st.sampled_from([1.0, -1.0])
            if op == "prod"
            else st.integers(-40, 40).map(lambda n: n / 4)
        )
        return st.one_of(*[finite] * 30, st.sampled_from([math.nan, math.inf, -math.inf, 0.0]))
    if dtype.kind != "b" and op in REDUCTIONS and REDUCTIONS[op][2]:
        return st.integers(0, 100)
    return hnp.from_dtype(dtype)


@st.composite
def arrays(draw, types, op=None, least_rank=0):
    dtype = np.dtype(draw(st.sampled_from(types)))
    shape = draw(hnp.array_shapes(min_dims=least_rank, max_dims=4, min_side=0, max_side=9))
    x = draw(hnp.arrays(dtype, shape, elements=elements(dtype, op) if op else None))
    x = x.transpose(draw(st.permutations(range(x.ndim))))
    steps = [slice(None, None, draw(st.sampled_from([1, 1, -1, 2, -3]))) for _ in range(x.ndim)]
    x = x[(*steps, ...)]
    return np.broadcast_to(x, (3, *x.shape)) if draw(st.integers(0, 9)) == 9 else x


def axes(x):
    one = st.integers(-x.ndim, x.ndim - 1) if x.ndim else st.nothing()
    return st.none() | one | hnp.valid_tuple_axes(x.ndim)


def assert_same(got, due):
    assert (got.dtype, got.shape) == (due.dtype, due.shape)
    np.testing.assert_array_equal(got, due)


def assert_near(got, due, dtype):
    assert (got.dtype, got.shape) == (dtype, due.shape)
    error = 8 * np.finfo(dtype).eps
    np.testing.assert_allclose(got, due.astype(dtype), rtol=error, atol=error)


def widened(x):
    return x.astype("c16" if x.dtype.kind == "c" else "f8")


def test_every_function_is_compared():
    others = {"PartialSum", "partial_sum", "get_include", "get_library"}
    assert {*REDUCTIONS, "flip", "rot90"} == set(ff.__all__) - others


@pytest.mark.parametrize("op", REDUCTIONS)
@seeded
@given(st.data())
def test_a_reduction_gives_what_numpy_gives(op, data):
    reference, types, gives_floats = REDUCTIONS[op]
    x = data.draw(arrays(types, op))
    options = {"axis": data.draw(axes(x)), "keepdims": data.draw(st.booleans())}
    rounds = gives_floats or (op in ("sum", "prod") and x.dtype.kind in "fc")
    try:
        due = np.asarray(reference(widened(x) if rounds else x, **options))
    except ValueError:
        with pytest.raises(ValueError, match="of nothing is undefined"):
            getattr(ff, op)(x, **options)
        return
    got = getattr(ff, op)(x, **options)
    assert isinstance(got, np.ndarray if due.ndim else np.generic)
    if rounds:
        assert_near(got, due, x.dtype if x.dtype.kind in "fc" else np.dtype("f8"))
    else:
        assert_same(got, due)


@seeded
@given(st.data())
def test_a_flip_moves_the_bytes_that_numpy_does(data):
    x = data.draw(arrays(NUMBERS + [">i4", "U3", "S5", "M8[s]", "g", [("a", "u1"), ("b", "f4")]]))
    axis = data.draw(axes(x))
    due = np.flip(x, axis)
    got = ff.flip(x, axis)
    assert isinstance(got, np.ndarray) and not np.shares_memory(got, x)
    assert (got.dtype, got.shape) == (x.dtype, x.shape)
    assert got.tobytes() == (due if x.ndim else x).tobytes()  # NumPy makes a scalar of rank 0.
    assert ff.flip(got, axis, out=got) is got
    assert got.tobytes() == x.tobytes()


@seeded
@given(st.data(), st.integers())
def test_a_turn_gives_what_numpy_gives(data, k):
    x = data.draw(arrays(INTEGERS, least_rank=2))
    plane = data.draw(st.permutations(range(x.ndim)))[:2]
    assert_same(ff.rot90(x, k, plane), np.rot90(x, k, plane))


@pytest.mark.parametrize("op", ["sum", "prod"])
@seeded
@given(st.data())
def test_any_dtype_is_as_a_cast_of_the_terms(op, data):
    types = data.draw(st.sampled_from([INTEGERS, FLOATS, ["c8", "c16"]]))
    x = data.draw(arrays(types, op))
    dtype = np.dtype(data.draw(st.sampled_from([name for name in types if name != "?"])))
    axis = data.draw(axes(x))
    got = getattr(ff, op)(x, axis, dtype=dtype)
    if dtype.kind in "fc":
        assert_near(got, np.asarray(getattr(np, op)(widened(x), axis)), dtype)
    else:
        assert_same(got, getattr(np, op)(x, axis, dtype=dtype))


@seeded
@given(st.data())
def test_the_options_select_and_weigh_as_numpy_does(data):
    x = data.draw(arrays(["f8"], "sum", least_rank=1))
    axis = data.draw(st.integers(0, x.ndim - 1))
    missing = data.draw(st.integers(0, x.ndim))
    last = x.shape[missing:]
    mask = data.draw(hnp.arrays(bool, last))
    weights = data.draw(hnp.arrays("f8", last, elements=st.integers(1, 9)))
    offsets = sorted(data.draw(st.lists(st.integers(0, x.shape[axis]), min_size=2, max_size=5)))
    parts = [x.take(range(*ends), axis).sum(axis) for ends in zip(offsets, offsets[1:])]
    highest = np.max(x, axis, initial=2, where=mask)
    for got, due in [
        (ff.sum(x, axis, where=mask), np.sum(x, axis, where=mask)),
        (ff.max(x, axis, where=mask, init=2), highest),
        (ff.mean(x, axis, skip_nan=True), np.nanmean(x, axis)),
        (ff.sum(x, axis, weights=weights), np.sum(x * weights, axis)),
        (ff.sum(x, axis, segments=offsets), np.stack(parts, axis)),
        (ff.sum(x, axis, map="square", exact=True), np.sum(x * x, axis)),
        (ff.var(x, axis, correction=-1.5), np.var(x, axis, ddof=-1.5) if x.shape[axis] else None),
    ]:
        if due is not None:
            assert_near(got, np.asarray(due), x.dtype)
    if x.shape[axis]:
        values, positions = ff.min(x, axis, indices=True)
        assert_same(values, x.min(axis))
        assert_same(positions, x.argmin(axis))
