import numpy as np
import pytest
from pgmpy.inference import VariableElimination

import causal_gensim as cg
from support import Z, coin, coins, real, share_fits


def test_a_random_clamp_is_not_mixed_with_the_old_law():
    model = cg.Model({"D": coin(chances=[0.5]), "X": coin("D", chances=[0.1, 0.3])})
    frame = model.do({"X": cg.Randomize({0: 0.4, 1: 0.6})}).sample(100_000, seed=0)
    assert all(share_fits(group["X"], 0.6) for _, group in frame.groupby("D"))


def test_a_random_clamp_is_independent_of_the_natural_value():
    model = cg.Model({"X": coin(chances=[0.3])})
    natural, assigned = (
        m.sample(100_000, seed=0)["X"] for m in (model, model.do({"X": cg.Randomize()}))
    )
    assert share_fits(assigned[natural == 1], 0.3)


def test_a_clamp_acts_on_effects_and_says_nothing_of_causes():
    model = cg.Model({"A": coin(chances=[0.3]), "B": coin("A"), "C": coin("B", chances=[0.1, 0.8])})
    frame = model.do({"B": 1}).sample(100_000, seed=0)
    assert (frame["B"] == 1).all()
    assert share_fits(frame["A"], 0.3)
    assert share_fits(frame["C"], 0.8)


def test_the_graph_follows_a_replaced_mechanism():
    model = coins(A="", B="A", C="")
    changed = model.do({"B": cg.Replace(coin("C", chances=[1.0, 0.0]))})
    frame = changed.sample(1000, seed=0)
    assert (frame["B"] == 1 - frame["C"]).all()
    assert (list(changed.graph.edges), list(model.graph.edges)) == ([("C", "B")], [("A", "B")])


def test_a_state_is_named_by_its_label():
    model = cg.Model({"X": cg.Table(states=[2, 0, 1], probabilities=[0.2, 0.3, 0.5])})
    assert model.do({"X": 0}).sample(5, seed=0)["X"].tolist() == [0] * 5
    assert model.do({"X": cg.Randomize({2: 1})}).sample(5, seed=0)["X"].tolist() == [2] * 5
    with pytest.raises(cg.GensimError, match="unknown state 3"):
        model.do({"X": 3})


def test_randomize_means_the_unmanipulated_marginal_even_after_saving(lucas, tmp_path):
    cg.save_model(lucas.do({"Smoking": 0, "Genetics": 0}), tmp_path / "held.json")
    drawn = cg.load_model(tmp_path / "held.json").do({"Lung_Cancer": cg.Randomize()})
    law = drawn.mechanisms["Lung_Cancer"].law.probabilities
    assert law[0, 1] == pytest.approx(0.736291, abs=1e-6)


def test_marginals_of_a_small_network_are_exact():
    model = cg.load_model(real("networks/insurance.bif.gz"))
    exact = VariableElimination(cg.to_pgmpy(model))
    drawn = model.do(dict.fromkeys(model.variables, cg.Randomize()))
    for name, mechanism in drawn.mechanisms.items():
        expected = exact.query([name], show_progress=False).values
        assert mechanism.law.probabilities[0] == pytest.approx(expected, abs=1e-12)


def test_marginals_of_a_deep_network_come_from_a_pilot():
    chain = {"X0": coin(chances=[0.0])} | {
        f"X{k}": coin(f"X{k - 1}", chances=[0.01, 1.0]) for k in range(1, 101)
    }
    law = cg.Model(chain).do({"X100": cg.Randomize()}).mechanisms["X100"].law.probabilities
    assert abs(law[0, 0] - 0.99**100) < Z * np.sqrt(0.25 / 2**20)


@pytest.mark.parametrize(
    ("manipulations", "message"),
    [
        ({"Smokng": 1}, "Did you mean 'Smoking'"),
        ({"Smoking": cg.Randomize({0: 0.5, 1: 0.6})}, "sum to 1.1"),
        ({"Smoking": cg.Randomize({0: 0.5, 2: 0.5})}, "unknown state 2"),
        ({"Smoking": cg.Replace(coin("Fatigue"))}, "cycle: .*Lung_Cancer"),
        ({"Smoking": cg.Replace(cg.Table(states=[1, 0], probabilities=[1, 0]))}, "in that order"),
        ({"Smoking": coin()}, "Replace"),
    ],
)
def test_bad_manipulations_are_refused(lucas, manipulations, message):
    with pytest.raises(cg.GensimError, match=message):
        lucas.do(manipulations)


def test_a_natural_marginal_goes_through_an_input_curve():
    fold = cg.Curve([-9, 0, 9], [9, 0, 9])
    model = cg.Model({"A": cg.Linear(), "B": cg.Linear({"A": 1}, inputs={"A": fold})})
    drawn = model.do({"B": cg.Randomize()}).sample(2000, seed=0)["B"]
    assert abs(drawn.mean() - np.sqrt(2 / np.pi)) < Z * drawn.std() / np.sqrt(1900)
