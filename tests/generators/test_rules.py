import logging

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import causal_gensim as cg
from causal_gensim.formats.tables import load_table
from causal_gensim.generators.documents import model_from_data, model_to_data
from causal_gensim.generators.fitting.rule_plans import table_rules
from causal_gensim.generators.posteriors import posterior
from causal_gensim.noise.streams import Stream

ROWS = 3000


def found(frame, **options):
    return [rule.text for rule in table_rules(load_table(frame, None).frame, **options)]


def houses(rows=800):
    rng = np.random.default_rng(0)
    built = (2010 - rng.gamma(2, 18, rows)).round()
    later = (built + rng.random(rows) * (2010 - built)).round()
    first, second = rng.integers(500, 1500, rows), rng.integers(0, 1400, rows)
    garage = rng.choice(["none", "attached", "detached"], rows, p=[0.15, 0.55, 0.3])
    return pd.DataFrame(
        {
            "built": built,
            "remodelled": np.where(rng.random(rows) < 0.4, built, later),
            "first": first,
            "second": second,
            "total": first + second,
            "garage": garage,
            "area": np.where(garage == "none", 0, rng.integers(200, 900, rows)),
            "year": np.where(garage == "none", np.nan, rng.integers(2012, 2030, rows)),
        }
    )


HOUSE_RULES = {
    "remodelled >= built",
    "total = first + second",
    "if garage = none then area = 0",
    "if garage = none then year is missing",
}


@pytest.fixture(scope="module")
def house_model():
    return cg.fit(houses(), seed=0)


def towns():
    rng = np.random.default_rng(0)
    town = rng.integers(0, 100, ROWS)
    return pd.DataFrame(
        {
            "region": [f"r{t // 10}" for t in town],
            "town": [f"t{t}" for t in town],
            "latitude": (50 + np.sin(town)).round(3),
            "price": rng.normal(town // 10),
        }
    )


def test_the_rules_of_houses_are_found_and_no_others():
    assert set(found(houses())) == HOUSE_RULES


@pytest.mark.parametrize(
    "clamps",
    [
        {},
        {"built": 2500, "first": 10**6, "garage": "none"},
        {"built": 1000.5, "second": -40},
        {"built": cg.Randomize(), "first": cg.Shift(300), "garage": cg.Randomize()},
    ],
)
def test_houses_keep_their_rules_under_clamps(house_model, clamps):
    rows = house_model.do(clamps).sample(ROWS, seed=1)
    assert (rows.remodelled >= rows.built).all()
    assert (rows.total == rows["first"] + rows.second).all()
    assert (rows.area[rows.garage == "none"] == 0).all()
    assert (rows.year.isna() == (rows.garage == "none")).all()


def test_a_bound_gets_as_many_ties_as_in_the_real_rows(house_model):
    rows, real = house_model.sample(20_000, seed=1), houses()
    ties = [(frame.remodelled == frame.built).mean() for frame in (rows, real)]
    assert abs(ties[0] - ties[1]) < 0.05
    assert stats.ks_2samp(rows.remodelled, real.remodelled).statistic < 0.06
    assert set(house_model.graph.predecessors("total")) == {"first", "second"}


def test_ruled_models_are_saved_exactly_and_rows_do_not_depend_on_their_batch(house_model):
    again = model_from_data(model_to_data(house_model))
    assert again == house_model
    pieces = pd.concat(again.batches(500, seed=3, batch_size=7))
    pd.testing.assert_frame_equal(pieces, house_model.sample(500, seed=3))
    assert posterior(house_model, "first", Stream(0), 50) is None  # A sum has no density.


@pytest.mark.parametrize("tiers", [None, [["region"], ["town"]]])
def test_no_town_moves(tiers):
    real = towns()
    model = cg.fit(real, seed=0, tiers=tiers)
    cause = "region" if tiers else "town"
    assert model.graph.has_edge(cause, "town" if tiers else "region")
    for clamps in ({}, {cause: real[cause][0]}, {cause: cg.Randomize()}):
        rows = model.do(clamps).sample(ROWS, seed=1)[["town", "region", "latitude"]]
        assert set(rows.itertuples(index=False)) <= set(real[rows.columns].itertuples(index=False))


@pytest.mark.parametrize("tiers", [None, [["region"], ["county"], ["town"]]])
def test_a_town_keeps_its_region_where_its_county_is_missing(tiers):
    rng = np.random.default_rng(0)
    town = rng.integers(0, 27, 900)
    sizes = {"town": 1, "county": 3, "region": 9}
    real = pd.DataFrame({name: [f"x{t // size}" for t in town] for name, size in sizes.items()})
    rows = cg.fit(real.mask(rng.random(real.shape) < 0.1), seed=0, tiers=tiers).sample(ROWS, seed=1)
    assert rows.county.isna().any()
    for pair in (["town", "county"], ["town", "region"], ["county", "region"]):
        assert set(map(tuple, rows[pair].dropna().values)) <= set(map(tuple, real[pair].values))


def test_a_code_fixes_a_category():
    town = np.random.default_rng(0).integers(100, 200, ROWS)
    model = cg.fit(pd.DataFrame({"town": town, "region": town % 7}), seed=0)
    rows = model.sample(ROWS, seed=1).query("100 <= town < 200")
    assert len(rows) > 0.99 * ROWS and (rows.region == rows.town % 7).all()


def test_the_floors_of_correlated_columns_are_no_rule():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(500, 1)) + rng.normal(np.linspace(0.5, 2, 20), 0.3, (500, 20))
    assert not [text for text in found(pd.DataFrame(cells.clip(0))) if text.startswith("if")]


def test_an_exact_line_holds_and_leaves_the_search_whole():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 1000)
    real = pd.DataFrame({"age": age, "later": age + 2, "pay": age + rng.normal(0, 9, 1000)})
    model = cg.fit(real, seed=0)
    assert set(map(frozenset, model.graph.edges)) == {
        frozenset(("age", "later")),
        frozenset(("age", "pay")),
    }
    for clamps in ({}, {"age": 500}):
        rows = model.do(clamps).sample(ROWS, seed=1)
        assert (rows.later == rows.age + 2).all()


def test_a_loan_stays_within_its_price_and_above_zero():
    rng = np.random.default_rng(0)
    price = rng.lognormal(7, 0.4, 1500).round()
    real = pd.DataFrame({"loan": (price * rng.beta(3, 1, 1500)) // 50 * 50, "price": price})
    model = cg.fit(real, seed=0)
    for clamps in ({}, {"price": 3}, {"price": 10**6}):
        rows = model.do(clamps).sample(ROWS, seed=1)
        assert rows.loan.between(0, rows.price).all()


@pytest.mark.parametrize("tiers", [None, [["a", "c"], ["b"]], [["c"], ["b"], ["a"]]])
def test_a_chain_of_orders_holds_in_any_direction(tiers):
    real = pd.DataFrame(np.sort(np.random.default_rng(0).normal(size=(600, 3))), columns=[*"abc"])
    real.loc[::9, "b"] = np.nan
    rows = cg.fit(real, seed=0, tiers=tiers).sample(ROWS, seed=1)
    assert not ((rows.a > rows.b) | (rows.b > rows.c) | (rows.a > rows.c)).any()
    assert 0.05 < rows.b.isna().mean() < 0.2
    assert (rows.a == rows.b).mean() < 0.01


def test_shares_sum_to_100_and_none_is_negative():
    shares = 100 * np.random.default_rng(0).dirichlet([1, 2, 1], 500)
    rows = cg.fit(pd.DataFrame(shares, columns=[*"abc"]), seed=0).sample(ROWS, seed=1)
    assert np.allclose(rows.sum(axis=1), 100) and (rows > -1e-9).all(axis=None)


def test_small_counts_and_parts_with_gaps_add_up():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.integers(0, 4, (600, 2)), columns=["kids", "adults"])
    real = real.assign(family=real.kids + real.adults + 1, x=rng.normal(size=600).round(2))
    real = real.assign(y=rng.normal(size=600).round(2))
    real = real.assign(xy=real.x + real.y, xk=real.x + real.kids)
    real.loc[::7, "x"] = np.nan
    rows = cg.fit(real, seed=0).sample(ROWS, seed=1)
    assert (rows.family == rows.kids + rows.adults + 1).all()
    assert rows.xy.notna().all() and rows.x.isna().any()
    rows = rows.dropna()
    assert np.allclose(rows.xy, rows.x + rows.y) and np.allclose(rows.xk, rows.x + rows.kids)


def test_a_forced_zero_holds_against_the_tiers():
    real = houses()[["garage", "area"]]
    model = cg.fit(real, seed=0, tiers=[["area"], ["garage"]])
    rows = model.sample(ROWS, seed=1)
    assert list(model.graph.edges) == [("area", "garage")]
    assert ((rows.garage == "none") == (rows.area == 0)).all()


def test_lines_are_found_within_rounding_and_in_wide_tables():
    rng = np.random.default_rng(0)
    parts = rng.normal(20, 8, (3, 300))
    real = pd.DataFrame({"a": parts[0], "b": parts[1], "a + b": parts[0] + parts[1], "c": parts[2]})
    assert found(real.assign(f=1.8 * real.c + 32).round(1)) == [
        "`a + b` = a + b within 0.1",
        "f = 1.8 * c + 32 within 0.14",
    ]
    wide = pd.DataFrame(rng.normal(size=(60, 300))).add_prefix("g")
    assert found(wide.assign(z=2 * wide.g7 - 1)) == ["z = 2 * g7 - 1"]


@pytest.mark.parametrize("rows", [20, 30, 400])
def test_no_rule_is_invented(rows):
    # Each table raises a false alarm with chance at most 0.001, and in practice far less.
    rng = np.random.default_rng(rows)
    for _ in range(5):
        trend = rng.normal(size=rows)
        columns = {f"n{k}": rng.normal(3 * k, 1, rows).round(k % 3) for k in range(6)}
        columns |= {f"z{k}": rng.poisson(0.1 + k, rows) * 1.5 for k in range(3)}
        columns |= {
            f"c{k}": pd.Categorical(rng.integers(0, k, rows)) for k in (2, 5, rows, 9 * rows)
        }
        columns["gappy"] = np.where(rng.random(rows) < 0.4, np.nan, trend + 2)
        columns |= {"rare": np.arange(rows) == 3, "shifted": trend + rng.normal(3, 0.3, rows)}
        assert found(pd.DataFrame(columns)) == []


def test_printed_rules_can_be_given_back_or_dropped(caplog):
    names = {"first": "1st floor (m²)", "second": "a+b", "area": "if", "built": "year-built"}
    real = houses().rename(columns=names)
    with caplog.at_level(logging.INFO, "causal_gensim"):
        model = cg.fit(real, seed=0)
    printed = next(m for m in caplog.messages if "obeys" in m).split("\n  ")[1:]
    assert printed == found(real) and len(printed) == 4
    assert cg.fit(real, seed=0, rules=printed, drop_rules="all") == model
    assert found(real, drop_rules="all") == []
    dropped = ["1st floor (m²) + a+b = total", "year-built <= remodelled"]
    assert found(real, drop_rules=dropped) == [text for text in printed if text.startswith("if")]


def test_a_rule_can_be_added_where_rows_are_too_few_to_show_it():
    real = houses(20)[["built", "remodelled"]]
    assert found(real) == []
    rows = cg.fit(real, seed=0, rules="remodelled >= built").sample(ROWS, seed=1)
    assert (rows.remodelled >= rows.built).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": ["total = first + second + 2"]}, "800 of the 800 real rows break it"),
        ({"rules": ["garage fixes area"]}, "real rows break it"),
        ({"rules": ["totl >= first"]}, "total"),
        ({"rules": ["__import__('os').getcwd() >= first"]}, "column"),
        ({"rules": ["total > first"]}, "cannot be read"),
        ({"rules": ["garage >= first"]}, "needs numbers"),
        ({"rules": ["total = total"]}, "two or more columns"),
        ({"rules": [3]}, "a rule is text"),
        ({"drop_rules": ["first >= second"]}, "no such rule"),
        ({"rules": ["remodelled >= built"], "no_causes": ["built", "remodelled"]}, "built in"),
    ],
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises(cg.GensimError, match=message):
        cg.fit(houses(), seed=0, **options)


def test_a_found_rule_that_knowledge_bars_gets_a_warning(caplog):
    cg.fit(houses()[["built", "remodelled"]], seed=0, no_causes=["built", "remodelled"])
    assert "can break these rules" in caplog.text and "remodelled >= built" in caplog.text
