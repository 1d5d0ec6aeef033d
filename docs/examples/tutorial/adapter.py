"""The Python adapter of docs/adapters.md."""

from typing import Any

import numpy as np
from flipfold_adapter import Adapter, Call


class Mine(Adapter):
    name = "mine"
    supports = ["ops=max types=f32,f64 dims=omitted,one options=none checks=none"]

    def run(self, call: Call) -> Any:
        axis = call.dims[0] if call.dims else None
        return np.asarray(np.fmax.reduce(call.source, axis))


Mine().serve()
