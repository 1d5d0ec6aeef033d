"""A PyTorch kernel with a bug, which a test on random data passes. Run it with pytest."""

from pathlib import Path

import numpy as np
import pytest
import torch
from flipfold.testing import assert_conforms


def test_my_flip():
    assert_conforms(lambda x, axis: my_flip(x, axis), op="flip", types=["f32", "u8"])


def my_flip(x, axis):
    return np.flip(x, axis).copy()


def row_max(x, fill=0.0):
    padded = torch.nn.functional.pad(x, (0, -x.shape[-1] % 128), value=fill)
    return padded.unflatten(-1, (-1, 128)).amax(-1).amax(-1)


def test_on_random_data():
    x = torch.randn(64, 1000)
    torch.testing.assert_close(row_max(x), x.amax(-1))


def check(kernel):
    takes = {"library": "torch", "axes": "last", "ranks": 2, "max_elements": 100_000}
    assert_conforms(kernel, op="max", differences="unordered-zeros", **takes)


def test_the_suite_finds_the_bug():
    with pytest.raises(AssertionError) as failure:
        check(row_max)
    assert str(failure.value) in (Path(__file__).parents[2] / "pytest.md").read_text()


def test_the_fix_conforms():
    check(lambda x: row_max(x, fill=-torch.inf))
