"""What a function says that it takes, and that as a `supports` line of the protocol."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any

from flipfold._libraries import dtype_name

#: The spec's name for each of NumPy's.
TYPES = {
    "bool": "bool",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "complex64": "c64",
    "complex128": "c128",
}
OPS = {"flip": "reverse", "count_nonzero": "count"}
AXES = {"none": "omitted", "int": "one", "tuple": "none,one,two,more", "last": "innermost"}
LAYOUTS = ("dense", "offset", "permuted", "gaps", "broadcast", "negative")
OPTIONS = ("keepdims", "init", "correction")
FEATURES = ("exact", "skip_nan", "where", "weights", "segments", "batch_invariant")


def words(given: Any) -> list[str]:
    """One word, or several. Each must be a single word of the line."""
    found = [str(word).lower() for word in ([given] if isinstance(given, str) else given)]
    for word in found:
        if not word.replace("-", "").replace("_", "").isalnum():
            raise ValueError(f"{word!r} is not one word; give several as a list")
    return found


def _among(keyword: str, given: list[str], known: Collection[str]) -> list[str]:
    for word in given:
        if word not in known:
            raise ValueError(f"{keyword} has {word!r}, but takes only {', '.join(known)}")
    return given


def _type(given: Any) -> str:
    name = given.lower() if isinstance(given, str) else dtype_name(given)
    return TYPES.get(name, name)


def _axis_parameter(function: Callable[..., Any]) -> str:
    """How it takes the axis: by "position", by a keyword's name, or "never"."""
    try:
        first, *rest = inspect.signature(function).parameters.values()
    except ValueError:  # Not every compiled function has a signature.
        return "position"
    for one in rest:
        if one.name in ("axis", "axes", "dim", "dims") and one.kind is not one.POSITIONAL_ONLY:
            return one.name
    # A second parameter that has another name and a default is for something else.
    by_position = [one for one in rest if one.kind not in (one.KEYWORD_ONLY, one.VAR_KEYWORD)]
    takes_more = first.kind is first.VAR_POSITIONAL or any(
        one.default is one.empty for one in by_position
    )
    return "position" if takes_more else "never"


class Declaration:
    """The function, and how it is to be called."""

    def __init__(
        self,
        function: Callable[..., Any],
        op: str,
        types: Any,
        library: str,
        device: str,
        axes: Any,
        options: list[str],
    ) -> None:
        if not callable(function):
            raise TypeError(f"function is of type {type(function).__name__}, and cannot be called")
        self.function = function
        self.name = getattr(function, "__name__", "<lambda>").replace("<lambda>", "the function")
        (word,) = words(str(op))
        self.op = OPS.get(word, word)
        self.library = _among("library", [library], ("numpy", "torch"))[0]
        self.device = device
        if library == "numpy" and device != "cpu":
            raise ValueError(f"device is {device!r}, which needs library='torch'")
        is_several = isinstance(types, Iterable) and not isinstance(types, str)
        known = [name for name in TYPES.values() if name != "bf16" or library == "torch"]
        self.types = _among("types", list(map(_type, types if is_several else [types])), known)
        self.options = _among("options", options, OPTIONS + FEATURES)

        self.axis_parameter = _axis_parameter(function)
        usual = ["none", "int"] if self.op in ("argmin", "argmax") else ["none", "int", "tuple"]
        if self.axis_parameter == "never":
            usual = ["none"]
        self.axes = _among("axes", usual if axes is None else words(axes), AXES)
        if not self.types or not self.axes:
            raise ValueError("types and axes must each name at least one")
        if self.axis_parameter == "never" and self.axes not in (["none"], ["last"]):
            raise TypeError(f"{self.name} has no parameter for axis, so axes must be none or last")

    def line(
        self,
        ranks: int | Iterable[int],
        layouts: Any,
        empty: bool,
        max_elements: int | None,
        result: Any,
        differences: list[str],
    ) -> str:
        """The command checks the words that this does not."""
        known = LAYOUTS if self.library == "numpy" else LAYOUTS[:-1]
        features = [option for option in self.options if option in FEATURES]
        options = [option for option in self.options if option in OPTIONS]
        keys: dict[str, list[Any]] = {
            "ops": [self.op],
            "types": self.types,
            "results": words(_type(result)),
            "ranks": [int(rank) for rank in (ranks if isinstance(ranks, Iterable) else [ranks])],
            "elements": [f"0:{int(2**62 if max_elements is None else max_elements)}"],
            "layouts": ["dense", *_among("layouts", words(layouts or known), known)],
            "out_layouts": ["dense"],
            "forms": ["alloc"],
            "dims": [AXES[word] for word in self.axes],
            "options": ["none", *options, *["empty"] * bool(empty)],
            "checks": ["none"],
            "features": features + ["exact_mean"] * ("exact" in features),
            "differences": differences,
        }
        if not keys["ranks"]:
            raise ValueError("ranks must name at least one")
        return " ".join(
            f"{key}={','.join(map(str, given))}" for key, given in keys.items() if given
        )

    def dtype_word(self, result: Any, of_type: str) -> str:
        """What a case line of this type needs, to call for that result."""
        wanted = _type(result)
        if wanted in ("default", "i32", "u32"):
            return ""
        return f" dtype={of_type if wanted == 'input' else wanted}"

    def axis(self, dims: tuple[int, ...] | None) -> int | tuple[int, ...] | None:
        takes_int = "int" in self.axes or "last" in self.axes
        return dims[0] if dims and len(dims) == 1 and takes_int else dims

    def arguments(self, axis: Any, keywords: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """What follows `x` in a call."""
        if self.axis_parameter in ("position", "never"):
            return [axis] * (self.axis_parameter == "position"), keywords
        return [], {self.axis_parameter: axis, **keywords}
