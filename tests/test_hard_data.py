"""Values that mislead a fit: diverged runs, noise, repeats, very few rows, useless cheap data."""

import forrester
import numpy as np
import pytest
from forrester import X_HIGH, X_LOW, X_TEST, high, low
from numpy.testing import assert_allclose

from stratakan import KANRegressor, MultiFidelityKAN, load

pytestmark = pytest.mark.filterwarnings("ignore::stratakan.ExtrapolationWarning")
SEEDS = pytest.mark.parametrize("seed", range(3))


@pytest.mark.parametrize(("row", "value"), [(17, 1e3), (0, 1e3), (30, -1e12), (12, 25)])
def test_a_diverged_cheap_run_is_set_aside_and_named(row, value):
    y_low = low(X_LOW)
    y_low[row] = value
    model = forrester.fit(MultiFidelityKAN(random_state=0), (X_LOW, y_low))
    assert forrester.error(model.predict(X_TEST)) < 0.01
    assert f"diverged: row {row}\n" in model.summary()


def test_a_narrow_peak_is_not_a_diverged_run():
    X = np.linspace([0], [1], 60)
    y = 1 / (1 + (40 * (X[:, 0] - 0.4)) ** 2)
    model = KANRegressor(random_state=0).fit(X, y)
    assert model.outliers_ == [[]]
    assert_allclose(model.predict(X), y, atol=0.02)


@pytest.mark.parametrize("places", [[0.2, 0.7], [0.1, 0.5, 0.9], [0, 0.4, 0.6]])
def test_two_or_three_expensive_rows_give_wide_intervals(places):
    X = np.array(places)[:, None]
    model = MultiFidelityKAN(random_state=0).fit(X, high(X), low=[(X_LOW, low(X_LOW))])
    mean, std = model.predict(X_TEST, return_std=True)
    assert np.mean(np.abs(mean - high(X_TEST)) < 1.96 * std) > 0.7
    assert np.isfinite(model.cv_error_["model"])


def test_one_expensive_row_is_refused_with_the_number_needed():
    with pytest.raises(ValueError, match="at least 2 rows"):
        MultiFidelityKAN().fit([[0.5]], [1.0], low=[(X_LOW, low(X_LOW))])


@pytest.mark.parametrize("apart", [0, 1e-12])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_the_spread_among_repeats_is_read_as_noise(apart, noise):
    X = np.vstack([X_LOW + apart * i for i in range(3)])
    y = high(X) + noise * np.random.default_rng(0).normal(size=len(X))
    model = KANRegressor(random_state=0).fit(X, y)
    assert model.noise_[0] == pytest.approx(noise, rel=0.2, abs=1e-3)
    assert forrester.error(model.predict(X_TEST)) < 0.001 + 0.12 * noise


def test_a_trend_goes_on_outside_the_data_with_a_growing_std():
    model = KANRegressor(random_state=0).fit(X_LOW, 2 * X_LOW[:, 0])
    mean, std = model.predict([[1], [1 + 1e-9], [1.5], [10]], return_std=True)
    assert_allclose(mean, [2, 2, 3, 20], rtol=1e-3)
    assert std[1] < std[2] < std[3]


@SEEDS
def test_designs_need_share_no_point_and_rows_no_order(seed):
    rng = np.random.default_rng(seed)
    X_low, X = rng.permutation(X_LOW), rng.permutation(0.01 + 0.97 * X_HIGH)
    model = MultiFidelityKAN(random_state=0).fit(X, high(X), low=[(X_low, low(X_low))])
    assert forrester.error(model.predict(X_TEST)) < 1e-3


@SEEDS
def test_cheap_noise_does_no_harm_and_is_said_not_to_help(seed):
    X, junk = np.linspace([0], [1], 12), np.random.default_rng(seed).normal(size=40)
    both = MultiFidelityKAN(random_state=0).fit(X, high(X), low=[(X_LOW, junk)])
    alone = KANRegressor(random_state=0).fit(X, high(X))
    assert forrester.error(both.predict(X_TEST)) < 1.2 * forrester.error(alone.predict(X_TEST))
    assert "did not help" in both.summary()


@SEEDS
def test_each_level_has_its_own_noise(seed):
    rng = np.random.default_rng(seed)
    X_low, X = np.linspace([0], [1], 200), rng.random((40, 1))
    cheap = X_low, low(X_low) + 0.3 * rng.normal(size=200)
    model = MultiFidelityKAN(random_state=0).fit(
        X, high(X) + 0.01 * rng.normal(size=40), low=[cheap]
    )
    assert model.noise_[0] == pytest.approx(0.3, rel=0.15)
    assert 0.003 < model.noise_[1] < 0.03


@pytest.mark.parametrize(("kind", "inputs"), [("large", 3), ("wide", 80), ("fitted", 3)])
def test_shared_inputs_do_not_flatter_validation(kind, inputs, monkeypatch, tmp_path):
    def cheap(X):
        return np.sin(20 / inputs * X.sum(axis=1)) + np.cos(9 * X[:, 0] * X[:, 1])

    X, fresh = np.split(np.random.default_rng(0).random((1080, inputs)), [80])
    level = KANRegressor(random_state=0).fit(X, cheap(X)) if kind == "fitted" else (X, cheap(X))
    if kind == "large":
        monkeypatch.setattr("stratakan.fidelity.fitting._MOST_RUNS", 50)
    model = MultiFidelityKAN(random_state=0).fit(X[:30], 2 * cheap(X[:30]), low=[level])
    error = np.sqrt(np.mean((model.predict(fresh) - 2 * cheap(fresh)) ** 2))
    model.save(tmp_path / "m.kan")
    assert 0.6 < load(tmp_path / "m.kan").cv_error_["model"] / error < 2


def test_intervals_allow_for_a_cheap_model_that_is_too_sure_of_itself():
    def cheap(X):
        return np.sin(9 * np.linalg.norm(X - 0.3, axis=1))

    X_low, X, fresh = np.split(np.random.default_rng(0).random((2950, 4)), [800, 950])
    model = MultiFidelityKAN(cheap=KANRegressor(hidden=3, grid=8), random_state=0)
    model.fit(X, 2 * cheap(X), low=[(X_low, cheap(X_low))])
    mean, std = model.predict(fresh, return_std=True)
    assert np.mean(np.abs(mean - 2 * cheap(fresh)) < 1.96 * std) > 0.9
