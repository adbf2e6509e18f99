"""Fitted models under clamps beyond the real rows.

Each tolerance is over five standard errors of the least-squares line at the clamp.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg
from support import share_fits

ROWS = 3000


def fitted(effect, seed=0, rows=ROWS):
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    return cg.fit(pd.DataFrame({"x": x, "y": effect(x, rng)}), graph=[("x", "y")], seed=seed)


def y_at(model, **clamps):
    return model.do(clamps).sample(4000, seed=0)["y"]


@pytest.fixture(scope="module")
def line():
    return fitted(lambda x, rng: 2 * x + rng.normal(0, 0.2, len(x)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("rows", "sd"), [(200, 0.05), (1000, 0.2), (ROWS, 0.4)])
@pytest.mark.parametrize("slope", [2, -2])
def test_a_line_goes_on_at_both_ends(seed, rows, sd, slope):
    model = fitted(lambda x, rng: slope * (x - 0.2) + rng.normal(0, sd, rows), seed, rows)
    for x in (3, -3):
        assert y_at(model, x=x).mean() == pytest.approx(slope * (x - 0.2), rel=0.1)


def test_trends_add_up_and_pass_along_a_chain_of_whole_numbers():
    rng = np.random.default_rng(0)
    x, z = rng.integers(0, 50, ROWS), rng.normal(0, 1e-3, ROWS)
    m = rng.poisson(10 + 2 * x)
    table = pd.DataFrame({"x": x, "z": z, "m": m, "y": 9000 * z - m + rng.normal(40, 3, ROWS)})
    model = cg.fit(table, graph=[("x", "m"), ("m", "y"), ("z", "y")], seed=0)
    drawn = model.do({"x": 200, "z": -0.02}).sample(4000, seed=0)
    assert drawn["m"].dtype == np.int64
    assert drawn[["m", "y"]].mean().tolist() == pytest.approx([410, -550], rel=0.1)


@pytest.mark.parametrize("rows", [300, ROWS])
@pytest.mark.parametrize("shape", [lambda x: np.minimum(2 * x, 1), lambda x: x > 0.8, np.ones_like])
def test_a_plateau_a_step_and_no_effect_stay_level(shape, rows):
    model = fitted(lambda x, rng: shape(x) + rng.normal(0, 0.1, rows), rows=rows)
    assert y_at(model, x=100).mean() == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(
    ("effect", "x", "bound"),
    [
        (lambda x, rng: rng.gamma(20, 1 + x), -50, 0),
        (lambda x, rng: rng.binomial(400, 0.02 + 0.96 * x) / 4, 5, 100),
        (lambda x, rng: rng.binomial(400, 0.02 + 0.96 * x) / 400, 5, 1),
        (lambda x, rng: np.minimum(5 * x + rng.normal(0, 1, len(x)), 6.5), 9, 6.5),
        (lambda x, rng: np.maximum(5 * x + rng.normal(0, 1, len(x)), -1.5), -9, -1.5),
    ],
)
def test_true_bounds_stay(effect, x, bound):
    model = fitted(effect)
    assert (np.sign(x) * (y_at(model, x=x) - bound) <= 0).all()
    assert (np.sign(x) * (y_at(model) - bound) <= 0).all()


@pytest.mark.parametrize("jump", [0, 3])
def test_the_odds_of_a_state_go_on(jump):
    """With the jump a tree wins, and without it a softmax."""
    rng = np.random.default_rng(0)
    x, z = rng.random((2, 4 * ROWS))
    odds = np.exp(2 * x - 3 + jump * (abs(z - 0.5) < 0.2))
    table = pd.DataFrame({"x": x, "z": z, "y": rng.random(len(x)) < odds / (1 + odds)})
    model = cg.fit(table, graph=[("x", "y"), ("z", "y")] if jump else [("x", "y")], seed=0)
    assert y_at(model, x=6).mean() > 0.95
    assert y_at(model, x=-4).mean() < 0.01


def test_drawn_values_pass_the_ends_as_often_as_new_real_ones():
    table = pd.DataFrame({"y": np.random.default_rng(0).normal(size=99)})
    drawn = cg.fit(table, seed=0).sample(5000, seed=0)["y"]
    assert share_fits(drawn > table["y"].max(), 0.01)
    assert share_fits(drawn < table["y"].min(), 0.01)


@pytest.mark.parametrize(
    ("clamp", "warnings"),
    [
        (3, 1),
        (-0.5, 1),
        (cg.Shift(0.5), 1),
        (cg.Randomize(cg.Normal(2, 1)), 1),
        (0.5, 0),
        (cg.Shift(0.001), 0),
        (cg.Randomize(), 0),
        (cg.Randomize(cg.Uniform(0, 1)), 0),
    ],
)
def test_a_clamp_outside_the_range_warns_once(line, clamp, warnings, caplog, tmp_path):
    cg.save_model(line, tmp_path / "natural.json")
    held = cg.load_model(tmp_path / "natural.json").do({"x": clamp})
    cg.save_model(held, tmp_path / "held.json")
    assert cg.load_model(tmp_path / "held.json").sample(99, seed=0).equals(held.sample(99, seed=0))
    assert len(caplog.messages) == warnings
    for message in caplog.messages:
        assert "x" in message.split()
        assert "fitted range, 0.00019" in message


def test_the_commands_warn_once(line, gensim):
    cg.save_model(line, "m.json")
    sampled = gensim("sample", "m.json", "--do", "x=3", "-n", "5", "-o", "rows.csv")
    assert sampled.err.count("outside its fitted range") == 1
    Path("r.yaml").write_text("name: r\nmodel: m.json\ntarget: y\ntest_sets: [{clamps: {x: 3}}]\n")
    built = gensim("build", "r.yaml", "-o", "r")
    assert built.err.count("outside its fitted range") == 1, built.err
    verified = gensim("verify", "r")
    assert verified.status == 0
    assert "fitted range" not in verified.err


def test_a_variable_that_keeps_a_rule_has_its_range_too(caplog):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 500, (300, 2)), columns=["a", "b"])
    model = cg.fit(table.assign(total=table["a"] + table["b"]), seed=0)
    model.do(dict.fromkeys(model.variables, 5000))
    assert sum("outside its fitted range" in message for message in caplog.messages) == 3
    assert (model.sample(9, seed=0).dtypes == np.int64).all()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"trends": [["x", "above", 1]]}, "is no trend"),
        ({"trends": [["z", "above", 1, 1]]}, "parent"),
        ({"trends": [["x", "over", 1, 1]]}, "side"),
        ({"bounds": [2, 1]}, "least value, then the greatest"),
        ({"fitted_range": [None, 1]}, "finite number"),
    ],
)
def test_bad_fields_are_refused(fields, message):
    recorded = {"kind": "recorded", "mechanism": cg.Linear({"x": 1}), **fields}
    with pytest.raises(cg.GensimError, match=message):
        cg.Model({"x": cg.Linear(), "y": recorded})
