"""A case as Python that can be pasted."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from flipfold_adapter import Layout

from flipfold.testing._declaration import TYPES, Declaration
from flipfold.testing._recording import Placed, record

MOST_LISTED = 64
MOST_EXCEPTIONS = 8
ALIGNMENT = 64


def literal(number: Any) -> str:
    if isinstance(number, complex):
        return f"complex({literal(number.real)}, {literal(number.imag)})"
    if isinstance(number, float) and not math.isfinite(number):
        return "-" * (math.copysign(1, number) < 0) + f'float("{abs(number)}")'
    return repr(number)


def _literals(elements: Any, type_name: str) -> list[str]:
    if type_name == "bf16":
        elements = (elements.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    # NumPy's text is the shortest that gives the same float back.
    numbers = [float(str(x)) for x in elements] if elements.dtype.kind == "f" else elements.tolist()
    return [literal(number) for number in numbers]


def _span(placed: Placed) -> tuple[Any, int]:
    """The elements from an aligned address to the array's last, and where its first is."""
    layout, size = placed.layout, placed.layout.element_bytes
    if 0 in layout.shape:
        return np.empty(0, layout.dtype), 0
    reaches = [(extent - 1) * stride * size for extent, stride in zip(layout.shape, layout.strides)]
    low = layout.offset + sum(reach for reach in reaches if reach < 0)
    high = layout.offset + sum(reach for reach in reaches if reach > 0) + size
    low -= low % ALIGNMENT // size * size
    return placed.buffer[low:high].view(layout.dtype), (layout.offset - low) // size


def _flat(name: str, span: Any, type_name: str, declared: Declaration) -> list[str] | None:
    """Lines that make those elements, unless they are too many and too varied."""
    is_numpy = declared.library == "numpy"
    module, listed = ("np", "array") if is_numpy else ("torch", "tensor")
    long_name = next(name for name, short in TYPES.items() if short == type_name)
    kind = f"dtype={module}.{long_name}" + "_" * (is_numpy and long_name == "bool")
    kind += f", device={declared.device!r}" * (declared.device != "cpu")
    bits = span.view(np.uint8).reshape(span.size, span.itemsize)
    for usual in (span.size // 2, span.size // 3) if span.size > MOST_EXCEPTIONS else ():
        (others,) = np.nonzero((bits != bits[usual]).any(axis=1))
        if others.size <= min(MOST_EXCEPTIONS, span.size // 4):
            fill, *rest = _literals(span[[usual, *others]], type_name)
            lines = [f"{name} = {module}.full(({span.size},), {fill}, {kind})"]
            return lines + [f"{name}[{place}] = {value}" for place, value in zip(others, rest)]
    if span.size > MOST_LISTED:
        return None
    return [f"{name} = {module}.{listed}([{', '.join(_literals(span, type_name))}], {kind})"]


def _viewed(name: str, layout: Layout, first: int, library: str) -> list[str]:
    """Lines that turn the flat elements into the array."""
    dense = [math.prod(layout.shape[d:]) // max(n, 1) for d, n in enumerate(layout.shape)]
    steps = zip(layout.shape, layout.strides, dense)
    if 0 in layout.shape or all(n == 1 or stride == due for n, stride, due in steps):
        change = f"[{first}:]" * (first != 0) + f".reshape({layout.shape})" * (len(dense) != 1)
        return [f"{name} = {name}{change}"] if change else []
    if library == "torch":
        strides = tuple(abs(stride) for stride in layout.strides)
        return [f"{name} = {name}.as_strided({layout.shape}, {strides}, {first})"]
    strides = tuple(stride * layout.element_bytes for stride in layout.strides)
    view = f"np.lib.stride_tricks.as_strided({name}[{first}:], {layout.shape}, {strides})"
    return [f"{name} = {view}"]


def sample(line: str, declared: Declaration) -> list[str]:
    recording = record(line)
    lines = ["import numpy as np" if declared.library == "numpy" else "import torch"]
    for name, placed in recording.arrays.items():
        span, first = _span(placed)
        if flat := _flat(name, span, placed.layout.type, declared):
            lines += flat + _viewed(name, placed.layout, first, declared.library)
            continue
        where = f", {name!r}" * (name != "x")
        where += ", library='torch'" * (declared.library == "torch")
        where += f", device={declared.device!r}" * (declared.device != "cpu")
        lines[0] += "\nfrom flipfold.testing import case_input" * ("case_input" not in lines[0])
        lines.append(f"{name} = case_input({line!r}{where})")

    keywords = {name: literal(value) for name, value in recording.keywords.items()}
    keywords |= {name: name for name in recording.arrays if name != "x"}
    if declared.axis_parameter != "never":
        lines.append(f"axis = {declared.axis(recording.dims)}")
    positional, named = declared.arguments("axis", keywords)
    arguments = ["x", *positional, *(f"{name}={value}" for name, value in named.items())]
    function = declared.name if declared.name.isidentifier() else "function"
    return [*"\n".join(lines).splitlines(), f"# {function}({', '.join(arguments)})"]
