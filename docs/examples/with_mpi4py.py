"""An exact sum over MPI. Run it as: mpiexec -n 3 python with_mpi4py.py."""

import flipfold as ff
import numpy as np
from mpi4py import MPI  # type: ignore[import]

world = MPI.COMM_WORLD
whole = np.array([[1e30, 0.1], [1.0, 0.2], [-1e30, 0.3]])
share = np.array_split(whole, world.size)[world.rank]

part = ff.partial_sum(share, axis=0)
limbs = part.limbs()
world.Allreduce(MPI.IN_PLACE, limbs, MPI.SUM)
total = part.with_limbs(limbs).value()

if world.rank == 0:
    print(total.tolist())  # prints: [1.0, 0.6]
