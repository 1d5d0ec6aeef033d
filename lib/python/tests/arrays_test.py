"""Which arrays a call takes, that it copies none, and what it refuses."""

import array
import gc
import tracemalloc

import array_api_strict
import flipfold as ff
import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import torch

MATRIX = np.array([[1, -2, 3], [4, 0, 6]], "f4")
MATRIX.flags.writeable = False
MAKERS = [np.array, torch.tensor, jnp.array, array_api_strict.asarray]


def listed(result):
    return np.from_dlpack(result).tolist()


@pytest.mark.parametrize("make", MAKERS)
def test_a_result_is_of_the_inputs_library(make):
    x = make(MATRIX)
    values, positions = ff.max(x, 1, indices=True, where=make([True, True, False]))
    for got, due in [
        (ff.flip(x, 1), [[3, -2, 1], [6, 0, 4]]),
        (ff.rot90(x), [[3, 6], [-2, 0], [1, 4]]),
        (ff.sum(x, 0), [5, -2, 9]),
        (ff.sum(x, 0, weights=MATRIX), [17, 4, 45]),
        (ff.all(x, 1), [True, False]),
        (ff.mean(x, keepdims=True), [[2]]),
        (ff.prod(make(np.array([[2j, 3j]], "c8")), 1), [-6]),
        (ff.sum(make(np.array([[200, 100]], "u1")), 1, dtype="int8"), [44]),
        (values, [1, 4]),
        (positions, [0, 0]),
    ]:
        assert type(got) is type(x)
        assert listed(got) == due
    assert float(ff.sum(x)) == 12
    assert ff.sum(x[:0, :], 1).shape == (0,)


@pytest.mark.parametrize(
    "x",
    [
        MATRIX.astype(ml_dtypes.bfloat16),
        torch.tensor(MATRIX).bfloat16(),
        jnp.array(MATRIX, jnp.bfloat16),
    ],
)
def test_bfloat16(x):
    for got, due in [(ff.sum(x, 1), [2, 10]), (ff.flip(x[0]), [3, -2, 1])]:
        assert (type(got), got.dtype) == (type(x), x.dtype)
        assert [float(one) for one in got] == due


def test_types_that_only_pytorch_has():
    x = torch.tensor([1.0, 2, 3]).to(torch.float8_e4m3fn)
    assert ff.flip(x).float().tolist() == [3, 2, 1]
    with pytest.raises(TypeError, match="reversed but not reduced"):
        ff.sum(x)
    pixels = torch.tensor([200, 100], dtype=torch.uint8)
    assert torch.equal(ff.sum(pixels), pixels.sum())
    assert ff.sum(x.float(), dtype=torch.float64).dtype == torch.float64


def test_no_input_is_copied():
    """Each of these would take 16 GiB."""
    shape = (1 << 16, 1 << 16)
    assert ff.any(np.broadcast_to(np.ones(1 << 16, "f4")[::-1], shape))
    assert ff.any(torch.ones(1 << 16).expand(shape))
    x = np.ones((1000, 1000))[::-1, ::2].T
    tracemalloc.start()
    assert ff.sum(x, where=x > 0, dtype="f8") == ff.sum(memoryview(x)) == x.size
    assert tracemalloc.get_traced_memory()[1] < x.nbytes / 2
    tracemalloc.stop()


def test_buffers_lists_and_files(tmp_path):
    numbers = array.array("h", [1, 2, 3])
    ff.flip(numbers, out=numbers)
    assert numbers.tolist() == [3, 2, 1]
    assert ff.sum(b"\x01\x02") == ff.sum([[1], [2]]) == ff.sum(np.int8(3)) == ff.sum(3.0) == 3
    assert ff.sum(MATRIX, where=True) == 12
    np.save(tmp_path / "m.npy", MATRIX)
    assert ff.sum(np.load(tmp_path / "m.npy", mmap_mode="r")) == 12


@pytest.mark.parametrize("make", MAKERS[:2])
def test_out_is_written_and_returned(make):
    x, out, positions = make(MATRIX), make(np.zeros(4, "f4")), make(np.zeros(2, "i8"))
    every_other = out[::2]
    assert ff.min(x, 1, out=every_other, indices=positions) is every_other
    assert (listed(out), listed(positions)) == ([-2, 0, 0, 0], [1, 1])
    assert ff.flip(x, 1, out=x, range=(0, 2)) is x
    assert listed(x) == [[-2, 1, 3], [0, 4, 6]]


@pytest.mark.parametrize("make", MAKERS[:3])
def test_a_result_owns_its_memory(make):
    part = ff.flip(make(np.arange(1 << 20, dtype="i4")))[-2:]
    gc.collect()
    ff.flip(np.zeros(1 << 20, "i4"))
    assert part.tolist() == [1, 0]


def test_pytorchs_lazy_views_are_read_for_their_values():
    x = torch.tensor([1 + 2j, 3 + 4j]).conj()
    assert ff.sum(x).item() == 4 - 6j
    assert ff.sum(x.imag).item() == -6
    with pytest.raises(TypeError, match="out is a conjugated"):
        ff.flip(x, out=x)


def test_gradients_are_never_lost_or_wrong():
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(TypeError, match="x requires grad"):
        ff.sum(x)
    with torch.no_grad():
        assert ff.sum(x) == 3
    factors = torch.tensor([1.0, 2, 3])
    loss = (x * factors).sum()
    ff.flip(factors, out=factors)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_traced_array_is_refused():
    with pytest.raises(TypeError, match="x is being traced"):
        jax.jit(ff.sum)(jnp.ones(3))


class WithUnits(np.ndarray):
    __array_ufunc__ = None


MASKED = np.ma.array([1.0, 2], mask=[True, False])
SWAPPED = np.array([1, 2], ">i4")
REFUSALS = [
    (TypeError, "x is a masked array", {"x": MASKED}),
    (TypeError, "weights is a masked array", {"x": MASKED.data, "weights": MASKED}),
    (TypeError, "x has dtype >i4, which is byte-swapped", {"x": SWAPPED}),
    (TypeError, "segments has dtype >i8", {"axis": 1, "segments": SWAPPED.astype(">i8")}),
    (TypeError, "x has dtype object", {"x": np.array([1], object)}),
    (TypeError, "x has dtype <U1, which can be flipped but", {"x": np.array(["a"])}),
    (TypeError, "x is a WithUnits", {"x": MATRIX.view(WithUnits)}),
    (TypeError, "x is of type NoneType", {"x": None}),
    (TypeError, "x is a sparse tensor", {"x": torch.eye(2).to_sparse()}),
    (ValueError, "x is on meta", {"x": torch.ones(2, device="meta")}),
    (ValueError, "misaligned", {"x": np.zeros(9, "u1")[1:].view("f4")}),
    (ValueError, "rank is above 32", {"axis": list(range(33))}),
    (ValueError, "axis: dims names dim 2", {"axis": 2}),
    (ValueError, "axis: dims names dim", {"axis": 1 << 70}),
    (ValueError, "names dim 0 twice", {"axis": (0, -2)}),
    (TypeError, "axis is of type float", {"axis": 1.0}),
    (TypeError, "axis is of type bool", {"axis": True}),
    (TypeError, "'initial' is not a keyword .* init,", {"initial": 1}),
    (TypeError, "dtype is nonsense", {"dtype": "nonsense"}),
    (TypeError, "init is of type str", {"init": "1"}),
    (ValueError, "map is 'cube'", {"map": "cube"}),
    (ValueError, "threads is 0", {"threads": 0}),
    (ValueError, "correction is 1, but only", {"correction": 1}),
    (TypeError, "where has type f32", {"where": MATRIX}),
    (ValueError, "where has shape", {"where": [True, False]}),
    (ValueError, "segments", {"axis": 1, "segments": [2, 1], "out": np.zeros((2, 1), "f4")}),
    (ValueError, "out: destination has shape", {"axis": 0}),
    (TypeError, "out: destination type is i8", {"out": np.zeros((), "i1")}),
    (ValueError, "out is read-only", {"out": MATRIX}),
    (ValueError, "out is read-only", {"out": array_api_strict.asarray(MATRIX)}),
    (TypeError, "out is a JAX array", {"out": jnp.zeros(())}),
    (TypeError, "out must be an array", {"out": [0.0]}),
]


@pytest.mark.parametrize("error, message, arguments", REFUSALS, ids=[one[1] for one in REFUSALS])
def test_a_bad_argument_is_refused_by_name_and_nothing_is_written(error, message, arguments):
    out = np.array(7, "f4")
    arguments = {"x": MATRIX, "out": out, **arguments}
    with pytest.raises(error, match=message):
        ff.sum(arguments.pop("x"), **arguments)
    assert out == 7


def test_a_flip_keeps_its_type():
    assert ff.flip(SWAPPED).tolist() == [2, 1]
    with pytest.raises(TypeError, match="out has dtype int32, but x has >i4"):
        ff.flip(SWAPPED, out=np.zeros(2, "i4"))
    with pytest.raises(TypeError, match="references to objects"):
        ff.flip(np.array([None]))
    with pytest.raises(TypeError, match="masked"):
        ff.flip(MASKED)


def test_a_result_that_cannot_fit_is_a_memory_error():
    with pytest.raises(MemoryError, match="no room"):
        ff.flip(np.broadcast_to(0.0, (1 << 28, 1 << 28)))
