import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import causal_gensim as cg
from support import ALARM, Z, coin, counts_fit, every_kind, follows, real, share_fits

EXACT = cg.Normal(sd=0)
COLOUR = cg.Table(states=["red", "green", "blue"], probabilities=[0.2, 0.3, 0.5])
CHAIN = cg.Model({"A": cg.Linear(), "B": cg.Linear({"A": 2}), "C": cg.Linear({"B": 1})})


def moments_fit(frame, mean, covariance):
    """Every mean and covariance is within its error, with one false alarm in 10**6 in all."""
    z, n, variance = stats.norm.isf(ALARM / 4 / covariance.size), len(frame), np.diag(covariance)
    errors = np.sqrt((np.outer(variance, variance) + covariance**2) / n)
    means_fit = (abs(frame.mean() - mean) <= z * np.sqrt(variance / n) + 1e-9).all()
    return means_fit and (abs(frame.cov() - covariance) <= z * errors + 1e-9).all(axis=None)


def closed_form(weights, intercepts, sds):
    total = np.linalg.inv(np.eye(len(weights)) - weights)
    return total @ intercepts, total @ np.diag(sds**2) @ total.T


def test_linear_gaussian_samples_match_the_closed_form_natural_and_manipulated():
    rng = np.random.default_rng(0)
    weights, intercepts, sds = (
        np.tril(rng.normal(size=(8, 8)), -1),
        rng.normal(size=8),
        rng.uniform(0.5, 2, 8),
    )
    names = list("abcdefgh")
    model = cg.Model(
        {
            name: cg.Linear(dict(zip(names, w, strict=True)), intercept=b, noise=cg.Normal(sd=sd))
            for name, w, b, sd in zip(names, weights, intercepts, sds, strict=True)
        }
    )
    mean, covariance = closed_form(weights, intercepts, sds)
    assert moments_fit(model.sample(200_000, seed=0), mean, covariance)

    actions = {"b": 3.0, "c": cg.Shift(2), "d": cg.Randomize(), "f": cg.Randomize(cg.Normal(1, 3))}
    frame = model.do(actions).sample(200_000, seed=0)
    assert not moments_fit(frame, mean, covariance)
    weights[[1, 3, 5]] = 0
    intercepts[[1, 2, 3, 5]] = 3, intercepts[2] + 2, mean[3], 1
    sds[[1, 3, 5]] = 0, np.sqrt(covariance[3, 3]), 3
    assert moments_fit(frame, *closed_form(weights, intercepts, sds))


def test_ecoli70_matches_pgmpys_joint():
    import networkx as nx
    from pgmpy.models import LinearGaussianBayesianNetwork

    network = LinearGaussianBayesianNetwork.load(str(real("networks/ecoli70.json")))
    model = cg.load_model(real("networks/ecoli70.json"))
    frame = model.sample(200_000, seed=0)
    assert moments_fit(frame[list(nx.topological_sort(network))], *network.to_joint_gaussian())
    assert cg.from_pgmpy(network).sample(99, seed=0)[frame.columns].equals(frame.head(99))
    changed = model.do({"asnA": 1, "sucA": cg.Shift(1)})
    back = cg.from_pgmpy(cg.to_pgmpy(changed))
    np.testing.assert_allclose(back.sample(99, seed=0), changed.sample(99, seed=0), atol=1e-12)


def test_a_clamp_is_neither_ignored_nor_conditioned_on(gensim):
    cg.save_model(CHAIN, "m.json")
    gensim("sample", "m.json", "-n", 40_000, "--seed", 0, "--do", "B=5", "-o", "s.csv")
    frame = CHAIN.do({"B": 5}).sample(40_000, seed=0)
    assert np.array_equal(np.loadtxt("s.csv", delimiter=",", skiprows=1), frame)
    assert follows(frame["A"], stats.norm(0))
    assert follows(frame["C"], stats.norm(5))


def test_a_replaced_mechanism_keeps_its_rows_noise():
    natural = CHAIN.sample(1000, seed=0)
    changed = CHAIN.do({"B": cg.Replace(cg.Linear({"A": -1}))})
    np.testing.assert_allclose(changed.sample(1000, seed=0)["B"], natural["B"] - 3 * natural["A"])
    assert changed.graph.has_edge("A", "B")


def test_formulas_are_exact_without_noise():
    net = {"X": [1, -2], "Colour": {"blue": [0.5, 1]}}
    model = cg.Model(
        {
            "X": cg.Linear(),
            "Colour": COLOUR,
            "Dose": cg.Table(states=[10, 0], probabilities=[0.5, 0.5]),
            "Sum": cg.Linear(
                {"X": 2, "Colour": {"green": 3}, "Dose": 0.5}, intercept=1, noise=EXACT
            ),
            "Net": cg.Neural(
                net, outputs=[1, 3], biases=[0, 1], base=cg.Linear({"Dose": 1}, noise=EXACT)
            ),
            "Bin": cg.Binned(cg.Linear({"X": 1}, noise=EXACT), cuts=[0, 1], states=[4, 5, 6]),
            "Own": cg.Function(lambda x, c, e: x * (c == "red"), parents=["X", "Colour"]),
            "Tag": cg.Function(
                lambda x, e: np.where(x > 0, "up", "down"), parents="X", states=["up", "down"]
            ),
        }
    )
    frame = model.sample(3000, seed=0)
    x, blue = frame["X"], frame["Colour"] == "blue"
    expected = {
        "Sum": 1 + 2 * x + 3 * (frame["Colour"] == "green") + frame["Dose"] / 2,
        "Net": frame["Dose"] + np.tanh(x + blue / 2) + 3 * np.tanh(1 - 2 * x + blue),
        "Bin": 4 + (x >= 0) + (x >= 1),
        "Own": x * (frame["Colour"] == "red"),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(frame[name], values, atol=1e-12)
    assert ((frame["Tag"] == "up") == (x > 0)).all()


def test_parents_can_scale_the_noise():
    frame = cg.Model({"X": cg.Linear(), "Y": cg.Linear(noise_weights={"X": 0.7})}).sample(
        50_000, seed=0
    )
    assert follows(frame["Y"] / np.exp(0.7 * frame["X"]), stats.norm())


@pytest.mark.parametrize(("x", "colour"), [(-1.5, "red"), (0.4, "blue"), (2000, "green")])
def test_logistic_and_softmax_probabilities(x, colour):
    soft = cg.Softmax(
        {"X": [1, 0, -1], "C": {"blue": [0, 2, 1]}}, states=[0, 1, 2], intercepts=[0, 0, 1]
    )
    yes = cg.Logistic({"X": -0.8, "C": {"red": 1}}, intercept=0.3)
    model = cg.Model({"X": cg.Linear(), "C": COLOUR, "Soft": soft, "Yes": yes})
    frame = model.do({"X": x, "C": colour}).sample(100_000, seed=0)
    scores = np.array([x, 0, 1 - x]) + np.array([0, 2, 1]) * (colour == "blue")
    assert counts_fit(np.bincount(frame["Soft"], minlength=3), special.softmax(scores))
    assert share_fits(frame["Yes"], special.expit(0.3 - 0.8 * x + (colour == "red")))


@pytest.mark.parametrize("selection", [{}, {"Yes": 1}])
def test_every_mechanism_keeps_the_guarantees(selection, tmp_path):
    model = every_kind(selection=selection).do({"Walk": cg.Shift(1), "cube": cg.Randomize()})
    frame = model.sample(20_000, seed=3, workers=3)
    assert pd.concat(model.batches(3000, seed=3, start=555, batch_size=777)).equals(frame[555:3555])
    cg.save_model(model, tmp_path / "m.json")
    for copy in (cg.load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert copy == model
        assert copy.sample(2000, seed=3).equals(frame.head(2000))
    changed = model.do({"Pick": 7}).sample(20_000, seed=3)
    assert [v for v in frame if not changed[v].equals(frame[v])] == ["Pick", "Size", "Leaf"]
    json.loads((tmp_path / "m.json").read_text(), parse_constant=pytest.fail)


def test_a_random_clamp_keeps_the_marginal_and_type_of_any_variable():
    count = cg.PostNonlinear(cg.Linear({"A": 1}), cg.Curve([-9, 0, 1], [0, 1, 4], steps=True))
    model = cg.Model(
        {"A": cg.Linear(), "Log": cg.PostNonlinear(cg.Linear({"A": 1}), "exp"), "N": count}
    )
    frame = model.do({"Log": cg.Randomize(), "N": cg.Randomize()}).sample(3000, seed=0)
    assert follows(np.log(frame["Log"]), stats.norm(0, np.sqrt(2)))  # The pilot is 20 times larger.
    assert frame["Log"].is_unique
    assert set(frame["N"]) == {0, 1, 4}
    assert abs(frame["A"].corr(np.log(frame["Log"]))) < Z / np.sqrt(3000)


def test_selection_gives_the_conditional_distribution_and_twins_follow_its_rows():
    chosen = cg.Binned(cg.Linear({"B": 1}, noise=EXACT), cuts=[5], states=["out", "in"])
    model = cg.Model({**CHAIN.mechanisms, "S": chosen}, selection={"S": "in"})
    frame = model.sample(20_000, seed=0)
    assert follows(frame["B"], stats.truncnorm(5 / np.sqrt(5), np.inf, scale=np.sqrt(5)))
    assert follows(frame["C"] - frame["B"], stats.norm())
    twins = model.do({"B": cg.Shift(-10)}).sample(20_000, seed=0, twin_of=model)
    np.testing.assert_allclose(twins, frame - [0, 10, 10], atol=1e-12)
    with pytest.raises(cg.GensimError, match="accepts almost nothing"):
        model.do({"B": cg.Shift(-10)}).sample(1)


def test_trees_gaps_and_input_curves_do_what_they_say():
    model = every_kind()
    frame = model.sample(100_000, seed=0)
    gaps, odd = frame["Gappy"].isna(), frame["Pick"] != 6
    leaves = np.select([gaps, ~odd, frame["Gappy"] < 0.5], [0, 0.8, 0.5], 0.1)
    assert all(share_fits(frame["Leaf"][leaves == p] > 1, p) for p in (0, 0.8, 0.5, 0.1))
    assert follows(frame["Leaf"][frame["Leaf"] > 1], stats.uniform(1, 4))
    assert share_fits(gaps[frame["Coin"] == 1], 0.7)
    assert frame["Gappy"].equals(frame["Gappy"].round(1))
    curve = model.mechanisms["Scored"].inputs["Gappy"]
    scores = np.nan_to_num(np.interp(frame["Gappy"], curve.x, curve.y))
    assert follows(frame["Scored"] - 2 * scores, stats.norm())


def test_a_zero_weight_is_no_edge():
    model = cg.Model({"A": cg.Linear(), "C": coin(), "B": cg.Linear({"A": 0, "C": {1: 0}})})
    assert model.markov_blanket("B") == frozenset()


def test_a_python_function_cannot_be_saved(tmp_path):
    model = cg.Model({"A": cg.Linear(), "F": cg.Function(np.add, parents=["A"])})
    with pytest.raises(cg.GensimError, match=r"'F'.*Python function, which cannot be saved"):
        cg.save_model(model, tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cg.Function(lambda a, e: a - a.mean(), parents=["A"]), "another batch"),
        (lambda: cg.Function(lambda e: np.random.default_rng().random(len(e))), "another batch"),
        (lambda: cg.Function(lambda e: 1.0), "shape"),
        (lambda: cg.Function(lambda e: 0 * e + 2, states=[0, 1]), "returned 2.0"),
        (lambda: cg.PostNonlinear(cg.Linear({"A": 1000}), "exp"), "'X': its values overflow"),
        (lambda: cg.Logistic({"A": 1.7e308}), "not finite"),
        (lambda: cg.PostNonlinear(cg.Linear(), cg.Curve([0, 1, 2], [0, 1, 0])), "monotone"),
        (lambda: cg.Linear({"C": 1}), "named states"),
        (lambda: cg.Linear({"C": {"bleu": 1}}), "Did you mean 'blue'"),
        (lambda: cg.Linear(noise=cg.Normal(sd=-1)), "sd is -1"),
        (lambda: cg.Linear(noise="laplas"), "Did you mean 'laplace'"),
        (lambda: cg.Neural({"A": [1]}, outputs=[1, 2]), "give 2"),
        (lambda: coin("A"), "continuous"),
    ],
)
def test_invalid_mechanisms_are_refused(make, message):
    with pytest.raises(cg.GensimError, match=message):
        cg.Model({"A": cg.Linear(), "C": COLOUR, "X": make()}).sample(1000, seed=0)


def test_a_discrete_variable_cannot_be_shifted(lucas):
    with pytest.raises(cg.GensimError, match="cannot be shifted"):
        lucas.do({"Smoking": cg.Shift(1)})
