"""What `fit`, `fidelity` and `add_probes` take, and the types that come back."""

import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(200, 3)), columns=[*"abc"])
ILL = (X["a"] > 0).rename("ill")
BOOLS = X.assign(
    ill=ILL,
    coded=ILL.astype(int),
    asked=(X["b"] > 0).astype("boolean").mask(X["c"] > 1),
    fever=5 * ILL + X["c"],
    always=True,
)


def test_bools_come_back_as_bools(tmp_path):
    model = cg.fit(BOOLS, target="ill", seed=0, required=[("ill", "fever"), ("asked", "b")])
    cg.save_model(model, tmp_path / "m.json")
    rows = model.sample(300, seed=0)
    assert rows.dtypes.to_dict() == BOOLS.dtypes.to_dict()
    assert rows["asked"].isna().any() and rows["always"].all()
    assert (rows["ill"] == rows["coded"]).mean() > 0.9
    pd.testing.assert_frame_equal(cg.load_model(tmp_path / "m.json").sample(300, seed=0), rows)
    held = model.do({"ill": True}).sample(50, seed=0)
    assert held["ill"].dtype == bool and held["ill"].all() and held["fever"].mean() > 3


def test_a_release_keeps_bools(gensim):
    BOOLS.drop(columns="coded").to_parquet("t.parquet")
    done = gensim(
        "build", "resim", "--set", "table=t.parquet", "--set", "target=ill", "--seed", "1"
    )
    assert done.status == 0
    release = cg.open_release("datasets_out/resim")
    assert release.model.sample(5, seed=0)["ill"].dtype == bool


def test_states_that_are_text_stay_text():
    model = cg.Model({"a": cg.Table(states=["False", "True"], probabilities=[0, 1])})
    assert model.sample(1, seed=0)["a"].tolist() == ["True"]


def test_huge_whole_numbers_keep_their_size():
    real = X.assign(mass=1e20 * (2 + RNG.random(200)), same=1e20)
    rows = cg.fit(real, seed=0).sample(200, seed=0)
    # A tail passes the real range by a few gaps between neighbouring values.
    assert rows["mass"].between(1.5e20, 3.5e20).all() and (rows["same"] == 1e20).all()


def test_a_target_given_as_values():
    named = cg.fit(X.assign(ill=ILL), target="ill", seed=0).sample(50, seed=0)
    assert cg.fit(X, target=ILL[::-1], seed=0).sample(50, seed=0).equals(named)
    assert cg.fit(X.assign(ill=ILL), target=ILL, seed=0).sample(50, seed=0).equals(named)
    model = cg.fit(X.to_numpy(), target=ILL.to_numpy(), seed=0)
    assert list(model.variables) == ["X1", "X2", "X3", "target"]
    assert model.graph.to_undirected().has_edge("X1", "target")
    assert cg.fidelity(X, target=ILL, seed=0)["target_score"]["simulated"] > 0.9


def test_probes_keep_a_named_index_and_a_target_given_as_values():
    table = X.set_index("c")
    probed = cg.add_probes(table, target=ILL.set_axis(table.index), seed=0)
    assert probed.target == "ill" and (probed.frame["ill"] == (probed.frame["a"] > 0)).all()
    assert np.array_equal(probed.frame["c"], probed.frame.index)


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        (X, ILL[:100], "index does not match"),
        (X.to_numpy(), ILL[:100], "100 values for 200 rows"),
        (X, ILL.rename("a"), "differs from the target"),
        (X, X, "one value for each row"),
        (np.zeros(40), None, r"shape \(40,\)"),
        (None, None, "Give a DataFrame"),
    ],
)
def test_a_wrong_table_or_target(table, target, message):
    with pytest.raises(cg.GensimError, match=message):
        cg.fit(table, target=target)


def test_a_lagged_model_takes_no_probes():
    with pytest.raises(cg.GensimError, match="lagged model"):
        cg.add_probes(cg.LaggedModel({"a": cg.Lagged({"a": {1: 0.5}})}), target="a")
