import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from reference import central_difference, random_basis, random_network, random_products

from stratakan.bases import Fractal, Spline
from stratakan.network import Jet, Network, running
from stratakan.network.design import design

KINDS = ["even", "fine", "uneven", "repeated", "fractal", "periodic"]
SMOOTHNESSES = [0.5, 1.5, 2.5, np.inf]
SECOND = [(0, 0), (0, 1), (1, 1)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("degree", range(1, 6))
@pytest.mark.parametrize("kind", KINDS)
def test_values_match_the_plain_version_inside_and_outside_the_grid(rng, kind, degree):
    network = random_network(rng, [3, 19, 2, 3], kind, degree)
    X = rng.uniform(-1.5, 1.5, (331, 3))
    expected = reference.evaluate(network, X)
    assert_allclose(network(X), expected, atol=1e-11)
    single = running.evaluate(network.pack(np.float32), Jet(X[None]))[0]
    assert single.dtype == np.float32
    assert_allclose(single, expected, atol=2e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_design_matrix_sums_to_one_and_matches(rng, kind):
    basis, x = random_basis(rng, kind), rng.uniform(-2, 2, 50)
    matrix = design(basis, x).toarray()
    assert_allclose(matrix, reference.basis_functions(basis, x), atol=1e-11)
    assert_allclose(matrix.sum(axis=1), 1)


def test_fractal_basis_is_cardinal_and_the_hats_without_contractions(rng):
    rough = Fractal(0, 1, rng.uniform(-0.9, 0.9, 4), depth=12)
    assert_allclose(design(rough, np.linspace(0, 1, 5)).toarray(), np.eye(5), atol=1e-12)
    x = rng.uniform(-0.5, 1.5, 40)
    flat, hats = Fractal(0, 1, np.zeros(4), depth=5), Spline.even(0, 1, 4, degree=1)
    assert_allclose(design(flat, x).toarray(), design(hats, x).toarray(), atol=1e-12)


@pytest.mark.parametrize("smoothness", SMOOTHNESSES)
def test_product_nodes_match_the_plain_version(rng, smoothness):
    products, X = random_products(rng, 3, smoothness), rng.uniform(-1, 1, (70, 3))
    assert_allclose(products(X), reference.evaluate(products, X), atol=1e-13)
    assert np.all(products(X * 1e9) == 0)


@pytest.mark.parametrize("last", [*KINDS, *SMOOTHNESSES])
def test_input_derivatives_match_finite_differences(rng, last):
    head = random_network(rng, [3, 2], last) if last in KINDS else random_products(rng, 3, last)
    network, X = random_network(rng, [2, 3], degree=4).then(head), rng.uniform(-1.3, 1.3, (70, 2))
    channels = network.jet(Jet.at(X, [0, 1], SECOND)).channels
    gradient = network.gradient(X)
    assert_allclose(gradient, central_difference(network, X, 1e-7), atol=1e-6)
    assert_allclose(np.moveaxis(channels[1:3], 0, -1), gradient, atol=1e-11)
    hessian = central_difference(network.gradient, X, 1e-7)
    for channel, (a, b) in zip(channels[3:], SECOND, strict=True):
        assert_allclose(channel, hessian[..., a, b], atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_weight_derivatives_match_finite_differences(rng, kind):
    packing = random_network(rng, [2, 9, 3, 2], kind, degree=5).pack()
    X = rng.uniform(-1.3, 1.3, (70, 2))
    inputs = Jet.at(X) if kind in ("fractal", "periodic") else Jet.at(X, [0, 1], SECOND)
    seeds = rng.normal(size=inputs.channels.shape)
    weights = packing.program.weights
    direction = np.zeros_like(weights)
    for block in packing.blocks.values():
        block.within(direction)[:] = rng.normal(size=block.values.shape)

    gradient, _ = running.pull_back(packing, inputs, seeds, to_weights=True, to_inputs=False)
    positions, entries = running.jacobian(packing, inputs, seeds)
    weights += 1e-8 * direction
    above = running.evaluate(packing, inputs)
    weights -= 2e-8 * direction
    expected = (seeds * (above - running.evaluate(packing, inputs))).sum(axis=(0, 2)) / 2e-8
    assert_allclose((entries * direction[positions]).sum(axis=1), expected, rtol=1e-4, atol=1e-5)
    assert_allclose(gradient @ direction, expected.sum(), rtol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_any_widths_degree_and_rows_agree_with_the_plain_version(kind, seed):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    widths = [
        int(rng.integers(1, 7)),
        *rng.permutation([rng.integers(2, 18), 67 + 66 * (seed < 1)]),
    ]
    network = random_network(rng, widths, kind, degree=int(rng.integers(1, 6)))
    X = rng.uniform(-1.3, 1.3, (rng.choice([1, 7, 256, 263]), widths[0]))
    assert_allclose(network(X), reference.evaluate(network, X), atol=1e-10)

    packing, seeds = network.pack(), rng.normal(size=(1, len(X), widths[-1]))
    pulled = running.pull_back(packing, Jet(X[None]), seeds, to_weights=True, to_inputs=True)
    positions, entries = running.jacobian(packing, Jet(X[None]), seeds)
    summed = np.bincount(positions.ravel(), entries.ravel(), len(packing.program.weights))
    assert_allclose(pulled[0], summed, atol=1e-9)
    slopes = network.jet(Jet.at(X, range(widths[0]))).channels[1:]
    assert_allclose(pulled[1][0], (slopes * seeds).sum(axis=2).T, rtol=1e-9, atol=1e-9)


def test_nan_and_infinity_stay_in_their_rows(rng):
    for kind in KINDS:
        y = random_network(rng, [1, 2, 1], kind)(np.array([[np.nan], [np.inf], [0.3]]))
        assert list(np.isfinite(y[:, 0])) == [False, False, True]


def test_wrong_width_is_refused(rng):
    with pytest.raises(ValueError, match="Expected 2 columns"):
        random_network(rng, [2, 1])(np.zeros((4, 3)))


def test_composition_matches_its_parts_and_runs_shared_layers_once(rng):
    first, X = random_network(rng, [2, 3]), rng.uniform(-1, 1, (9, 2))
    a, b = first.then(random_network(rng, [3, 1])), first.then(random_products(rng, 3, 2.5))
    blend = Network.sum([a, b], [0.25, 0.75])
    assert_allclose(blend(X), 0.25 * a(X) + 0.75 * b(X))
    assert len(blend.layers) == 4
    assert len(Network.join(a, b).take([1]).layers) == 2
    scales, offsets, wide = rng.normal(size=20), rng.normal(size=20), rng.normal(size=(5, 20))
    assert_allclose(Network.scaling(scales, offsets)(wide), wide * scales + offsets)


def _threaded_prediction(_=None):
    rng = np.random.default_rng(1)
    return random_network(rng, [4, 16, 1])(rng.uniform(-1, 1, (20_000, 4)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_kernels_are_safe_under_threads_and_after_a_fork():
    expected = _threaded_prediction()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(_threaded_prediction, range(8)))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        results.append(pool.apply_async(_threaded_prediction).get(timeout=60))
    for result in results:
        assert np.array_equal(result, expected)
