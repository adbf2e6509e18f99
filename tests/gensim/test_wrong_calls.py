"""A wrong call gets a GensimError, or a TypeError of our own, and leaves nothing behind."""

import shutil
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("abc"))
WRONG = [-1, 2.5, [1], b"x", TABLE, ""]
NO_PATH = [*WRONG, None, [], "a\0b", "file.txt/x"]
NO_RELEASE = [*NO_PATH, "file.txt", "folder"]
NO_OUTPUT = [*WRONG, [], "file.txt", "file.txt/x"]
NO_TABLE = [value for value in NO_RELEASE if value is not TABLE]

# Each function, its other arguments, and the wrong values of one.
CALLS = [
    ("build", {}, "recipe", NO_RELEASE),
    ("build", {"recipe": "lucas"}, "out", NO_OUTPUT),
    ("build", {"recipe": "lucas"}, "overrides", [*WRONG, {1: 2}]),
    ("build", {"recipe": "lucas"}, "seed", WRONG[:-1]),
    ("build", {"recipe": "lucas"}, "workers", WRONG),
    ("verify", {}, "release", NO_RELEASE),
    ("audit", {}, "release", NO_RELEASE),
    ("open_release", {}, "path", NO_RELEASE),
    ("baseline", {"out": "out"}, "release", NO_RELEASE),
    ("baseline", {"release": "lucas"}, "out", NO_OUTPUT),
    ("score", {"submission": "folder"}, "release", NO_RELEASE),
    ("score", {"release": "lucas"}, "submission", NO_RELEASE),
    ("rank", {"submissions": "."}, "releases", NO_RELEASE),
    ("rank", {"releases": "lucas"}, "submissions", [*NO_PATH, "file.txt"]),
    ("rank", {"releases": "lucas", "submissions": "."}, "out", NO_OUTPUT),
    ("rank", {"releases": "lucas", "submissions": "."}, "quartiles", WRONG),
    ("run", {"code": "folder"}, "release", NO_RELEASE),
    ("run", {"release": "lucas"}, "code", NO_RELEASE),
    ("run", {"release": "lucas", "code": "folder"}, "python", WRONG),
    ("export_causalbench", {"out": "out"}, "release", NO_RELEASE),
    ("export_codabench", {"out": "out.zip"}, "release", NO_RELEASE),
    ("export_croissant", {"out": "out"}, "release", NO_RELEASE),
    ("video_steps", {}, "source", NO_RELEASE),
    ("video_steps", {}, "overrides", WRONG),
    ("cases", {}, "score", WRONG),
    ("cases", {}, "valid_only", WRONG),
    ("read_table", {}, "source", NO_TABLE),
    ("fit", {}, "table", NO_TABLE),
    ("fit", {"table": TABLE}, "graph", WRONG),
    ("fidelity", {}, "table", NO_TABLE),
    ("add_probes", {"target": "a"}, "source", NO_TABLE),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file.txt").write_text("hi\n")
    (tmp_path / "folder").mkdir()
    return tmp_path


def assert_refused(call):
    with pytest.raises((cg.GensimError, TypeError)) as caught:
        call()
    if caught.type is TypeError:
        assert str(caught.traceback[-1].statement).lstrip().startswith("raise TypeError")


@pytest.mark.parametrize(
    ("name", "others", "argument", "values"), CALLS, ids=[f"{c[0]}-{c[2]}" for c in CALLS]
)
def test_a_wrong_argument_is_refused(name, others, argument, values, lucas_release, folder):
    given = {key: lucas_release if "release" in key else value for key, value in others.items()}
    for value in values:
        assert_refused(partial(getattr(cg, name), **given, **{argument: value}))
    assert sorted(path.name for path in folder.rglob("*")) == ["file.txt", "folder"]


@pytest.mark.parametrize("method", ["test", "twins", "blanket", "manipulated"])
def test_a_wrong_test_set_is_refused(method, lucas_release):
    for value in NO_PATH:
        assert_refused(partial(getattr(lucas_release, method), value))


@pytest.mark.parametrize("rows", [10**11, 10**30, -1, 2.5, None])
@pytest.mark.parametrize("make", [cg.random_model, cg.random_lagged_model])
def test_a_sample_of_an_impossible_size_is_refused(make, rows):
    with pytest.raises(cg.GensimError, match="rows"):
        make(300, seed=1).sample(rows)


def test_the_word_no_does_not_force(lucas_release, folder):
    (folder / "folder" / "mine.txt").touch()
    with pytest.raises(cg.GensimError, match="--force"):
        cg.export_causalbench(lucas_release, "folder", force="no")


@pytest.mark.parametrize(
    ("file", "call"),
    [
        ("manifest.json", cg.open_release),
        ("model.json", lambda path: cg.open_release(path).model),
        ("columns.csv", lambda path: cg.open_release(path).columns),
        ("lucas1_feat.mb", lambda path: cg.open_release(path).blanket(1)),
        ("lucas1_test.targets", lambda path: cg.open_release(path).test(1)),
    ],
)
def test_a_damaged_file_is_named(file, call, lucas_release, folder):
    copy = shutil.copytree(lucas_release.path, folder / "copy")
    (copy / "private" / file).write_text("{}\n")
    with pytest.raises(cg.GensimError, match=file):
        call(copy)


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("t.csv", {"sheet": "Sheet1"}),
        ("t.xlsx", {"separator": ";"}),
        ("t.parquet", {"separator": ";"}),
        ("t.parquet", {"header": 0}),
        ("t.parquet", {"decimal": ","}),
        ("breast_cancer", {"separator": ";"}),
        (TABLE, {"sheet": "Sheet1"}),
    ],
)
def test_an_option_for_another_type_of_file_is_refused(source, option):
    TABLE.to_csv("t.csv")
    TABLE.to_excel("t.xlsx")
    TABLE.to_parquet("t.parquet")
    with pytest.raises(cg.GensimError, match=f"option {next(iter(option))} has no effect"):
        cg.read_table(source, **option)


def test_only_a_recipe_of_the_first_format_may_hold_such_an_option():
    TABLE.to_csv("t.csv", index=False)
    recipe = {"table": "t.csv", "target": "a", "read": {"sheet": "Sheet1"}, "probes": {}}
    recipe |= {"train_rows": 30, "test_rows": 30}
    with pytest.raises(cg.GensimError, match="option sheet has no effect"):
        cg.build(recipe, "new")
    assert cg.build(recipe | {"format_version": 1}, "old").kind == "regression"


def test_a_short_row_among_few_is_named(folder):
    (folder / "t.csv").write_text("a,b\n1.5,2\n2.5\n3.5,1\n")
    with pytest.raises(cg.GensimError, match="line 3 has 1 cells"):
        cg.read_table("t.csv")


@pytest.mark.parametrize("form", [lambda g: g, lambda g: g.edges, lambda g: g.edges(data=True)])
@pytest.mark.parametrize("make", [partial(cg.fit, TABLE), cg.random_model])
def test_a_graphs_attributes_mean_what_they_do_in_a_file(make, form):
    graph = nx.DiGraph([("a", "b", {"weight": 0}), ("b", "c", {"weight": 2})])
    assert list(make(graph=form(graph), seed=1).graph.edges) == [("b", "c")]
    graph.add_edge("a", "c", lag=1)
    with pytest.raises(cg.GensimError, match="lag"):
        make(graph=form(graph), seed=1)
