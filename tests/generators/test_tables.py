import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import causal_gensim as cg
from support import coin, coins

WEATHER = cg.Table(states=["sun", "rain"], probabilities=[0.5, 0.5])


def child(probabilities, parents=("W",)):
    table = cg.Table(states=[0, 1], parents=parents, probabilities=probabilities)
    return cg.Model({"W": WEATHER, "A": coin(), "X": table})


def test_rows_can_be_listed_labelled_or_nested():
    rows = [[0.9, 0.1], [0.7, 0.3], [0.4, 0.6], [0.2, 0.8]]
    labelled = {
        ("rain", 1): rows[3],
        ("sun", 0): rows[0],
        ("rain", 0): rows[2],
        ("sun", 1): rows[1],
    }
    nested = {"rain": {1: rows[3], 0: rows[2]}, "sun": {0: rows[0], 1: rows[1]}}
    first, *rest = (child(p, ["W", "A"]).sample(500, seed=0) for p in (rows, labelled, nested))
    assert all(frame.equals(first) for frame in rest)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: coins(a="c", b="a", c="b"), "cycle: a -> b -> c -> a"),
        (lambda: coins(a="a"), "cycle: a -> a"),
        (lambda: coins(a="z"), "variable 'a': unknown parent 'z'"),
        (lambda: coins(a="", hidden=["b"]), "unknown hidden variable 'b'"),
        (lambda: child([[0.5, 0.5], [0.5, 0.49]]), "'X': the probabilities for W=rain sum to 0.99"),
        (lambda: child([[1.5, -0.5], [0.5, 0.5]]), "negative"),
        (lambda: child([[float("nan"), 1], [0.5, 0.5]]), "not finite"),
        (lambda: child([[0.5, 0.5]]), "1 rows.*2 combinations"),
        (lambda: child({"sun": [1, 0]}), "no row for W=rain"),
        (lambda: child({"sun": [1, 0], "rian": [1, 0]}), "Did you mean 'rain'"),
        (lambda: cg.Table(states=["a", "a"], probabilities=[1, 0]), "'a' appears 2 times"),
    ],
)
def test_invalid_models_are_refused(make, message):
    with pytest.raises(cg.GensimError, match=message):
        make()


def test_pgmpy_round_trip_keeps_clamps_and_hidden_variables(lucas):
    model = cg.Model(lucas.mechanisms, hidden=["Genetics"]).do({"Fatigue": 1})
    network = cg.to_pgmpy(model)
    assert network.check_model()
    assert network.get_cpds("Smoking").get_value(Smoking=1, Peer_Pressure=1, Anxiety=0) == 0.74591
    assert cg.from_pgmpy(network).sample(1000, seed=0).equals(model.sample(1000, seed=0))


def test_a_cpd_may_order_its_parents_states_differently():
    network = DiscreteBayesianNetwork([("A", "B")])
    states = {"B": ["x", "y"], "A": ["y", "x"]}
    network.add_cpds(
        TabularCPD("A", 2, [[0.5], [0.5]], state_names={"A": ["x", "y"]}),
        TabularCPD("B", 2, [[0, 1], [1, 0]], evidence=["A"], evidence_card=[2], state_names=states),
    )
    frame = cg.from_pgmpy(network).sample(100, seed=0)
    assert (frame["A"] == frame["B"]).all()


def test_a_network_without_a_cpd_is_refused():
    with pytest.raises(cg.GensimError, match="no CPD"):
        cg.from_pgmpy(DiscreteBayesianNetwork([("A", "B")]))
