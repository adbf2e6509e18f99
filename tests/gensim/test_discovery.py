"""The causal entrant's methods, on models whose answer is known."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression

from causal_gensim.discovery import likelihoods
from causal_gensim.discovery.backgrounds import without_background
from causal_gensim.discovery.causes import cause_odds
from causal_gensim.discovery.neighbourhood import best_subset, neighbours, partners
from causal_gensim.noise.fields import Field, marti_filter
from causal_gensim.noise.streams import Stream


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def causes(cells, target):
    return {k for k, odds in cause_odds(cells, target).items() if odds > 0}


def test_the_logistic_likelihood_is_scikit_learns(rng):
    cells = rng.normal(size=(300, 2))
    flags = (rng.random(300) < special.expit(cells @ [2, -1] - 1)) * 1.0
    peer = LogisticRegression(C=10, tol=1e-8).fit(cells, flags)
    fit = stats.bernoulli.logpmf(flags, peer.predict_proba(cells)[:, 1]).sum()
    expected = fit - (peer.coef_**2).sum() / 20
    assert likelihoods.logistic(flags, cells) == pytest.approx(expected, abs=0.05)


def test_the_additive_noise_likelihood_is_the_greatest_that_scipy_finds(rng):
    cause = rng.normal(size=400)
    values = 0.7 * cause + rng.gumbel(size=400)

    def loss(p):
        u = (values - p[0] - p[1] * cause) / np.exp(p[2])
        inner = np.exp(p[4]) * np.arcsinh(u) - p[3]
        slope = np.cosh(inner) * np.exp(p[4] - p[2]) / np.hypot(1, u)
        return -(stats.norm.logpdf(np.sinh(inner)) + np.log(slope)).sum()

    expected = -optimize.minimize(loss, np.zeros(5)).fun + 200 * np.log(2 * np.pi)
    assert likelihoods.additive_noise(values, cause[:, None]) == pytest.approx(expected, abs=0.2)


def test_the_best_subset_is_that_of_an_exhaustive_search(rng):
    cells = rng.normal(size=(500, 6))
    cells[:, 2] += cells[:, 0] + cells[:, 1]  # The best single regressor, and then of no use.
    cells[:, 5] += 2 * (cells[:, 0] + cells[:, 1])
    cells = stats.zscore(cells)

    def fit(subset):
        left = cells[:, 5] - cells[:, subset] @ np.linalg.pinv(cells[:, subset]) @ cells[:, 5]
        return -250 * (np.log(left.var()) + 1)

    subsets = [own for size in range(1, 6) for own in itertools.combinations(range(5), size)]
    best = max(subsets, key=lambda own: fit(own) - 5 * len(own))
    assert best_subset(np.corrcoef(cells.T), 500, 5, range(5), 5) == (
        best,
        pytest.approx(fit(best)),
    )


def test_a_chain_is_cut_at_the_neighbour_whose_partner_is_the_spouse(rng):
    target, child, grandchild, spouse = rng.normal(size=(4, 2000))
    child = child + target + spouse
    cells = stats.zscore(np.c_[target, child, grandchild + child, spouse])
    near = neighbours(cells, 0)
    assert near[0] == 1
    assert 2 not in near
    assert set(partners(cells, 1, [0])) == {2, 3}


@pytest.mark.parametrize("bend", [lambda x: x, np.exp], ids=["linear", "bent"])
@pytest.mark.parametrize("unrelated", [0, 100])
def test_a_collider_tells_causes_from_effects(rng, bend, unrelated):
    cells = rng.normal(size=(1000, 4 + unrelated))
    target = cells[:, 0] - cells[:, 1] + rng.normal(size=1000)
    cells[:, 2] += target
    cells[:, 3] += cells[:, 2]
    assert causes(bend(cells), bend(target)) & {0, 1, 2, 3} == {0, 1}


@pytest.mark.parametrize("binary", [False, True])
def test_skewed_noise_directs_a_chain_without_colliders(rng, binary):
    cause, own, effect = rng.lognormal(0, 0.7, (3, 1500))
    target = (rng.random(1500) < special.expit(2 * cause - 3)) * 1.0 if binary else cause + own
    assert causes(np.c_[effect + target, cause], target) == {1}


def test_constant_repeated_and_missing_cells_do_no_harm(rng):
    cells = rng.normal(size=(800, 6))
    target = cells[:, 0] + cells[:, 1] + rng.normal(size=800)
    cells[:, 2], cells[:, 3], cells[:, 4], cells[::9, 0] = 7, np.nan, cells[:, 5], np.nan
    assert causes(cells, target) >= {0, 1}
    assert not cause_odds(cells, np.ones(800))
    assert not cause_odds(cells[:1], target[:1])


@pytest.mark.parametrize("shape", [(3, 5), (12, 300), (100, 120)])
def test_a_table_in_which_all_is_related_gets_a_bounded_answer(rng, shape):
    cells = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) + rng.normal(size=shape)
    odds = cause_odds(cells[:, 1:], cells[:, 0])
    assert len(odds) <= 70
    assert not np.isnan(list(odds.values())).any()


def test_the_learnt_filter_leaves_far_less_error_than_the_blur(rng):
    signal = rng.normal(size=(300, 400))
    signal[:, 200:] = 0.6 * signal[:, 200:] + 0.8 * signal[:, rng.integers(200, size=200)]
    noisy = signal + 30 * Field(20, 20, 5, (2.5, 4.5)).values(Stream.of(0, "field"), 0, 300).T
    learnt = (without_background(noisy, [], 20) - signal).var(axis=0).mean()
    assert learnt < (marti_filter(noisy) - signal).var(axis=0).mean() / 2
    noisy[0, 0] = np.nan
    assert np.array_equal(without_background(noisy, [], 20), marti_filter(noisy), equal_nan=True)
