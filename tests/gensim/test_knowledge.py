"""What a user knows of the graph, and which directions then stay open."""

import itertools
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg
from causal_gensim.generators.fitting.knowledge import Knowledge
from causal_gensim.real_tables.directions import open_edges
from causal_gensim.real_tables.fitting import knowledge_of

COLUMNS = ["age", "sex", "diet", "blood pressure", "gene1", "gene2"]


@pytest.fixture(scope="module")
def chain():
    steps = np.random.default_rng(0).normal(size=(400, 4))
    return pd.DataFrame(steps.cumsum(axis=1), columns=list("abcd"))


@pytest.mark.parametrize("order", ["abcd", "dcba"])
def test_tiers_direct_a_chain_also_through_unlisted_columns(chain, order):
    for tiers in ([[name] for name in order], [order[0], order[-1]]):
        graph = cg.fit(chain, tiers=tiers, seed=0).graph
        assert not nx.has_path(graph, order[-1], order[0])
        assert set(map(frozenset, graph.edges)) == set(map(frozenset, itertools.pairwise(order)))


@pytest.mark.parametrize("width", [12, 70])
def test_no_parent_of_any_kind_breaks_the_knowledge(width):
    table = cg.random_model(width, n_edges=2 * width, seed=1).sample(300, seed=0).astype(float)
    names = list(np.random.default_rng(0).permutation(table.columns))
    table.loc[table[names[5]] > table[names[5]].median(), names[0]] = np.nan
    table["twin"] = table[names[4]]
    tiers = [[*names[:3], "twin"], names[3:5], names[5 : width // 2 + 1]]
    ends = {"no_causes": names[-1], "no_effects": names[-3:-1]}
    graph = cg.fit(table, target=names[1], tiers=tiers, seed=0, **ends).graph
    assert graph.number_of_edges() > width
    for earlier, later in itertools.combinations(tiers, 2):
        assert not any(nx.descendants(graph, name) & set(earlier) for name in later)
    assert graph.in_degree(names[-1]) == graph.out_degree(names[-2]) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": ["a", "b"], "required": [("b", "a")]}, "b is in a later tier than a"),
        ({"tiers": ["a", "b"], "required": [("b", "c"), ("c", "a")]}, "b -> c -> a lead back"),
        ({"tiers": [["a"], ["b", "A"]]}, "tier 2: a is also in tier 1"),
        ({"tiers": "a"}, "list of lists"),
        ({"tiers": [["x*"]]}, "matches no column"),
        ({"no_causes": "a", "required": [("b", "a")]}, "a is to have no causes"),
        ({"no_effects": ["aa"]}, "no_effects: unknown column 'aa'"),
        ({"graph": [("a", "b")], "tiers": ["a", "b"]}, "tiers can have no effect"),
    ],
)
def test_contradictions_are_named(chain, options, message):
    with pytest.raises(cg.GensimError, match=message):
        cg.fit(chain, **options)


def read(tmp_path, text):
    (tmp_path / "k.txt").write_text(text)
    return knowledge_of(COLUMNS, {"knowledge": tmp_path / "k.txt"})


@pytest.mark.parametrize(
    "text",
    [
        "/knowledge\naddtemporal\n\n1*- age sex\n2  diet\n3\tblood.pressure\n\n// Genes\n"
        "forbiddirect\ngene* diet\n\nrequiredirect\nage diet\n",
        "/knowledge comma\nADDTEMPORAL\n0-* age, Sex\n1 diet\n2 blood pressure\n"
        "forbiddengroup\ngene1, gene2\ndiet\nrequiredgroup\nage\ndiet",
    ],
)
def test_tetrad_files_are_read_whole(tmp_path, text):
    known = read(tmp_path, text)
    barred = {edge for edge in itertools.permutations(COLUMNS, 2) if not known.allows(*edge)}
    assert known.required == {("age", "diet")}
    assert barred == {
        *itertools.permutations(["age", "sex"]),
        *itertools.product(["age", "sex"], ["blood pressure"]),
        *itertools.product(["diet", "blood pressure"], ["age", "sex"]),
        *itertools.product(["blood pressure", "gene1", "gene2"], ["diet"]),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/knowledge\n1 age", "line 2: '1 age' is in no section"),
        ("addtemporal\n1 age\nforbid\nage sex", "line 3: 'forbid' is no tier"),
        ("addtemporal\n1 agee", "line 2: unknown column 'agee'"),
        ("forbiddirect\nage sex diet", "line 2: .* is no edge"),
        ("requiredgroup\nage", "line 2: a group needs"),
        ("addtemporal\n1* age sex\nrequiredirect\nage sex", "the star of tier 1"),
    ],
)
def test_faults_in_a_tetrad_file_are_placed(tmp_path, text, message):
    with pytest.raises(cg.GensimError, match=message):
        read(tmp_path, text)


def colliders(edges):
    return {
        (a, b, c)
        for (a, b), (c, d) in itertools.permutations(edges, 2)
        if b == d and (a, c) not in edges and (c, a) not in edges
    }


def test_open_edges_are_those_that_an_equivalent_graph_reverses():
    rng = np.random.default_rng(0)
    for _ in range(150):
        edges = {edge for edge in itertools.combinations("abcde", 2) if rng.random() < 0.7}
        required = frozenset(edge for edge in sorted(edges) if rng.random() < 0.2)
        expected = set()
        for order in itertools.permutations("abcde"):
            other = {tuple(sorted(edge, key=order.index)) for edge in edges}
            if required <= other and colliders(other) == colliders(edges):
                expected |= edges - other
        assert open_edges(edges, Knowledge(required=required)) == expected


def test_the_command_writes_a_report_with_the_floor_and_the_graph(gensim, chain):
    chain[:120].to_csv("t.csv", index=False)
    Path("k.txt").write_text("/knowledge\naddtemporal\n1 b\n2 c\n")
    line = ("fit", "t.csv", "--seed", "0", "--set", "fit.knowledge=k.txt", "--report", "r.html")
    result = gensim(*line, "-o", "m.json")
    assert "Floor" in result.out
    assert ("b", "c") in cg.load_model("m.json").graph.edges
    assert "cannot tell the direction of 1 of the edges" in Path("r.html").read_text()
    assert "r.html exists" in gensim(*line, "-o", "n.json").err
    assert not Path("n.json").exists()


def test_a_release_keeps_its_tiers_and_shows_its_graph(chain, tmp_path):
    chain[:120].to_csv(tmp_path / "t.csv", index=False)
    keys = {"table": str(tmp_path / "t.csv"), "target": "b", "fit.tiers": list("dcba")}
    release = cg.build("resim", tmp_path / "r", seed=0, overrides=keys | {"test_rows": 100})
    stored = json.loads((release.path / "private/fidelity.json").read_text())
    assert sorted(stored["graph"]["directed"]) == [["b", "a"], ["c", "b"], ["d", "c"]]
    assert 0.2 < cg.audit(release, attacks=False)["fidelity"]["detection"]["floor"] < 0.8
    assert "The fitted graph" in (release.path / "private/report.html").read_text()


def test_fidelity_counts_the_drawn_rows_that_break_each_rule():
    first, second = np.random.default_rng(0).integers(1000, size=(2, 200))
    table = pd.DataFrame({"first": first, "second": second, "total": first + second})
    kept = cg.fidelity(table, seed=0)["broken_rules"]
    assert kept == {"simulated": 0, "real": 0, "each": {"total = first + second": 0}}
    dropped = cg.fidelity(table, seed=0, drop_rules=list(kept["each"]))
    assert dropped["broken_rules"]["each"]["total = first + second"] > 0.5
    assert dropped["detection"]["floor"] is not None
