import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.vector_ar.var_model import VARProcess

import causal_gensim as cg
from causal_gensim.generators import graphs
from causal_gensim.generators.lagged.runs import ORIGIN
from causal_gensim.generators.lagged.stability import magnitudes_shrink
from causal_gensim.generators.model import sample_stream
from causal_gensim.noise.streams import Draws
from support import Z, follows


def ring(**options):
    return cg.LaggedModel(
        {
            "C": cg.Lagged({"B": {0: -0.7}, "C": {1: 0.3}}, intercept=1, noise="laplace"),
            "A": cg.Lagged({"A": {1: 0.5}}, bounded={"C": {2: 0.8}}),
            "B": cg.Lagged({"A": {0: 0.4, 3: 0.5}}),
            "D": cg.Lagged({"D": {1: 0.9}}),
        },
        **options,
    )


def test_the_kernel_follows_the_plain_recursion():
    model, stream = ring(burn_in=5).do({"B": 2}, start=10, stop=14), sample_stream(3)
    model = model.do({"A": cg.Shift(-1)}, start=12, stop=20)
    x = {name: dict.fromkeys(range(-8, -5), 0.0) for name in "ABCD"}
    for t in range(-5, 30):
        for name in "ABCD":
            made = model.mechanisms[name]
            value = made.intercept + made.noise.values(Draws(stream.key(name), ORIGIN + t, 1))[0]
            for cause, lag, weight, bounded in made.links():
                value += weight * (np.tanh(x[cause][t - lag]) if bounded else x[cause][t - lag])
            value -= name == "A" and 12 <= t < 20
            x[name][t] = 2 if name == "B" and 10 <= t < 14 else value
    np.testing.assert_allclose(
        model.sample(30, seed=3), pd.DataFrame(x).loc[0:, list("CABD")], atol=1e-11
    )


@pytest.mark.parametrize("seed", range(3))
def test_linear_models_match_their_theoretical_autocovariance(seed):
    model = cg.random_lagged_model(5, n_edges=9, max_lag=3, seed=seed)
    weights, place = np.zeros((4, 5, 5)), model.variables.index
    for name, made in model.mechanisms.items():
        for link in made.links():
            weights[link.lag, place(name), place(link.cause)] = link.weight
    solve = np.linalg.inv(np.eye(5) - weights[0])
    shocks = solve @ np.diag([m.noise.sd**2 for m in model.mechanisms.values()]) @ solve.T
    exact = VARProcess(solve @ weights[1:], None, shocks).acf(4)
    runs = model.sample(400_000, seed=seed).to_numpy().reshape(200, 2000, 5)
    found = np.array([[r[k:].T @ r[: 2000 - k] / (2000 - k) for k in range(5)] for r in runs])
    # 125 t statistics of 200 nearly independent stretches, at a false-alarm rate of 1e-6 together.
    errors = found.std(axis=0) / np.sqrt(200) * stats.t(199).isf(1e-6 / 250)
    assert (abs(found.mean(axis=0) - exact) < errors).all()
    assert not (abs(found.mean(axis=0) - exact.transpose(0, 2, 1)) < errors).all()
    np.testing.assert_allclose(np.diag(exact[0]), 1, atol=0.2)


def test_the_burn_in_reaches_the_stationary_law():
    model = cg.LaggedModel({"A": cg.Lagged({"A": {1: 0.999}}, intercept=0.1)})
    firsts = [model.sample(1, seed=seed).iloc[0, 0] for seed in range(200)]
    assert follows(firsts, stats.norm(100, (1 - 0.999**2) ** -0.5))


def test_steps_do_not_depend_on_how_they_are_asked_for(tmp_path):
    model = ring(hidden=["B"]).do({"A": cg.Randomize()}, start=100, stop=1500)
    whole = model.sample(3000, seed=1)
    pd.testing.assert_frame_equal(pd.concat(model.batches(3000, seed=1, batch_size=7)), whole)
    pd.testing.assert_frame_equal(model.sample(50, seed=1, start=1480), whole[1480:1530])
    cg.save_model(model, tmp_path / "m.json")
    for copy in (cg.load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert copy == model and copy.natural == ring(hidden=["B"])
        pd.testing.assert_frame_equal(copy.sample(3000, seed=1), whole)


def test_the_natural_run_is_an_exact_twin():
    natural = ring().sample(60, seed=0)
    changed = ring().do({"C": 5}, start=20, stop=25).sample(60, seed=0) != natural
    assert changed.idxmax()[["C", "A", "B"]].tolist() == [20, 22, 22] and not changed["D"].any()


def test_a_random_clamp_is_independent_from_step_to_step():
    values = ring().do({"D": cg.Randomize()}).sample(10_000, seed=0)["D"]
    assert abs(values.autocorr()) < Z / 100 and values.std() == pytest.approx(0.19**-0.5, rel=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_blankets_agree_with_d_separation(seed):
    model = cg.random_lagged_model(4, n_edges=5, n_hidden=seed % 2, seed=seed)
    target, held = model.variables[:2]
    model = model.do({held: 0}, start=19, stop=22) if seed > 2 else model
    graph = nx.DiGraph()
    for t in range(41):
        for cause, effect, lag in model.natural.graph.edges(data="lag"):
            if t >= lag and not (seed > 2 and effect == held and 19 <= t < 22):
                graph.add_edge((cause, 20 - t + lag), (effect, 20 - t))
    seen = {node for node in graph if node[0] not in model.hidden} - {(target, 0)}
    near = [node for node in seen if abs(node[1]) <= 5]
    joined = {n for n in near if not nx.is_d_separator(graph, {(target, 0)}, {n}, seen - {n})}
    assert model.markov_blanket(target, step=20, max_lag=5) == joined


def test_an_endless_blanket_is_not_passed_off_as_whole():
    made = {"H": cg.Lagged({"H": {1: 0.5}}), "A": cg.Lagged({"H": {0: 1}})}
    with pytest.raises(cg.GensimError, match="endless"):
        cg.LaggedModel(made, hidden=["H"]).markov_blanket("A")


def test_unstable_systems_are_refused_natural_or_clamped():
    with pytest.raises(cg.GensimError, match=r"through A multiplies a disturbance by 1 each"):
        cg.LaggedModel({"A": cg.Lagged({"A": {1: 1}})})
    governed = cg.LaggedModel(
        {"A": cg.Lagged({"A": {1: 1.2}, "B": {1: -0.5}}), "B": cg.Lagged({"A": {0: 1}})}
    )
    governed.do({"B": cg.Shift(1)})
    with pytest.raises(cg.GensimError, match=r"with B clamped.* 1\.2 each"):
        governed.do({"B": 0}, start=5, stop=9)
    with pytest.raises(cg.GensimError, match=r"lag 0.*cycle"):
        cg.LaggedModel({"A": cg.Lagged({"B": {0: 0.1}}), "B": cg.Lagged({"A": {0: 0.1}})})


@pytest.mark.parametrize(("lags", "most"), [((0, 2), 30), ((1, 1), 12), ((2, 3), 24)])
def test_random_models_have_exactly_their_edges_and_survive_any_clamp(lags, most):
    options = {"min_lag": lags[0], "max_lag": lags[1], "bounded_share": 0.3, "seed": 0}
    model = cg.random_lagged_model(4, n_edges=most, **options)
    assert model.graph.number_of_edges() == most + 4
    assert all(
        model.do({name: 1}).sample(2000, seed=0).abs().max().max() < 50 for name in model.variables
    )
    with pytest.raises(cg.GensimError, match=f"allow {most}"):
        cg.random_lagged_model(4, n_edges=most + 1, **options)


@pytest.mark.parametrize("seed", range(40))
def test_blankets_among_many_hidden_variables_agree_with_the_unrolled_graph(seed):
    model = cg.random_lagged_model(8, n_edges=9, max_lag=3, n_hidden=seed % 5, seed=seed)
    target, held = model.variables[:2]
    unrolled = {f"{name}@{t}": [] for name in model.mechanisms for t in range(100)}
    for cause, effect, lag in model.graph.edges(data="lag"):
        for t in range(lag, 100):
            if not (effect == held and 48 <= t < 53):
                unrolled[f"{effect}@{t}"].append(f"{cause}@{t - lag}")
    hidden = {node for node in unrolled if node.split("@")[0] in model.hidden}
    members = graphs.markov_blanket(unrolled, f"{target}@50", hidden=hidden, selected=set())
    pairs = {(name, 50 - int(t)) for name, t in (member.split("@") for member in members)}
    found = model.do({held: 0}, start=48, stop=53).markov_blanket(target, step=50, max_lag=9)
    assert found == {(name, lag) for name, lag in pairs if abs(lag) <= 9}


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_test_of_stability_agrees_with_eigenvalues(seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(2, 6, 6)) * rng.integers(2, size=(2, 6, 6))
    edges = [(e, c, lag + 1, w) for (lag, e, c), w in np.ndenumerate(weights)]
    companion = np.vstack([np.hstack(abs(weights)), np.eye(6, 12)])
    radius = abs(np.linalg.eigvals(companion)).max()
    assert magnitudes_shrink(edges, radius * 1.001) and not magnitudes_shrink(edges, radius * 0.999)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cg.Lagged({"A": 0.5}), "map each parent's lags"),
        (lambda: cg.Lagged({"A": {1: 0.1, "1": 0.2}}), "2 times in the lags of 'A'"),
        (lambda: cg.Lagged({1: {1: 0.1}, "1": {2: 0.2}}), "2 times in weights"),
        (lambda: cg.LaggedModel({"A": cg.Linear()}), "expected a lagged"),
        (lambda: ring(burn_in=1.5), "burn_in is 1.5"),
        (lambda: ring().markov_blanket(["A"]), "cannot name a variable"),
        (lambda: ring().markov_blanket("A", step="x"), "step is 'x'"),
        (lambda: ring().markov_blanket("A", step=1.5), "step is 1.5"),
        (lambda: cg.random_lagged_model(3, noise=np.zeros(3)), "unknown noise"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises(cg.GensimError, match=message):
        call()
