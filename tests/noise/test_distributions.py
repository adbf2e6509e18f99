import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import causal_gensim as cg
import plain_streams
from causal_gensim.noise.curves import link_function
from causal_gensim.noise.distributions import FAMILIES
from causal_gensim.noise.streams import Draws, Scattered, Stream
from support import Z, counts_fit, follows

KEY = Stream(0).key("x")
LAWS = [
    (cg.Normal(1, 2), stats.norm(1, 2)),
    (cg.Uniform(1, 4), stats.uniform(1, 3)),
    (cg.Laplace(1, 2), stats.laplace(1, 2)),
    (cg.Gumbel(1, 2), stats.gumbel_r(1, 2)),
    (cg.Exponential(1, 2), stats.expon(1, 2)),
    (cg.StudentT(1), stats.t(1)),
    (cg.StudentT(4.5, 1, 2), stats.t(4.5, 1, 2)),
    (cg.JohnsonSU(-1, 1.5, 1, 2), stats.johnsonsu(-1, 1.5, 1, 2)),
    (cg.Empirical([4, 0, 1], smooth=True), stats.rv_histogram(([1, 1], [0, 1, 4]), density=False)),
]


@pytest.mark.parametrize(("ours", "law"), LAWS, ids=lambda law: getattr(law, "kind", ""))
def test_noise_is_the_declared_law_in_its_body_and_tails(ours, law):
    values = ours.values(Draws(KEY, 0, 2**20))
    assert follows(values[:100_000], law)
    assert not follows(values[:100_000] * 1.1, law)
    edges = np.array([1e-5, 1e-4, 1e-3, 0.5, 1 - 1e-3, 1 - 1e-4, 1 - 1e-5])
    counts = np.bincount(np.searchsorted(law.ppf(edges), values), minlength=8)
    assert counts_fit(counts, np.diff(edges, prepend=0, append=1))


@pytest.mark.parametrize("law", [law for law, _ in LAWS], ids=lambda law: law.kind)
def test_scattered_rows_equal_consecutive_ones(law):
    rows = np.random.default_rng(0).permutation(3000)
    scattered = law.values(Draws(KEY, Scattered(rows + 700, 0 * rows), 3000))
    assert np.array_equal(scattered, law.values(Draws(KEY, 700, 3000))[rows])


def test_normal_values_follow_the_written_format():
    rows = np.arange(0, 5000, 7)
    values = cg.Normal().values(Draws(KEY, Scattered(rows, rows % 3), len(rows)))
    for row, value in zip(rows.tolist(), values, strict=True):
        pair = row & ~512, row | 512
        early, late = (plain_streams.word(0, [], "x", r, attempt=row % 3) for r in pair)
        radius = math.sqrt(-2 * math.log((early * 256 + late % 256 + 0.5) / 2**40))
        angle = ((late >> 8) % 2**22 + 0.5 - 2**21) * math.pi / 2**23
        side = math.sin if (late >> 30 & 1) != (row >> 9 & 1) else math.cos
        assert value == pytest.approx(radius * side(angle) * (-1) ** (late >> 31), abs=1e-5)


def test_rows_that_share_a_radius_are_independent():
    pairs = special.ndtr(cg.Normal().values(Draws(KEY, 0, 2**20))).reshape(-1, 2, 512)
    cells = (pairs[:, 0] * 12).astype(int) * 12 + (pairs[:, 1] * 12).astype(int)
    assert counts_fit(np.bincount(cells.ravel()), np.full(144, 1 / 144))


@pytest.mark.parametrize(
    "law", [*(make(2) for make in FAMILIES.values()), cg.JohnsonSU.centred(-1, 3, 2)]
)
def test_centred_families_have_the_stated_moments(law):
    values = law.values(Draws(KEY, 0, 2**20))
    assert abs(values.mean()) < Z * 2 / 2**10
    assert abs((values**2).mean() - 4) < Z * (values**2).std() / 2**10


def test_empirical_noise_keeps_its_values():
    values, counts = np.unique(
        cg.Empirical([7, 0, 0]).values(Draws(KEY, 0, 9999)), return_counts=True
    )
    assert values.tolist() == [0, 7]
    assert counts_fit(counts, [2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("link", "exact"),
    [
        ("exp", np.exp),
        ("tanh", np.tanh),
        ("sigmoid", special.expit),
        ("softplus", lambda x: np.logaddexp(0, x)),
        ("cube", lambda x: x**3),
    ],
)
def test_links_agree_with_libm(link, exact):
    x = np.concatenate([np.linspace(-700, 700, 20_001), np.linspace(-3, 3, 20_001), [np.nan]])
    ours = x.copy()
    link_function(link)(ours)
    np.testing.assert_allclose(ours[:-1], exact(x[:-1]), rtol=1e-13, atol=1e-13)
    assert np.isnan(ours[-1])


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=40, unique=True), st.booleans())
def test_curves_agree_with_numpy(knots, steps):
    x = np.sort(knots) / 7
    y = np.cos(x)
    values = np.concatenate([x, np.nextafter(x, -np.inf), np.linspace(x[0] - 1, x[-1] + 1, 99)])
    stepped = y[(np.searchsorted(x, values, "right") - 1).clip(0)]
    expected = stepped if steps else np.interp(values, x, y)
    cg.Curve(x, y, steps).apply(values)
    np.testing.assert_allclose(values, expected, atol=1e-9)
