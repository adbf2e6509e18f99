"""Only causal links tell a probe from a real column, and those do."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import causal_gensim as cg
from causal_gensim.discovery.instruments import refuted_causes
from causal_gensim.generators.conditioned import MatchingRow
from support import Z

WHOLE = {"n_random": 14, "n_confounders": 14}


def bound_table(rows=3000):
    """It has a sum, a duplicate, a function, a coarser code, a one-hot block and shared gaps."""
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, rows))
    job, place = np.digitize(a + b, [-1, 0, 1, 2]), np.digitize(c + a, [-1, 0.5])
    gaps = np.where(rng.random(rows) < 0.2, np.nan, 0)
    wage, rent = np.exp(a).round(2), np.exp(b + a / 2).round(2)
    columns = {"wage": wage, "rent": rent, "total": (wage + rent).round(2), "c": c, "again": c}
    columns |= {"cube": c**3, "job": np.array(list("pqrst"))[job], "grade": job**2 * 1.5}
    columns |= {f"place{k}": (place == k).astype(int) for k in range(3)}
    columns |= {name: gaps + b + rng.normal(size=rows) for name in ("left", "right")}
    columns["noise"] = rng.normal(size=rows)
    return pd.DataFrame(columns).assign(y=(a + c + rng.normal(size=rows) > 0.5).astype(int))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    bound_table().to_csv(path := tmp_path_factory.mktemp("bound") / "t.csv", index=False)
    keys = {"table": path, "target": "y", "one_hot": True, "probes": WHOLE, "train_rows": 1500}
    return cg.build("probes", path.parent / "release", seed=5, overrides=keys)


def blocks(release, cells):
    roles = release.columns["role"].to_numpy()
    return [cells[:, roles == role] for role in ("unknown", "effect", "random", "confounder")]


@pytest.mark.parametrize("split", ["train", 0, 2])
def test_every_block_has_the_exact_relations_and_gaps_of_the_real_columns(release, split):
    def described(cells):
        full = cells[:, ~np.isnan(cells).any(axis=0)]
        sizes = np.linalg.svd(stats.zscore(full), compute_uv=False)
        in_step = abs(stats.spearmanr(full).statistic) > 0.9999
        return (sizes < 1e-6).sum(), in_step.sum(), set(np.isnan(cells).sum(axis=1))

    cells = (release.train() if split == "train" else release.test(split))[0]
    genuine, *probes = map(described, blocks(release, cells))
    assert genuine[0] == 5 and probes == [genuine] * 3


def test_effects_relate_to_the_target_and_each_other_as_the_real_columns_do():
    table = bound_table().drop(columns="job")
    probed = cg.add_probes(table, target="y", seed=0)
    effects = [name for name, kind in probed.kinds.items() if kind == "effect"]
    real, fake = (
        probed.frame[[*names, "y"]].corr("spearman").abs().to_numpy()
        for names in (table.columns[:-1], effects)
    )
    # A correlation's standard error is at most 0.018 here, and 0.08 is over four of them.
    assert abs(np.sort(real[-1]) - np.sort(fake[-1])).max() < 0.08
    assert abs(np.sort(real, axis=None) - np.sort(fake, axis=None)).max() < 0.08


def test_no_sorted_column_has_a_twin_and_ties_are_no_sign(release):
    frame = cg.add_probes(bound_table()[["wage", "noise", "y"]], target="y", seed=0).frame
    for cells in (release.train()[0], frame.drop(columns="y").to_numpy()):
        varied = [c for c in np.sort(np.nan_to_num(cells), axis=0).T if len(set(c)) > 100]
        repeats = len(varied) - len({column.tobytes() for column in varied})
        assert repeats == (4 if cells.shape[1] > 6 else 0)  # Each block's own duplicate.
    counts = [
        sorted(len(set(c)) for c in b.T if not np.isnan(c).any())
        for b in blocks(release, release.train()[0])
    ]
    np.testing.assert_allclose(counts[1:], [counts[0]] * 3, rtol=0.15)


def test_no_probe_row_is_a_real_row_and_no_value_leads_to_a_test_label(tmp_path):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(2400, 8))).add_prefix("x")
    table.assign(y=rng.integers(2, size=2400)).to_csv(tmp_path / "t.csv", index=False)
    keys = {"table": tmp_path / "t.csv", "target": "y", "train_rows": 1200, "test_rows": 400}
    release = cg.build("probes", tmp_path / "r", seed=0, overrides=keys)
    (train, labels), (test, answers) = release.train(), release.test(0)
    real, effects = blocks(release, train)[:2]
    assert cdist(np.sort(real), np.sort(effects)).min() > 0.01
    label_of = {value: label for row, label in zip(effects, labels, strict=True) for value in row}
    votes = [sum(label_of.get(value, 0) for value in row) for row in blocks(release, test)[0]]
    assert np.std(votes) > 1 and abs(stats.pearsonr(votes, answers)[0]) < Z / 400**0.5


def test_a_models_effects_have_its_own_law_given_the_target(lucas):
    probed = cg.add_probes(lucas, target="Lung_Cancer", seed=1, n_confounders=0)
    rows = probed.sample(20_000, seed=0).astype(float)
    copies = {}
    for name in rows.filter(like="effect"):
        copy = getattr(probed.mechanisms[name], "mechanism", None)
        original = getattr(copy, "mechanism", copy)
        copies[name] = next(v for v in lucas.variables if lucas.mechanisms[v] == original)
    for _, group in rows.groupby("Lung_Cancer"):
        real, fake = (group[list(names)].to_numpy() for names in (copies.values(), copies))
        # Each mean of products has a variance of at most 1/4.
        assert abs(real.T @ real - fake.T @ fake).max() < Z * (len(group) / 2) ** 0.5


def test_a_matching_row_refuses_what_it_cannot_match():
    coin = cg.Table(states=[0, 1], probabilities=[0.5, 0.5])
    with pytest.raises(cg.GensimError, match="discrete variables"):
        MatchingRow({"a": coin}, 0, {"b": "c"}, {})
    die = cg.Table(states=[0, 1, 2], probabilities=[0.5, 0.25, 0.25])
    with pytest.raises(cg.GensimError, match="same states"):
        cg.Model({"c": die, "row": MatchingRow({"a": coin}, 0, {"a": "c"}, {})}).sample(1, seed=0)


def test_a_spouse_refutes_an_effect_and_its_child_but_no_cause():
    cause, spouse, idle, *noise = np.random.default_rng(0).normal(size=(6, 4000))
    target = cause + noise[0]
    effect = target + spouse + noise[1]
    cells = np.c_[cause, effect, effect + noise[2], np.ones(4000)]
    assert refuted_causes(np.c_[cells, spouse], target) == [1, 2, 3, 4]
    assert refuted_causes(np.c_[cause, idle * 0], target) == [1]


def test_the_causal_trace_is_left_for_an_entrant(lucas):
    kept = []
    for seed in range(5):
        probed = cg.add_probes(lucas, target="Lung_Cancer", seed=seed)
        rows = probed.sample(4000, seed=0).astype(float)
        target = rows.pop("Lung_Cancer").to_numpy()
        kept += list(rows.columns.delete(refuted_causes(rows.to_numpy(), target)))
    assert kept.count("Smoking") >= 4 and sum("effect" in name for name in kept) < 10
