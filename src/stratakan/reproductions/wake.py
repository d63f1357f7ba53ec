"""The wake behind a cylinder, simulated with PhiFlow."""

import logging
import os
from pathlib import Path

import numpy as np

from stratakan.arrays import Array
from stratakan.files import replacing

SIZE = 200.0, 100.0
SNAPSHOTS = 200
_SPIN_UP = 200  # steps; vortices are shed regularly after about 150

logger = logging.getLogger("stratakan")


def vorticity(cells: int, folder: Path | None = None) -> Array:
    """[time, x, y] at the corners of 2·cells × cells cells. It is simulated once, and kept."""
    folder = folder or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stratakan")
    path = folder / f"wake-{cells}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            np.save(temporary, simulate(cells, _SPIN_UP + SNAPSHOTS)[_SPIN_UP:])
    return np.load(path).astype(float)


def simulate(cells: int, steps: int) -> Array:
    """Semi-Lagrangian advection and a pressure projection, with no viscosity and a step of 1."""
    from phi import flow

    snapshots = []
    with flow.math.precision(64):
        cylinder = flow.Obstacle(flow.Sphere(x=20, y=50, radius=10))
        sides = {"x-": flow.vec(x=2, y=0), "x+": flow.ZERO_GRADIENT, "y": flow.PERIODIC}
        box, slanted = flow.Box(x=SIZE[0], y=SIZE[1]), flow.vec(x=2, y=1)  # to break the symmetry
        velocity = flow.StaggeredGrid(slanted, sides, box, x=2 * cells, y=cells)
        solve = flow.Solve("scipy-direct", rank_deficiency=0)
        for step in range(steps):
            logger.info("Simulating the wake: step %d of %d", step + 1, steps)
            velocity = flow.advect.semi_lagrangian(velocity, velocity, dt=1.0)
            velocity = flow.fluid.make_incompressible(velocity, cylinder, solve)[0]
            snapshots.append(flow.field.curl(velocity).values.numpy("x,y"))
    return np.array(snapshots, np.float32)
