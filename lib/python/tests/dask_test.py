"""flipfold.dask, on a cluster of worker processes."""

import os
import signal

import dask.array as da
import flipfold as ff
import flipfold.dask
import ml_dtypes
import numpy as np
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, dashboard_address=None
    )
    with cluster, Client(cluster) as connected:
        yield connected


def cancelling(dtype):
    """Its sums along any axes are far smaller than their terms."""
    random = np.random.default_rng(1)
    half = random.normal(size=(30, 10, 4)) * 10.0 ** random.uniform(-12, 12, (30, 10, 4))
    for axis in range(3):
        half = np.concatenate([half, -half], axis)
    half[::7, ::3] = random.normal(size=half[::7, ::3].shape)
    return half.astype(dtype)


def assert_same_bits(lazy, due):
    assert isinstance(lazy, da.Array) and (lazy.dtype, lazy.shape) == (due.dtype, due.shape)
    got = lazy.compute()
    assert (got.dtype, got.shape, got.tobytes()) == (due.dtype, due.shape, due.tobytes())


@pytest.mark.parametrize("chunks", [-1, (7, 11, 8), ((1, 0, 58, 1), (20,), (3, 5))], ids=str)
@pytest.mark.parametrize("axis", [None, 0, (0, -1), ()], ids=str)
def test_any_chunks_give_the_bits_of_one_exact_sum(client, chunks, axis):
    x = cancelling("f4")
    lazy = da.from_array(x, chunks)
    assert_same_bits(ff.dask.sum(lazy, axis), ff.sum(x, axis, exact=True))
    due = ff.mean(x, axis, keepdims=True, exact=True)
    assert_same_bits(ff.dask.mean(lazy, axis, keepdims=True, split_every=2), due)


def test_special_values_and_options(client):
    x = np.array([[-0.0, np.inf, np.inf, np.nan, 1e308], [-0.0, 1, -np.inf, 2, 1e308]] * 3)
    for options in ({}, {"skip_nan": True}, {"map": "abs"}):
        for name in ("sum", "mean"):
            lazy = getattr(ff.dask, name)(da.from_array(x, 2), 0, **options)
            assert_same_bits(lazy, getattr(ff, name)(x, 0, exact=True, **options))
    narrow = cancelling("f4")
    due = ff.sum(narrow, 1, dtype="f8", exact=True)
    assert_same_bits(ff.dask.sum(da.from_array(narrow, 9), 1, dtype="f8"), due)
    assert_same_bits(ff.dask.sum(da.zeros((0, 3), chunks=2), 0), np.zeros(3))


@pytest.mark.parametrize("stored, native", [(">c8", "c8"), (ml_dtypes.bfloat16,) * 2])
def test_other_types_and_byte_orders(client, stored, native):
    x = cancelling(stored)
    assert_same_bits(ff.dask.sum(da.from_array(x, 17), 1), ff.sum(x.astype(native), 1, exact=True))


def test_chunks_of_unknown_sizes(client):
    x = cancelling("f8").ravel()
    lazy = da.from_array(x, 1000)
    assert_same_bits(ff.dask.mean(lazy[lazy < 5]), ff.mean(x[x < 5], exact=True))


def test_a_worker_that_is_killed_midway_changes_nothing(client, tmp_path):
    x = cancelling("f8")
    grave = tmp_path / "killed"

    def die_once(block, block_id):
        if block_id[0] == 9 and not grave.exists():
            grave.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    workers = set(client.run(os.getpid).values())
    lazy = da.from_array(x, (3, -1, -1)).map_blocks(die_once, meta=x[:0])
    assert_same_bits(ff.dask.sum(lazy, 0, split_every=3), ff.sum(x, 0, exact=True))
    assert int(grave.read_text()) in workers


def test_bad_arguments_are_refused_before_any_work():
    with pytest.raises(TypeError, match="integer sum is exact"):
        ff.dask.sum(da.ones(3, dtype=int))
    with pytest.raises(ValueError, match="axis"):
        ff.dask.mean(da.ones(3), 1)
    with pytest.raises(TypeError, match="must be a Dask array"):
        ff.dask.sum(np.ones(3))
