import json
import shutil
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import yaml

import causal_gensim as cg
from causal_gensim.formats.causalbench import read_dataset
from support import SECRET_SEED, contents, small_release


@pytest.fixture(scope="module")
def secret(tmp_path_factory):
    return small_release("network", tmp_path_factory.mktemp("secret"), seed=SECRET_SEED)


def test_a_guessable_seed_is_refused_unless_allowed(gensim, lucas_release):
    line = ("export", "codabench", lucas_release.path, "-o", "bundle.zip")
    refused = gensim(*line)
    assert (refused.status, list(Path().iterdir())) == (2, []) and "guessed" in refused.err
    assert gensim(*line, "--allow-guessable-seed").status == 0
    assert "competition.yaml" in zipfile.ZipFile("bundle.zip").namelist()


def test_a_bundle_names_what_it_holds_and_hands_out_nothing_private(gensim, secret, tmp_path):
    final = small_release("network", tmp_path, seed=SECRET_SEED, phase="final")
    options = ("--final", final.path, "--start", "2030-01-30", "--days", 2, "--title", "a: b")
    assert gensim("export", "codabench", secret.path, "-o", "bundle", *options).status == 0
    files = contents("bundle")
    said = yaml.safe_load(files["competition.yaml"])
    assert (said["version"], said["title"]) == (2, "a: b")
    assert all(files[name] for name in (said["image"], said["terms"], said["pages"][0]["file"]))
    times = [(phase["start"], phase.get("end")) for phase in said["phases"]]
    assert times == [
        ("2030-01-30 00:00:00", "2030-01-31 23:59:59"),
        ("2030-02-01 00:00:00", "2030-02-07 23:59:59"),
    ]
    limits = [(phase["max_submissions"], phase.get("hide_output")) for phase in said["phases"]]
    assert limits == [(10, None), (1, True)]
    for release, phase in zip((secret, final), said["phases"], strict=True):
        assert contents(Path("bundle", phase["public_data"])) == contents(release.path / "public")
        sample = cg.score(release, Path("bundle", phase["starting_kit"], "sample_entry.zip"))
        assert {figures["fscore"] for figures in sample["sets"].values()} == {0.5}
    assert not any(str(SECRET_SEED).encode() in content for content in files.values())


def test_exports_that_would_do_harm_are_refused(gensim, secret, tmp_path):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("Keep me")
    hidden = small_release("network", tmp_path, seed=SECRET_SEED, private_test_data=True)
    other = small_release("network", tmp_path / "other", seed=SECRET_SEED + 1, phase="final")
    for arguments, message in [
        ((secret.path, "-o", "mine"), "not empty"),
        ((secret.path, "-o", secret.path / "public/bundle.zip"), "inside the release"),
        ((secret.path, "-o", "b.zip", "--final", secret.path), "same answers"),
        ((secret.path, "-o", "b.zip", "--final", other.path), "differ in training data"),
        ((hidden.path, "-o", "b.zip"), "test data private"),
    ]:
        done = gensim("export", "codabench", *arguments)
        assert done.status == 2 and message in done.err
    assert contents("mine") == {"notes.txt": b"Keep me"}


def test_each_environment_has_its_own_rows_and_truth(gensim, lucas_release, lucas):
    assert (
        gensim(
            "export", "causalbench", lucas_release.path, "-o", "out", "--task-id", "static=7.2"
        ).status
        == 0
    )
    assert nx.utils.edges_equal(
        cg.read_graph("out/datasets/lucas_train.zip").edges, lucas.graph.edges
    )
    graph = cg.read_graph("out/datasets/lucas2.zip")
    assert set(graph.edges) == {("Smoking", "Lung_Cancer"), ("Genetics", "Lung_Cancer")}
    assert set(graph) == set(lucas.variables)
    dataset = read_dataset(Path("out/datasets/lucas1.zip"))
    assert np.array_equal(dataset.table()[0], np.c_[lucas_release.test(1)])
    assert list(np.flatnonzero(dataset.frame("blanket")[0]) + 1) == lucas_release.blanket(1)
    config = yaml.safe_load(zipfile.ZipFile("out/static/metrics/shd.zip").read("config.yaml"))
    assert config["task"] == {"id": 7, "version": 2}


def test_no_truth_is_stated_for_a_real_table(tmp_path):
    folder = cg.export_causalbench(small_release("probes", tmp_path), tmp_path / "out")
    assert {path.name for path in folder.iterdir()} == {"README.md", "datasets", "prediction"}


OLD = """\
type: dataset
name: rain
files:
  file1: {type: csv, data: dataframe, path: rows.csv, headers: true}
  file2: {type: csv, data: graph, path: graph.csv}
"""


@pytest.mark.parametrize("form", ["old", "old.zip", "old/config.yaml", "nested.zip"])
def test_a_dataset_in_the_old_spelling_serves_fit(form, gensim):
    Path("old").mkdir()
    rows = cg.Model({"A": cg.Linear(), "B": cg.Linear({"A": 1}), "C": cg.Linear()}).sample(
        200, seed=0
    )
    rows.to_csv("old/rows.csv", index=False, encoding="utf-8-sig")
    Path("old/graph.csv").write_text(",A,B,C\nB,1,0,0\nA,0,0,0\nC,0,0,0\n", "utf-8-sig")
    Path("old/config.yaml").write_text(OLD)
    shutil.make_archive("old", "zip", "old")
    shutil.make_archive("nested", "zip", ".", "old")
    pd.testing.assert_frame_equal(cg.read_table(form), rows, check_exact=True)
    done = gensim("fit", form, "-o", "m.json", "--set", f"fit.graph={form}", "--no-fidelity")
    assert done.status == 0 and list(cg.load_model("m.json").graph.edges) == [("B", "A")]


def test_a_dataset_in_the_current_spelling_serves_probes(lucas_release, tmp_path):
    folder = cg.export_causalbench(lucas_release, tmp_path / "out")
    release = small_release("probes", tmp_path, table=folder / "datasets/lucas_train.zip")
    assert release.manifest["task"]["target"] == "Lung_Cancer"
    assert (release.columns["kind"] == "real").sum() == 11


def test_a_temporal_dataset_reads_back_without_its_clock(tmp_path):
    release = small_release("series", tmp_path)
    path = cg.export_causalbench(release, tmp_path / "out") / "datasets/series_train.zip"
    assert np.array_equal(cg.read_table(path), release.train()[0])
    assert cg.score_graph(release.model.graph, path)["shd"] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rows.csv", "../rows.csv", "outside"),
        ("dataset", "model", "no CausalBench dataset"),
        ("files", "f", "needs `files`"),
    ],
)
def test_a_bad_dataset_gets_a_reason(old, new, message, tmp_path):
    (tmp_path / "config.yaml").write_text(OLD.replace(old, new))
    with pytest.raises(cg.GensimError, match=message):
        cg.read_table(tmp_path)


def test_a_croissant_record_is_public_and_responsible(gensim, secret):
    assert gensim("export", "croissant", secret.path, "-o", "out/record.json").status == 0
    files = contents("out")
    record = json.loads(files["record.json"])
    assert record["rai:hasSyntheticData"] is True and record["rai:dataBiases"]
    assert {file["contentUrl"] for file in record["distribution"]} == files.keys() - {"record.json"}
    assert pd.read_csv("out/record_data/network2.csv").shape == secret.test(2)[0].shape
    for word in (str(SECRET_SEED), "Smoking", "Coughing"):
        assert not any(word.encode() in content for content in files.values())
