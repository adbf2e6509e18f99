from pathlib import Path

import pandas as pd
import pytest
import yaml

import causal_gensim as cg
from support import ROOT, small_release

MODEL = """
import numpy as np

def execute(data, way, helpers):
    with open({log!r}, "a") as log:
        log.write(way + "\\n")
    names = list(data.data.columns)
    matrix = np.zeros((len(names),) * 2)
    matrix[names.index("Smoking"), names.index("Lung_Cancer")] = 0.5
    while way == "hang":
        pass
    names = {{"good": names, "unnamed": range(len(names))}}[way]
    return {{"prediction": helpers.adjmat_to_graph(matrix, names)}}
"""
CONFIG = "type: model\nname: =mine\npath: m.py\nhyperparameters: {way: {data: string, value: good}}"


def write(path, **keys):
    Path(path).write_text(yaml.safe_dump(keys))
    return path


def test_failures_are_recorded_and_what_is_done_is_kept(gensim, lucas_release, tmp_path):
    Path("m.py").write_text(MODEL.format(log=str(tmp_path / "log")))
    Path("m.yaml").write_text(CONFIG)
    models = [
        {"path": "m.yaml", "hyperparameters": {"way": way}} for way in ("raise", "unnamed", "good")
    ]
    keys = {"task": "static", "datasets": [str(lucas_release.path)], "metrics": ["shd", "recall"]}
    assert gensim("bench", write("c.yaml", **keys, models=models), "-o", "out").status == 0
    table = pd.read_csv("out/results.csv")
    assert list(table["status"]) == ["failed"] * 4 + ["done"] * 2
    assert "KeyError in m.py" in table["error"][0] and "no column" in table["error"][2]
    assert list(table["score"][4:]) == [11, pytest.approx(1 / 12)]
    assert table["model"][4] == "'=mine way=good" and table["peak_mb"].min() > 10
    assert Path("out/results.png").read_bytes().startswith(b"\x89PNG")

    models = ["m.yaml", {"path": "m.yaml", "hyperparameters": {"way": "hang"}}]
    table = cg.bench(write("c.yaml", **keys, models=models, timeout=3), "out")
    assert list(table["status"]) == ["done", "done", "timeout", "timeout"]
    assert Path("log").read_text().split().count("good") == 1


def test_a_change_in_what_a_model_imports_or_reads_repeats_it(lucas_release, tmp_path):
    (tmp_path / "m.py").write_text(
        "import pandas, beside\n"
        "def execute(data, helpers):\n"
        "    names = list(data.data)\n"
        "    matrix = pandas.DataFrame(0, names[::-1], names[::-1])\n"
        "    matrix.loc[beside.CAUSE, open(beside.__file__ + '.txt').read()] = 1\n"
        "    return {'prediction': helpers.adjmat_to_graph(matrix, names)}"
    )
    context = write(
        tmp_path / "c.yaml",
        task="static",
        datasets=str(lucas_release.path),
        models="m.py",
        metrics="shd",
    )
    changes = [
        ("beside.py", "CAUSE = 'Anxiety'"),
        ("beside.py.txt", "Smoking"),
        ("beside.py", "CAUSE = 'Car_Accident'"),
    ]
    (tmp_path / "beside.py.txt").write_text("Allergy")
    for (name, text), expected in zip(changes, (13, 11, 13), strict=True):
        (tmp_path / name).write_text(text)
        assert cg.bench(context, tmp_path / "out")["score"].item() == expected


def test_the_example_runs_pc_and_a_baseline(tmp_path):
    keys = yaml.safe_load((ROOT / "docs/examples/context.yaml").read_text())
    keys["datasets"][0] |= {"seeds": [4], "sweep": {"random.n_edges": [3]}}
    keys["datasets"][0]["set"]["random.n_variables"] = 5
    table = cg.bench(write(tmp_path / "c.yaml", **keys), tmp_path / "out").set_index(
        ["model", "metric"]
    )
    assert set(table["status"]) == {"done"} and set(table["random.n_edges"]) == {3}
    assert table["score"]["pc", "skeleton_f1"] > 0.5 and "pgmpy==" in table["packages"]["pc", "f1"]


def test_prediction_and_blanket_scores_are_those_of_score(lucas_release, tmp_path):
    dataset = {"path": str(lucas_release.path), "environments": [1]}
    (tmp_path / "first.py").write_text(
        "def execute(helpers, data=None, test=None, **_):\n"
        "    return {'prediction': helpers.names_to_blanket(['Smoking']) if data\n"
        "            else helpers.values_to_prediction(test.data['Smoking'])}"
    )
    (entry := tmp_path / "entry").mkdir()
    for name in lucas_release.sets:
        (entry / f"{name}_feat.ulist").write_text("1")
        (entry / f"{name}_test.predict").write_text(
            "\n".join(map(str, lucas_release.test(name)[0][:, 0]))
        )
    expected = cg.score(lucas_release, entry)["sets"]["lucas1"]
    for task, metric in (("blanket", "fscore"), ("prediction", "tscore")):
        context = write(
            tmp_path / "c.yaml", task=task, datasets=dataset, models="first.py", metrics=metric
        )
        assert list(cg.bench(context, tmp_path / "out")["score"]) == [expected[metric]]


def test_exported_zips_run_here_as_components_of_ones_own(tmp_path):
    cg.export_causalbench(small_release("series", tmp_path), tmp_path / "zips")
    mapping = {"data": "data", "ground_truth": "graph"}
    zipped = write(
        tmp_path / "zipped.yaml",
        task="zips/temporal/task.zip",
        datasets=[{"path": "zips/datasets/series_train.zip", "mapping": mapping}],
        models=["zips/temporal/models/granger.zip"],
        metrics=["zips/temporal/metrics/f1.zip"],
    )
    plain = write(
        tmp_path / "plain.yaml", task="temporal", datasets="series", models="granger", metrics="f1"
    )
    first, second = (
        cg.bench(context, tmp_path / "out")["score"].item() for context in (zipped, plain)
    )
    assert first == second > 0.5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"task": "statik"}, "Did you mean 'static'"),
        ({"models": ["granger"]}, "unknown model 'granger'"),
        ({"models": ["pc", "PC"]}, "listed twice"),
        ({"models": [{"path": "pc", "hyperparameters": {"alfa": 1}}]}, "Did you mean 'alpha'"),
        ({"models": [{"path": "pc", "hyperparameters": {"alpha": "low"}}]}, "finite number"),
        ({"datasets": [{"recipe": "series"}]}, "no known truth"),
        ({"datasets": [{"recipe": "lucas", "seeds": 10**9}]}, "past the limit"),
        ({"datasets": ["absent"]}, "not a release"),
    ],
)
def test_a_bad_context_gets_its_line(keys, message, gensim):
    plain = {"task": "static", "datasets": [{"recipe": "lucas"}], "models": ["pc"]}
    done = gensim("bench", write("c.yaml", **plain | keys))
    assert done.status == 2 and message in done.err and "c.yaml: line" in done.err
