"""A sum whose bits do not depend on the batch. Run it with pytest."""

import functools

import flipfold as ff
from flipfold.testing import assert_batch_invariant


def test_our_sum_in_any_batch():
    our_sum = functools.partial(ff.sum, batch_invariant=True)
    assert_batch_invariant(our_sum, "sum", ["f32", "f16"], shapes=[(16, 4096)])
