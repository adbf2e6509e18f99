import json
import pickle

import numpy as np
import pytest
from scipy import integrate, linalg, stats

import causal_gensim as cg
from support import follows

SILENT = cg.Normal(sd=0)


def chain(stages, keep=0.9, gain=0.1, noise=SILENT, intercept=1):
    made = {"X0": cg.Lagged({"X0": {1: keep}}, intercept=intercept, noise=noise)}
    for k in range(1, stages):
        made[f"X{k}"] = cg.Lagged({f"X{k}": {1: keep}, f"X{k - 1}": {1: gain}}, noise=SILENT)
    return made


def governed(**options):
    """B damps A. With B held, A is far slower, and settles at 1,000 (1 - B / 2)."""
    made = {
        "A": cg.Lagged({"A": {1: 0.999}, "B": {1: -0.5}}, intercept=1, noise=SILENT),
        "B": cg.Lagged({"A": {0: 1}}),
        "Apart": cg.Lagged({"Apart": {1: 0.92}}),
    }
    return cg.LaggedModel(made, **options)


def first(model, name, seed=0):
    return model.sample(1, seed=seed)[name].iloc[0]


@pytest.mark.parametrize(
    ("stages", "keep", "gain"), [(30, 0.9, 0.1), (400, 0.9, 0.1), (40, 0.999, 0.001), (60, 0.9, 50)]
)
def test_the_last_stage_of_a_chain_starts_at_its_level(stages, keep, gain):
    level = (gain / (1 - keep)) ** (stages - 1) / (1 - keep)
    model = cg.LaggedModel(chain(stages, keep, gain))
    assert first(model, f"X{stages - 1}") == pytest.approx(level, rel=1e-8)


def test_long_delays_are_crossed():
    made = {f"X{k}": cg.Lagged({f"X{k - 1}": {1000: 1}}, noise=SILENT) for k in range(1, 6)}
    assert first(cg.LaggedModel({"X0": cg.Lagged(intercept=3, noise=SILENT), **made}), "X5") == 3


def test_the_variance_of_a_deep_stage_has_settled():
    model = cg.LaggedModel(chain(40, noise=cg.Normal(), intercept=0))
    step, shocks = 0.9 * np.eye(40) + 0.1 * np.eye(40, k=-1), np.diag([1.0] + [0.0] * 39)
    law = stats.norm(0, linalg.solve_discrete_lyapunov(step, shocks)[-1, -1] ** 0.5)
    assert follows([first(model, "X39", seed) for seed in range(100)], law)
    hasty = cg.LaggedModel(model.mechanisms, burn_in=256)
    assert not follows([first(hasty, "X39", seed) for seed in range(100)], law)


def test_a_clamp_that_slows_the_system_lengthens_the_burn_in():
    model = governed()
    assert first(model.do({"B": 1}), "A") == pytest.approx(500, rel=1e-9)
    assert first(model.do({"B": 1}, stop=5), "A") == pytest.approx(500, rel=1e-9)
    assert model.do({"B": 1}, start=0).burn_in == model.burn_in


@pytest.mark.parametrize("action", [1e12, cg.Shift(1e12)])
def test_a_large_clamp_settles_to_within_the_noise(action):
    made = {"A": cg.Lagged(), "B": cg.Lagged({"B": {1: 0.92}, "A": {1: 0.08}})}
    model, patient = cg.LaggedModel(made), cg.LaggedModel(made, burn_in=10_000)
    assert abs(first(model.do({"A": action}), "B") - first(patient.do({"A": action}), "B")) < 0.01


def test_a_longer_burn_in_keeps_exact_twins():
    model = governed()
    changed = model.do({"B": 1})
    assert changed.burn_in > model.burn_in
    assert changed.sample(50, seed=1)["Apart"].equals(model.sample(50, seed=1)["Apart"])


def test_slow_feedback_through_tanh_settles():
    made = cg.Lagged(bounded={"A": {1: 1}}, intercept=0.05 - np.tanh(0.05), noise=SILENT)
    assert first(cg.LaggedModel({"A": made}), "A") == pytest.approx(0.05, rel=1e-9)


def test_a_bistable_variable_starts_in_each_state_as_often_as_it_is_there():
    made = cg.Lagged(bounded={"A": {1: 2}}, intercept=0.1, noise=cg.Normal(sd=0.6))
    grid = np.linspace(-6, 6, 600)
    moves = stats.norm.pdf(grid, 0.1 + 2 * np.tanh(grid[:, np.newaxis]), 0.6)
    shares = np.linalg.matrix_power(moves / moves.sum(axis=1, keepdims=True), 2**20)[0]
    below = integrate.cumulative_trapezoid(shares, initial=0)
    law = stats.rv_histogram((np.diff(below), grid), density=False)
    model, hasty = cg.LaggedModel({"A": made}), cg.LaggedModel({"A": made}, burn_in=32)
    assert follows([first(model, "A", seed) for seed in range(300)], law)
    assert not follows([first(hasty, "A", seed) for seed in range(300)], law)


def test_a_system_that_never_forgets_says_so(caplog):
    made = cg.Lagged(bounded={"A": {1: 5}}, intercept=1, noise=cg.Normal(sd=0.1))
    assert first(cg.LaggedModel({"A": made}), "A") == pytest.approx(6, abs=1)
    assert "keeps A from forgetting" in caplog.text


def test_a_given_burn_in_holds_under_clamps():
    model = governed(burn_in=3).do({"B": 0})
    assert model.burn_in == 3 and first(model, "A") == pytest.approx(sum(0.999 ** np.arange(4)))


@pytest.mark.parametrize("burn_in", [None, 7])
def test_a_copy_gives_the_same_rows_whenever_it_is_clamped(burn_in, tmp_path):
    def stored(model):
        cg.save_model(model, tmp_path / "m.json")
        return cg.load_model(tmp_path / "m.json")

    model = governed(burn_in=burn_in)
    changed = model.do({"B": 1})
    for copy in (stored, lambda model: pickle.loads(pickle.dumps(model))):
        for same in (copy(changed), copy(model).do({"B": 1}), copy(changed).natural.do({"B": 1})):
            assert same == changed and same.sample(9, seed=0).equals(changed.sample(9, seed=0))


def test_a_file_of_version_1_keeps_its_burn_in_under_clamps(tmp_path):
    variables = {name: made.to_data() for name, made in governed().mechanisms.items()}
    data = {"format": "causal-gensim model", "format_version": 1, "variables": variables}
    (tmp_path / "m.json").write_text(json.dumps(data | {"burn_in": 256, "windows": []}))
    model = cg.load_model(tmp_path / "m.json").do({"B": 0})
    assert first(model, "A") == pytest.approx(sum(0.999 ** np.arange(257)))


def test_a_release_settles_under_its_clamps(tmp_path):
    cg.save_model(governed(), tmp_path / "m.json")
    keys = {"series": None, "model": tmp_path / "m.json", "hidden": ["Apart"], "target": "none"}
    keys |= {"steps": 5, "test_sets": [{"clamps": {"B": 1}}]}
    release = cg.build("series", tmp_path / "r", overrides=keys, seed=0)
    rows = np.loadtxt(release.path / "public/series0_test.data")
    np.testing.assert_allclose(np.sort(rows), [[1, 500]] * 5)
