"""What participants get to start with: the kinds of the columns, and code that makes an entry."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg
from support import SECRET_SEED

pytestmark = pytest.mark.usefixtures("gensim")  # It moves to an empty folder.

TARGETS = {
    "binary": cg.Binned(cg.Linear({"Z": 1}), cuts=[0], states=["no", "yes"]),
    "multiclass": cg.Binned(cg.Linear({"Z": 1}), cuts=[-1, 1], states=["a", "b", "c"]),
    "regression": cg.Linear({"Z": 1}, intercept=50),
}


def build(kind, **more):
    """Nearly all that is known of Y comes from a nominal column, and not from its order."""
    mechanisms = {
        "Colour": cg.Table(states=["red", "green", "blue"], probabilities=[0.25, 0.5, 0.25]),
        "Size": cg.Binned(cg.Linear(), cuts=[-1, 1], states=["small", "medium", "large"]),
        "Rooms": cg.Table(states=[1, 2, 4], probabilities=[0.3, 0.4, 0.3]),
        "Flag": cg.Table(states=["off", "on"], probabilities=[0.5, 0.5]),
        "X": cg.Linear(),
        "W": cg.Linear({"X": 2}),
        "Z": cg.Linear({"Colour": {"red": -3, "green": 3, "blue": -3}, "X": 0.5}),
        "Y": TARGETS.get(kind, cg.Linear()),
    }
    cg.save_model(cg.Model(mechanisms, hidden=["Z"]), "model.json")
    keys = {"model": "model.json", "target": "Y" if kind in TARGETS else "none", "test_sets": [{}]}
    keys |= {"train_rows": 600, "test_rows": 400, "missing": {"share": 0.1}}
    return cg.build("network", "R", seed=SECRET_SEED, overrides=keys | more)


def entry_from(kit, public):
    subprocess.run([sys.executable, "-W", "error", kit / "make_entry.py", public, "E"], check=True)
    return "E"


def kit_scores(release):
    public = release.path / "public"
    return cg.score(release, entry_from(public / "starting_kit", public))


def kinds_of(release):
    """Return the kind that the README gives each column, by its number."""
    text, kinds = (release.path / "public/README.md").read_text(), {}
    for kind, spans in re.findall(r"\| (binary|ordinal|nominal|continuous) \|.*\| (.*) \|", text):
        for span in spans.split(", "):
            ends = list(map(int, span.split("-")))
            kinds |= dict.fromkeys(range(ends[0], ends[-1] + 1), kind)
    return pd.Series(kinds)


@pytest.mark.parametrize(
    ("kind", "layout"),
    [("binary", "challenge"), ("binary", "hdf5"), ("multiclass", "csv"), ("regression", "parquet")],
)
def test_the_kit_predicts_every_kind_of_target_despite_missing_cells(kind, layout):
    assert kit_scores(build(kind, format=layout, shard_rows=256))["mean_tscore"] > 0.6


def test_the_kit_is_a_code_entry_where_the_test_data_are_private():
    release = build("multiclass", private_test_data=True)
    result = cg.run(release, release.path / "public/starting_kit")
    assert result["violations"] == [] and result["mean_tscore"] > 0.6


@pytest.mark.parametrize("one_hot", [False, True])
def test_the_kit_finds_the_one_strong_edge(one_hot):
    found = kit_scores(build("graph", one_hot=one_hot))
    assert (found["guessed_edges"], found["skeleton_precision"]) == (1, 1)


def test_the_kit_finds_the_self_lags_of_a_series():
    release = cg.build("series", "R", seed=1, overrides={"missing": {"share": 0.05}})
    assert kit_scores(release)["recall"] > 0.4  # They are 20 of the 50 edges.


def test_a_hosted_kit_holds_the_code():
    phase = cg.export_codabench(release := build("binary"), "bundle") / "development"
    entry = entry_from(phase / "starting_kit", phase / "public_data")
    assert cg.score(release, entry)["mean_tscore"] > 0.6


@pytest.mark.parametrize(
    ("named", "ordinal"), [(None, {"Size", "Rooms"}), (["colour"], {"Colour"}), ([], set())]
)
def test_the_readme_tells_nominal_from_ordinal(named, ordinal):
    release = build("binary", ordinal=named)
    told = dict(zip(release.columns["variable"], kinds_of(release).sort_index(), strict=True))
    expected = {n: "ordinal" if n in ordinal else "nominal" for n in ("Colour", "Size", "Rooms")}
    assert told == expected | {"Flag": "binary", "X": "continuous", "W": "continuous"}
    assert cg.verify(release) == []


def test_only_a_discrete_feature_can_be_ordinal():
    with pytest.raises(cg.GensimError, match=r"ordinal: .*'X'"):
        build("binary", ordinal=["X"])


def test_every_kind_of_column_has_its_probes():
    rng = np.random.default_rng(0)
    table = {"a": rng.choice(list("pqr"), 900), "b": rng.integers(4, size=900)}
    pd.DataFrame(table | {"x": rng.normal(size=900), "y": rng.integers(2, size=900)}).to_csv(
        Path("t.csv"), index=False
    )
    keys = {"table": "t.csv", "target": "y", "probes.n_random": 30}
    release = cg.build("probes", "R", seed=1, overrides=keys)
    kinds, is_probe = kinds_of(release).sort_index(), release.columns["kind"] == "probe"
    assert set(kinds[is_probe]) == set(kinds[~is_probe]) == {"nominal", "ordinal", "continuous"}
