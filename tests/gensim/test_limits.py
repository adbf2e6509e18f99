"""The limits in docs/formats.md. Those of networks, archives and contexts are tested with them."""

import shutil
import zipfile

import h5py
import pytest

import causal_gensim as cg
from causal_gensim.formats.frames import read_frames
from support import ROOT

BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 10)}]\n"
    for old, new in zip("abcdefg", "bcdefgh", strict=True)
)


@pytest.mark.parametrize(
    ("preset", "keys", "message"),
    [
        ("lucas", {"test_sets": [{}] * 1001}, "at most 1000"),
        ("lucas", {"experiments": [{"share": 1e-4}] * 2001}, "at most 2000"),
        ("lucas", {"test_rows": 10**13 + 1}, "10000000000000"),
        ("lucas", {"train_rows": 2 * 10**6, "shard_rows": 1}, "1,000,000 shards"),
        ("lucap", {"probes.n_effects": 200_001}, "200,000"),
        ("random", {"random.n_variables": 10**6 + 1}, "1,000,000"),
        ("random", {"random.n_variables": 10**4, "random.n_edges": 5 * 10**6 + 1}, "5,000,000"),
        ("series", {"series.max_lag": 1001}, "1,000"),
        ("video", {"steps": 15_001}, "15,000"),
        ("video", {"video.clip_frames": 2001}, "2000"),
        ("video", {"video.size": 257}, "256"),
    ],
)
def test_a_recipe_past_a_limit(preset, keys, message, tmp_path):
    with pytest.raises(cg.GensimError, match=message):
        cg.build(preset, tmp_path / "out", overrides=keys)
    assert not list(tmp_path.iterdir())


def test_a_model_past_a_limit():
    with pytest.raises(cg.GensimError, match="32,000"):
        cg.Table(states=range(32_001), probabilities=[1 / 32_001] * 32_001)
    with pytest.raises(cg.GensimError, match="4,000"):
        cg.LaggedModel({f"V{k}": cg.Lagged({f"V{(k + 1) % 5}": {1000: 1.5}}) for k in range(5)})


@pytest.mark.parametrize(
    ("limit", "name", "text", "reader"),
    [
        ("recipes.loading.MAX_RECIPE_BYTES", "r.yaml", "model: lucas", cg.build),
        ("recipes.loading.MAX_RECIPE_BYTES", "c.yaml", "task: static", cg.bench),
        ("formats.yaml_text.MAX_VALUES", "r.yaml", BOMB, cg.build),
        ("formats.json_text.MAX_JSON_BYTES", "m.json", '{"a": 1}', cg.load_model),
        ("formats.graphs.MAX_BYTES", "g.csv", "cause,effect", cg.read_graph),
        ("formats.graphs.MAX_DOT_BYTES", "g.dot", "digraph {}", cg.read_graph),
        ("formats.causalbench.MAX_BYTES", "d.yaml", "type: dataset", cg.read_table),
    ],
    ids=lambda value: getattr(value, "__name__", value)[:30],
)
def test_a_file_past_a_lowered_limit(limit, name, text, reader, tmp_path, monkeypatch):
    monkeypatch.setattr(f"causal_gensim.{limit}", 200 if text == BOMB else 5)
    (tmp_path / name).write_text(text)
    with pytest.raises(cg.GensimError, match="limit"):
        reader(tmp_path / name)


def test_a_table_past_a_lowered_limit(tmp_path, monkeypatch):
    table = cg.random_model(3, n_edges=1, seed=0).sample(50, seed=0)
    table.to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr("causal_gensim.formats.tables.MAX_CELLS", 149)
    monkeypatch.setattr("causal_gensim.generators.fitting.learning.MAX_COLUMNS", 2)
    for source, message in ((tmp_path / "t.parquet", "149 cells"), (table, "at most 2 columns")):
        with pytest.raises(cg.GensimError, match=message):
            cg.fit(source)


@pytest.mark.parametrize("limit", ["MAX_CODE_FILES", "MAX_CODE_BYTES"])
def test_code_past_a_lowered_limit(limit, lucas_release, tmp_path, monkeypatch):
    monkeypatch.setattr(f"causal_gensim.execution.workspaces.{limit}", 2)
    code = shutil.make_archive(tmp_path / "code", "zip", ROOT / "docs/examples/code_entry")
    with pytest.raises(cg.GensimError, match="past the limit"):
        cg.run(lucas_release, code)


def test_a_submission_of_too_many_files(lucas_release, tmp_path):
    with zipfile.ZipFile(tmp_path / "entry.zip", "w") as archive:
        for k in range(20_001):
            archive.writestr(str(k), "")
    with pytest.raises(cg.GensimError, match="20,000 files"):
        cg.score(lucas_release, tmp_path / "entry.zip")


def test_frames_that_claim_too_many_pixels(tmp_path):
    with h5py.File(tmp_path / "X0.h5", "w") as file:
        file.create_dataset("X", (2**20, 32, 32), "f4")
    with pytest.raises(cg.GensimError, match="268,435,456"):
        read_frames(tmp_path / "X0.h5")
