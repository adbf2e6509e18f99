import networkx as nx
import numpy as np
import pytest
from CausalDisco.analytics import r2_sortability, var_sortability
from hypothesis import given
from hypothesis import strategies as st

import causal_gensim as cg
from causal_gensim.generators.random_models import _LinearDesigner
from support import Z, share_fits


@given(
    st.integers(1, 25),
    st.floats(0, 1),
    st.sampled_from(["erdos-renyi", "scale-free"]),
    st.integers(0, 99),
)
def test_the_edge_count_is_exact(nodes, density, graph, seed):
    edges = round(density * nodes * (nodes - 1) / 2)
    made = cg.random_model(nodes, n_edges=edges, graph=graph, seed=seed).graph
    assert (len(made), made.number_of_edges()) == (nodes, edges)


def test_scale_free_graphs_have_hubs():
    def largest(graph):
        return max(d for _, d in cg.random_model(2000, graph=graph, seed=0).graph.degree)

    # A Poisson(4) degree passes 25 in fewer than one of 10**9 such graphs.
    assert largest("erdos-renyi") < 25 < largest("scale-free")


@pytest.mark.parametrize("weights", ["iscm", "uumc"])
def test_linear_variables_have_variance_one_exactly(weights):
    model = cg.random_model(30, n_edges=120, weights=weights, seed=1)
    assert np.diag(cg.to_pgmpy(model).to_joint_gaussian()[1]) == pytest.approx(1, abs=1e-6)


def test_standardising_allows_for_correlated_parents(monkeypatch):
    draws = iter([([], 1), ([0.6], 0.8), ([1, 1], 1)])

    def fixed(*_):
        weights, sd = next(draws)
        return np.array(weights), sd

    monkeypatch.setattr("causal_gensim.generators.random_models._raw_weights", fixed)
    designer = _LinearDesigner(None, "iscm", "normal")
    last = [
        designer.design(name, parents, 0) for name, parents in (("X", ""), ("Z", "X"), ("Y", "XZ"))
    ][-1]
    assert list(last.weights.values()) == pytest.approx([4.2**-0.5] * 2)


@pytest.mark.parametrize("mechanism", ["nonlinear", "mixed"])
def test_other_variables_are_standardised_on_a_pilot(mechanism):
    model = cg.random_model(30, mechanism=mechanism, noise="uniform", seed=2)
    frame = model.sample(50_000, seed=0)
    continuous = frame.select_dtypes(float)
    assert continuous.shape[1] == {"nonlinear": 30, "mixed": 20}[mechanism]
    error = 1.2 * Z * np.sqrt(1 / 16_384 + 1 / 50_000)  # Widened for 60 comparisons.
    assert (abs(continuous.mean()) < error).all()
    assert (abs(continuous.std() - 1) < error).all()
    assert model.graph.number_of_edges() == 60


@pytest.mark.parametrize(
    ("weights", "leaks"), [("iscm", False), ("uumc", False), ("classic", True)]
)
def test_sortability(weights, leaks):
    """One graph's score has a standard deviation near 0.14, so a mean of 250 is good to 0.009."""
    scores = []
    for seed in range(20 if leaks else 250):
        model = cg.random_model(20, n_edges=40, weights=weights, seed=seed)
        cells, truth = model.sample(500, seed=seed).to_numpy(), nx.to_numpy_array(model.graph)
        scores.append([var_sortability(cells, truth), r2_sortability(cells, truth)])
    gaps = abs(np.mean(scores, axis=0) - 0.5)
    assert (gaps > 0.25).all() if leaks else (gaps < (0.06 if weights == "iscm" else 0.1)).all()


@pytest.mark.parametrize("graph", ["erdos-renyi", "scale-free", [("a", "b"), ("b", "c")]])
def test_neither_names_nor_order_tell_the_direction(graph):
    rightwards = []
    for seed in range(300):
        model = cg.random_model(5 if isinstance(graph, str) else None, graph=graph, seed=seed)
        edges = sorted(model.graph.edges, key=sorted)
        cause, effect = edges[0]
        rightwards.append(model.variables.index(cause) < model.variables.index(effect))
    assert share_fits(rightwards, 0.5)


def test_your_own_graph_is_kept():
    graph = nx.DiGraph([("a", "b"), ("c", "b")])
    graph.add_node("alone")
    model = cg.random_model(graph=graph, mechanism="nonlinear", target="b", target_states=3, seed=0)
    assert (set(model.graph), set(model.graph.edges)) == (set(graph), set(graph.edges))
    assert model.mechanisms["b"].states == (0, 1, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_variables": 20, "n_edges": 191}, "at most 190"),
        ({"n_variables": 10**7}, "1,000,000"),
        ({"n_variables": 300, "n_edges": 40_000, "weights": "classic"}, "overflow"),
        ({"n_variables": 5, "mechanism": "nonlinear", "weights": "uumc"}, "linear models only"),
        ({"graph": [("a", "b"), ("b", "a")]}, "cycle"),
        ({"graph": nx.path_graph(3)}, "undirected"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(cg.GensimError, match=message):
        cg.random_model(**options, seed=0)
