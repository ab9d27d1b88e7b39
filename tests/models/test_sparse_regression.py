import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Lasso

from rcwidgets.models.binary import standardised_terms
from rcwidgets.models.forest import fit_forest
from rcwidgets.models.lasso_path import fit_lasso
from rcwidgets.models.rvm_solver import fit_rvm


def table(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = standardised_terms(rng.standard_normal((n, p)) + 0.5 * rng.standard_normal((n, 1)))[0]
    y = x[0] - 0.6 * x[1] + 0.3 * x[2] + 0.7 * rng.standard_normal(n)
    return x, (y - y.mean()) / y.std()


@pytest.mark.parametrize("penalty", [0.2, 0.03])
def test_the_lasso_is_scikit_learns(penalty):
    x, y = table(150, 300)
    expected = Lasso(penalty, tol=1e-10, max_iter=100_000).fit(x.T.astype(float), y)
    np.testing.assert_allclose(
        fit_lasso(x, y, np.ones(150), penalty=penalty, linear=True).coef, expected.coef_, atol=1e-3
    )


def test_the_rvm_maximises_the_marginal_likelihood():
    x, y = table(200, 6)

    def covariance(logs):
        return np.exp(logs[0]) * np.eye(200) + (x.T * np.exp(logs[1:])) @ x

    def cost(logs):
        return np.linalg.slogdet(covariance(logs))[1] + y @ np.linalg.solve(covariance(logs), y)

    best = minimize(cost, np.full(7, -2.0), bounds=[(-20, 3)] * 7).x
    expected = np.exp(best[1:]) * (x @ np.linalg.solve(covariance(best), y))
    np.testing.assert_allclose(fit_rvm(x, y, 1.0, linear=True).coef, expected, atol=0.01)


def test_the_forest_learns_a_bend():
    x, _ = table(1500, 5)
    y = np.abs(x[0]) - np.abs(x[0]).mean()
    fit = fit_forest(x[:, :1000], y[:1000].astype(float), np.random.default_rng(0))
    assert np.mean((fit.predict(x[:, 1000:]) - y[1000:]) ** 2) < 0.4 * y.var()
    assert fit.strength.argmax() == 0
