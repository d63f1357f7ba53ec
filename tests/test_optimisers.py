from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference import basis_functions, evaluate, random_network

from stratakan.bases import Spline
from stratakan.fidelity import mfkan
from stratakan.fidelity.settings import Explicit
from stratakan.network import Network
from stratakan.network.architecture import Architecture
from stratakan.network.design import curve
from stratakan.network.grids import regrid
from stratakan.training import residuals
from stratakan.training.adam import Adam
from stratakan.training.gauss_newton import GaussNewton
from stratakan.training.laplace import with_error_bars
from stratakan.training.linearised import ParameterSpace, RowSpace, linearise
from stratakan.training.parameters import Parameters
from stratakan.training.prior import Prior
from stratakan.training.residuals import Misfit, Penalties, Problem


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_adam_follows_the_textbook_recursion_with_gains(rng):
    basis, x = Spline.even(0, 1, 4), rng.random(30)
    y, start = np.sin(3 * x), rng.normal(size=basis.size)
    outcome = Adam(0.01, 25, precision="float64").minimise(
        Problem.of(curve(basis, start), x[:, None], y), rng
    )

    B, theta = basis_functions(basis, x), np.append(start, 1.0)  # coefficients, then the gain
    mean = square = 0
    for t in range(1, 26):
        slope = 2 * (B @ theta[:-1] * theta[-1] - y) @ B / len(x)
        slope = np.append(slope * theta[-1], slope @ theta[:-1])
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        ahead = 0.9 * mean / (1 - 0.9 ** (t + 1)) + 0.1 * slope / (1 - 0.9**t)
        theta = theta - 0.01 * ahead / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)
    assert_allclose(outcome.network(x[:, None])[:, 0], B @ theta[:-1] * theta[-1], atol=1e-10)


@pytest.mark.parametrize("rows", [50, 30_000])
def test_compiled_threaded_and_python_loops_agree(rng, rows):
    network, X = random_network(rng, [2, 3, 2]), rng.uniform(-1, 1, (rows, 2))
    whole = Misfit.of(X, np.sin(X))
    half = replace(whole, scales=whole.scales / np.sqrt(2))
    adam = Adam(0.01, 10, precision="float64")
    one, two = (adam.minimise(Problem(network, parts), rng) for parts in ([whole], [half, half]))
    assert_allclose(one.losses, two.losses)
    assert one.losses[0] == pytest.approx(np.mean((evaluate(network, X) - np.sin(X)) ** 2))
    assert_allclose(one.network(X), two.network(X), atol=1e-9)


@pytest.mark.parametrize("threads", [1, 5])
def test_adam_finishes_alike_however_many_threads_arrive(rng, threads, monkeypatch):
    network, X = random_network(rng, [2, 9, 1]), rng.uniform(-1, 1, (5000, 2))
    problem, adam = Problem.of(network, X, np.sin(X[:, :1])), Adam(0.01, 40, precision="float64")

    def run(task, shares):
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(task, shares[:threads]))

    monkeypatch.setattr("stratakan.training.adam.run_all", run)
    monkeypatch.setattr("stratakan.kernels.threads.thread_count", lambda: 1)
    alone = adam.minimise(problem, rng)
    monkeypatch.setattr("stratakan.kernels.threads.thread_count", lambda: 5)
    shared = adam.minimise(problem, rng)
    assert_allclose(shared.losses, alone.losses, rtol=1e-10)
    assert_allclose(shared.network(X), alone.network(X), atol=1e-10)


def test_row_space_and_parameter_space_solve_the_same_ridge_problem(rng):
    J, r, scales, centre = (
        rng.normal(size=(7, 12)),
        rng.normal(size=7),
        rng.random(12),
        rng.normal(size=12),
    )
    covariance = np.linalg.inv(J.T @ J + np.diag(scales**-2))
    for space in (RowSpace(J.T, r), ParameterSpace(J.T @ J, J.T @ r)):
        step, determined = space.analyse(scales, centre)
        assert_allclose(step, covariance @ (centre / scales**2 - J.T @ r))
        assert_allclose(determined, 1 - np.diag(covariance) / scales**2)
        assert_allclose(space.covariance(scales), covariance, atol=1e-12)


def test_normal_equations_summed_over_blocks_match_finite_differences(rng, monkeypatch):
    monkeypatch.setattr(residuals, "BLOCK_ROWS", 64)
    X = rng.uniform(-1, 1, (300, 2))
    problem = Problem.of(random_network(rng, [2, 3, 1]), X, X[:, 0])
    parameters = Parameters(problem.network)
    prior, start = Prior(parameters.blocks), parameters.vector
    model = linearise(problem, parameters, prior)

    def at(vector):
        parameters.vector = vector
        return parameters.network()(X)[:, 0]

    J = (
        prior.to_modes(
            np.array([at(start + h) - at(start - h) for h in 1e-6 * np.eye(len(start))])
        ).T
        / 2e-6
    )
    assert_allclose(model.matrix, J.T @ J / len(X), atol=1e-7)
    assert_allclose(model.gradient, J.T @ (at(start) - X[:, 0]) / len(X), atol=1e-7)


def test_evidence_finds_the_noise_and_leave_one_out_errors_are_honest(rng):
    X, fresh = rng.random((400, 2)), rng.random((2000, 2))
    y, y_fresh = (np.sin(6 * x[:, 0]) + x[:, 1] + 0.1 * rng.normal(size=len(x)) for x in (X, fresh))
    network = Architecture(grid=(30,)).draw(X, 1, rng, near_linear=True)
    fit, held_out = with_error_bars(
        "KAN", GaussNewton().minimise(Problem.of(network, X, y), rng), X, y
    )
    misses = fit.network(fresh)[:, 0] - y_fresh
    assert np.sqrt(fit.noise[0]) == pytest.approx(0.1, rel=0.1)
    assert misses.std() == pytest.approx(held_out.std(), rel=0.1)
    assert (
        0.92
        < np.mean(misses**2 < 1.96**2 * (fit.posterior.variance(fresh)[:, 0] + fit.noise))
        < 0.98
    )


@pytest.mark.parametrize("degree", range(1, 6))
def test_error_falls_at_the_order_of_the_splines(rng, degree):
    X = np.linspace([0], [1], 600)
    errors = []
    for cells in (8, 16):
        network = Architecture(grid=(cells,), degree=degree, plain=True).draw(X, 1, rng, True)
        outcome = GaussNewton().minimise(Problem.of(network, X, np.sin(7 * X)), rng)
        errors.append(np.sqrt(outcome.losses[-1]))
    assert np.log2(errors[0] / errors[1]) == pytest.approx(degree + 1, abs=0.6)


def test_nested_refinement_keeps_the_function_on_clustered_points(rng):
    X = np.repeat([[0.1], [0.9]], 10, axis=0) + 1e-3 * rng.normal(size=(20, 1))
    start = Architecture((3,), (5,)).draw(X, 1, rng, near_linear=False)
    network = Adam(steps=200).minimise(Problem.of(start, X, np.sin(5 * X)), rng).network
    everywhere = np.linspace([-1], [2], 300)
    finer = regrid(regrid(network, 10), 50)
    assert finer.layers[0].edges[0].basis.size == 53
    assert_allclose(finer(everywhere), network(everywhere), atol=1e-8)
    assert_allclose(regrid(network, 50, X)(X), network(X), atol=1e-4)


def test_blocks_mix_by_alpha_and_the_edge_penalty_is_equation_7(rng):
    X = rng.random((20, 3))
    settings = Explicit(Architecture((4,), (3,)), linear_inputs=(2,), nonlinear_inputs=(0, 2))
    network = mfkan.draw_blocks(settings, X, 1, rng, near_linear=False)
    linear, hidden, last = network.layers[:3]
    assert (set(linear.sources), set(hidden.sources)) == ({2}, {0, 2})
    nodes = evaluate(Network(3, network.layers, tuple(range(9))), X)
    assert_allclose(network(X)[:, 0], 0.8 * nodes[:, 3] + 0.2 * nodes[:, 8])

    probed, scales = mfkan._with_edge_outputs(network, 0.7)
    expected = sum(
        np.sum((basis_functions(e.basis, nodes[:, e.source]) @ e.coefficients / e.pace) ** 2)
        / np.ptp(e.basis.knots)
        for e in hidden.edges + last.edges
        if isinstance(e.basis, Spline)
    )
    assert np.sum((probed(X)[:, 1:] * scales) ** 2) == pytest.approx(0.7 * expected)


@pytest.mark.parametrize("optimizer", [Adam(0.01, 1500), GaussNewton()])
def test_the_alpha_penalty_shrinks_alpha(rng, optimizer):
    X = rng.random((60, 2))
    network = mfkan.draw_blocks(
        Explicit(Architecture((3,))), X, 1, rng, isinstance(optimizer, GaussNewton)
    )
    alphas = []
    for penalty in (1e-6, 1e3):
        problem = Problem(network, [Misfit.of(X, np.sin(6 * X[:, 1]))], Penalties(penalty, 2), 60)
        alphas.append(
            optimizer.minimise(problem, rng).network.layers[-1].edges[-1].coefficients.item()
        )
    assert abs(alphas[1]) < 0.2 * abs(alphas[0])


def test_divergence_is_an_error_that_names_the_remedy(rng):
    X = rng.random((20, 1))
    with pytest.raises(ValueError, match="lower"):
        Adam(1e20, 50).minimise(Problem.of(random_network(rng, [1, 2, 2, 1]), X, X), rng)
