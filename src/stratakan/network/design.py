"""Design matrices: every function of a basis at every point."""

import numpy as np
from scipy import sparse
from scipy.interpolate import make_interp_spline

from stratakan.arrays import Array
from stratakan.bases import Basis, Spline
from stratakan.network import running
from stratakan.network.jets import Jet
from stratakan.network.layers import Edges, SumLayer
from stratakan.network.network import Network


def curve(basis: Basis, coefficients: Array) -> Network:
    """The network of one input that is basis(x) @ coefficients."""
    edges = Edges(0, basis, coefficients.reshape(basis.size, -1))
    return Network.of(1, SumLayer((edges,)))


def design(basis: Basis, x: Array) -> sparse.csr_array:
    """[point, basis function]."""
    packing = curve(basis, np.zeros(basis.size)).packed
    positions, entries = running.jacobian(packing, Jet(x[None, :, None]), np.ones((1, len(x), 1)))
    terms = packing.room.terms  # a fractal's contractions follow
    columns, starts = positions[:, :terms], np.arange(len(x) + 1) * terms
    return sparse.csr_array(
        (entries[:, :terms].ravel(), columns.ravel(), starts), (len(x), basis.size)
    )


def curve_through(x: Array, y: Array) -> Network:
    """The quintic spline through those points, which goes on straight past them."""
    spline = make_interp_spline(x, y, k=5)
    return curve(Spline(spline.t, 5), spline.c)
