import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg
from support import contents

RECIPE = """
target: b
steps: 300
shuffle_columns: false
model:
  variables:
    A: {kind: lagged, weights: {A: {1: 0.5}}}
    B: {kind: lagged, bounded: {A: {2: 1}}}
    C: {kind: lagged, weights: {B: {1: 0.8}, D: {0: 1}}}
    D: {kind: lagged}
test_sets:
  - {}
  - {clamps: {C: 4}, window: [100, 150], twins: true, disclosed: true}
"""


def test_a_written_model_gives_its_lagged_truth(tmp_path):
    (tmp_path / "s.yaml").write_text(RECIPE)
    release = cg.build(tmp_path / "s.yaml", tmp_path / "r", seed=0)
    natural, clamped = (pd.read_csv(release.path / f"private/s{k}_blanket.csv") for k in (0, 1))
    assert natural.to_numpy().tolist() == [[1, "A", 2], [3, "C", -1], [4, "D", -1]]
    assert clamped.to_numpy().tolist() == [[1, "A", 2]]
    assert "A,B,2\nB,C,1\nD,C,0" in (release.path / "private/graph.csv").read_text()
    changed = np.argwhere(release.test(1)[0] != release.twins(1)[0])
    assert changed.tolist() == [[row, 2] for row in range(100, 150)]
    assert "101 to 150" in (release.path / "public/README.md").read_text()


def test_the_preset_verifies_and_rebuilds(tmp_path):
    keys = {"steps": 70_000, "series.n_variables": 6, "series.n_hidden": 1, "format": "hdf5"}
    release = cg.build("series", tmp_path / "r", seed=1, overrides=keys, workers=2)
    assert cg.verify(release) == [] and release.train()[0].shape == (70_000, 5)
    again = cg.build(release.path / "private/recipe.yaml", tmp_path / "again", workers=1)
    assert contents(again.path) == contents(release.path)


@pytest.mark.parametrize(
    ("preset", "setting", "message"),
    [
        ("series", "confounders=1", "does not apply"),
        ("series", "test_sets.1.window=[5, 9000]", "within 2,000"),
        ("lucas", "steps=5", "steps: this"),
    ],
)
def test_refusals(gensim, preset, setting, message):
    result = gensim("build", preset, "--set", setting)
    assert result.status == 2 and message in result.err
