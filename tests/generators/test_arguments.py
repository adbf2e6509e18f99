"""Labels before position, rounded probabilities, conversions, and wrong calls."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

import causal_gensim as cg

STATES = ["no", "yes"]
COIN = cg.Table(states=STATES, probabilities=[0.5, 0.5])
BASE = {"A": COIN, "B": cg.Table(states=[2, 0], probabilities=[0.5, 0.5]), "X": cg.Linear()}
CURVE = cg.Curve([0, 1], [0, 1])
YES_FIRST = pd.Series({"yes": 0.9, "no": 0.1})


def drawn(mechanism):
    return cg.Model({**BASE, "Y": mechanism}).sample(500, seed=0)["Y"].tolist()


@pytest.mark.parametrize(
    ("states", "given", "row"),
    [
        (STATES, YES_FIRST, [0.1, 0.9]),
        (STATES, YES_FIRST.to_frame().T, [0.1, 0.9]),
        (STATES, [{"yes": 1}], [0, 1]),
        (STATES, pd.Series([0.1, 0.9]), [0.1, 0.9]),
        ([1, 2], pd.Series([0.1, 0.9]), [0.1, 0.9]),
        ([1, 0], pd.Series({0: 0.1, 1: 0.9}), [0.9, 0.1]),
        ([0, 1], pd.Series([1, 1, 1, 0]).value_counts(normalize=True), [0.25, 0.75]),
    ],
)
def test_a_row_of_probabilities_goes_by_its_labels(states, given, row):
    assert cg.Table(states=states, probabilities=given).probabilities.tolist() == [row]


def test_a_table_from_pandas_goes_by_its_labels():
    yes = {("no", 2): 1, ("no", 0): 2, ("yes", 2): 4, ("yes", 0): 7}
    cases = [(a, b, STATES[k < count]) for (a, b), count in yes.items() for k in range(8)]
    data = pd.DataFrame(cases, columns=["A", "B", "Y"])
    frame = pd.crosstab([data["B"], data["A"]], data["Y"], normalize="index")[["yes", "no"]]
    rows = [[1 - count / 8, count / 8] for count in yes.values()]
    forms = [
        frame,
        frame.T,
        data.groupby(["B", "A"])["Y"].value_counts(normalize=True),
        {key: {"yes": count / 8, "no": 1 - count / 8} for key, count in yes.items()},
        {a: frame.xs(a, level="A") for a in STATES},
        [pd.Series(row, STATES)[::-1] for row in rows],
        pd.DataFrame(rows),
    ]
    expected = drawn(cg.Table(states=STATES, parents=["A", "B"], probabilities=rows))
    for form in forms:
        assert drawn(cg.Table(states=STATES, parents=["A", "B"], probabilities=form)) == expected


def test_weights_intercepts_and_laws_go_by_their_labels():
    plain = cg.Softmax({"X": [1, 2], "B": [3, 4]}, states=STATES, intercepts=[0.1, 0.9])
    frame = pd.DataFrame({"yes": [2, 4], "no": [1, 3]}, index=["X", "B"])
    unnamed = pd.DataFrame({"X": [1, 2], "B": [3, 4]})
    for weights in (frame, frame.T, frame.to_dict("index"), dict(frame.iterrows()), unnamed):
        assert cg.Softmax(weights, states=STATES, intercepts=YES_FIRST) == plain
    effects = cg.Softmax({"A": frame.set_axis(["yes", "no"])}, states=STATES)
    assert effects == cg.Softmax({"A": {"yes": [1, 2], "no": [3, 4]}}, states=STATES)
    assert cg.Linear(pd.Series({"X": 2, "B": 3})) == cg.Linear({"X": 2, "B": 3})
    assert cg.Logistic({"A": YES_FIRST}) == cg.Logistic({"A": {"no": 0.1, "yes": 0.9}})
    assert cg.Randomize(YES_FIRST) == cg.Randomize({"no": 0.1, "yes": 0.9})
    neural = cg.Neural(frame, outputs=pd.Series({"no": 5, "yes": 6}), biases=YES_FIRST)
    assert neural == cg.Neural({"X": [1, 2], "B": [3, 4]}, outputs=[5, 6], biases=[0.1, 0.9])


@pytest.mark.parametrize(
    "row", [[0.333] * 3, [0.33] * 3, [0.17] * 6, [0.666, 0.333], [0.0033] * 300, [0.5, 0.4996]]
)
def test_rounded_probabilities_are_rescaled(row):
    model = cg.Model({"Y": cg.Table(states=range(len(row)), probabilities=row)})
    assert cg.to_pgmpy(model).get_cpds("Y").values == pytest.approx(np.divide(row, sum(row)))


@pytest.mark.parametrize(
    "row", [[0.3] * 3, [0.33, 0.33, 0.32], [0.5, 0.495], [0.5, 0.49] + [0] * 9, [0.01] * 90]
)
def test_more_than_rounding_is_refused(row):
    with pytest.raises(cg.GensimError, match="sum to"):
        cg.Model({"Y": cg.Table(states=range(len(row)), probabilities=row)})


@pytest.mark.parametrize(
    ("mechanism", "message"),
    [
        (cg.Linear({"X": 1}, inputs={"X": CURVE}), "inputs"),
        (cg.Linear(noise_weights={"X": 1}), "noise_weights"),
        (cg.Linear(noise="laplace"), "laplace noise"),
        (cg.Linear(noise=cg.Linear({"X": 1})), "linear noise"),
        (cg.PostNonlinear(cg.Linear(), "exp"), "post_nonlinear"),
    ],
)
def test_to_pgmpy_refuses_a_part_that_it_cannot_hold(mechanism, message):
    model = cg.Model({"X": cg.Linear(), "Y": mechanism})
    for variant in (model, model.do({"Y": cg.Shift(1)})):
        with pytest.raises(cg.GensimError, match=f"variable 'Y'.*{message}"):
            cg.to_pgmpy(variant)


def test_a_gaussian_network_keeps_hidden_variables():
    model = cg.Model({"H": cg.Linear(), "Y": cg.Linear({"H": 2})}, hidden={"H"})
    assert cg.from_pgmpy(cg.to_pgmpy(model)) == model


def miscounted():
    network = DiscreteBayesianNetwork([("A", "B")])
    names = {"A": ["x", "y"], "B": ["x", "y"]}
    network.add_cpds(
        TabularCPD("A", 2, [[0.5], [0.5]], state_names={"A": ["x", "y"]}),
        TabularCPD("B", 2, [[0.5] * 3] * 2, ["A"], [3], state_names=names),
    )
    return network


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cg.Table(states={"a", "b"}, probabilities=[1, 0]), "states is a set"),
        (lambda: cg.Table(states=[0], parents={"A", "B"}, probabilities=[1]), "parents is a set"),
        (lambda: cg.Table(states=STATES, probabilities={0.1, 0.9}), "is a set"),
        (lambda: cg.Function(max, parents={"A", "B"}), "parents is a set"),
        (lambda: cg.Binned(cg.Linear(), cuts={0, 1}, states=range(3)), "cuts is a set"),
        (lambda: cg.Softmax({"X": {1, 2}}, states=STATES), "is a set"),
        (lambda: cg.Table(states=["a", "b"], probabilities=YES_FIRST), "unknown state 'yes'"),
        (lambda: cg.Linear(pd.Series([1, 2], ["X", "X"])), "'X' appears 2 times"),
        (lambda: cg.Linear({"X": 1}, inputs={"x": CURVE}), "'x' has a curve .* no weight"),
        (lambda: cg.Neural({}, outputs=[1, 2], biases=YES_FIRST), "unknown hidden unit"),
        (lambda: cg.Curve(YES_FIRST.sort_values(), YES_FIRST), "different indexes"),
        (lambda: cg.Model({"a\rb": COIN}), r"control character '\\r'"),
        (lambda: cg.Table(states=["a\0"], probabilities=[1]), "control character"),
        (lambda: cg.Model(BASE).do({"A": YES_FIRST}), "use Randomize"),
        (lambda: cg.Model(BASE).do({"A": pd.NA}), "unknown state"),
        (lambda: cg.Model(BASE).do({"X": cg.Normal()}), "Wrap it in Randomize"),
        (lambda: cg.Normal(np.ones(1)), "use a finite number"),
        (lambda: cg.Empirical(np.array([1j])), "real numbers"),
        (lambda: cg.random_model(graph=[]), "empty"),
        (lambda: cg.marti_filter([]), "one example to a row"),
        (lambda: cg.marti_filter([[1, 2]], [1.5]), "column numbers from 1 to 2"),
        (lambda: cg.marti_filter([[1, 2]], height=-1), "height is -1"),
        (lambda: cg.save_model(None, "m.json"), "expected a Model"),
        (lambda: cg.to_pgmpy(cg.LaggedModel({"A": cg.Lagged()})), "LaggedModel"),
        (lambda: cg.to_pgmpy(cg.Model({"A": COIN, "B": COIN}, selection={"B": "no"})), "selection"),
        (lambda: cg.from_pgmpy(miscounted()), "counts 3 states of 'A'"),
    ],
)
def test_a_wrong_call_names_its_cause(call, message):
    with pytest.raises((cg.GensimError, TypeError), match=message):
        call()


def test_a_set_of_edges_gives_one_model_for_a_seed():
    edges = [(f"a{k}", "b") for k in range(9)]
    assert cg.random_model(graph=set(edges), seed=0) == cg.random_model(graph=edges, seed=0)


def test_a_missing_calibrant_or_row_spoils_nothing_else():
    data = np.ones((2, 16))
    data[0, 0] = data[1] = np.nan
    assert np.array_equal(cg.marti_filter(data, [1, 2]), data - 1, equal_nan=True)


def test_a_state_may_span_lines_as_a_real_tables_cell_does():
    assert set(drawn(cg.Table(states=["a\tb", "c\nd"], probabilities=[0, 1]))) == {"c\nd"}
