"""An adapter for the probe's tests. Each row has one running total, except as it is told.

usage: mock_adapter_test.py BEHAVIOUR
"""

import os
import sys
import time

import numpy as np
from flipfold_adapter import Adapter

BEHAVIOUR = sys.argv[1]


class Mock(Adapter):
    name = "mock"
    supports = ["ops=sum types=f32 forms=into dims=one options=none layouts=dense checks=none"]

    def run(self, call):
        rows = np.moveaxis(call.source, call.dims[0], -1)
        if len(rows) == 11 and BEHAVIOUR == "crashes":
            os.abort()
        if len(rows) % 2 == 1 and len(rows) > 2 and BEHAVIOUR == "dawdles":
            time.sleep(0.25)
        if (len(rows), BEHAVIOUR) == (11, "turns") or (len(rows) > 60 and BEHAVIOUR == "dawdles"):
            rows = rows[..., ::-1]
        call.destination[...] = np.cumsum(rows, -1)[..., -1]


Mock().serve()
