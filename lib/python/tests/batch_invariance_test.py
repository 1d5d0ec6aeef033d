"""That `assert_batch_invariant` passes only what keeps its bits, and says where they change."""

import functools
import re

import flipfold as ff
import numpy as np
import pytest
import torch
from flipfold.testing import assert_batch_invariant, case_input


def failure(function, *arguments, **keywords):
    with pytest.raises(AssertionError) as caught:
        assert_batch_invariant(function, *arguments, **keywords)
    return str(caught.value)


def test_the_option_cures_flipfold():
    shapes = [(6, 151_936)]
    assert "not batch-invariant" in failure(functools.partial(ff.sum, threads=2), shapes=shapes)
    cured = functools.partial(ff.sum, threads=2, batch_invariant=True)
    assert_batch_invariant(cured, shapes=shapes)


def test_the_message_has_the_least_batch_and_two_inputs_that_show_it():
    def split_k(x):
        parts = 4 if len(x) < 13 else 1
        return x.float().unflatten(-1, (parts, -1)).cumsum(-1)[..., -1].sum(-1).to(x.dtype)

    message = failure(split_k, "sum", torch.bfloat16, shapes=(20, 512), library="torch")
    assert "change at a batch of 13" in message
    rows, results = [], []
    for line, output in re.findall(r"case_input\('(.*?)'.*# result (\d+)", message):
        x = case_input(line, library="torch")
        rows.append(x[int(output)])
        results.append(split_k(x)[int(output)])
    assert torch.equal(*rows) and not torch.equal(*results)


def test_chance_is_not_taken_for_the_batch():
    def shuffled(x, axis):
        return np.random.default_rng().permuted(x, axis=axis).sum(axis)

    assert "when a call is repeated" in failure(shuffled, shapes=(4, 100))


def test_an_exception_is_no_pass():
    def picky(x, axis):
        assert len(x) != 7, "not seven"
        return x.cumsum(axis)[:, -1]

    assert "not seven" in failure(picky, shapes=(9, 100))


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="dims is invalid"):
        assert_batch_invariant(np.sum, shapes=(4, 4), axis=2)
    with pytest.raises(ValueError, match="shapes must name"):
        assert_batch_invariant(np.sum, shapes=(4, 4), time_limit=0)
