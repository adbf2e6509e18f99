"""The audit's diagram shows each test set's graph as it is."""

import math

import networkx as nx
import pytest

import causal_gensim as cg
from causal_gensim.generators.lagged.model import lagged_edges
from causal_gensim.releases.release import open_stored
from causal_gensim.tasks.registry import task_of
from causal_gensim.tasks.tabular import diagrams
from causal_gensim.tasks.tabular.neighbourhoods import neighbourhoods_of
from causal_gensim.tasks.tabular.samples import ReleaseSample
from support import small_release

ODD = r"$\nonsense{$"


def drawn(release):
    problem = ReleaseSample(stored := open_stored(release), task_of(stored).planner)
    return neighbourhoods_of(problem, problem.recipe.target, 6)


def pairs(edges):
    return {edge[:2] for edge in edges}


def nearest(boxes, point):
    return min(boxes, key=lambda name: math.dist(boxes[name].get_position(), point))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    causes = {"H": "", "A": "", ODD: "", "S": "", "T": "AH", "W": "H", "C": "TS", "D": "TA"}
    model = cg.Model(
        {name: cg.Linear(dict.fromkeys(own, 1)) for name, own in causes.items()}, hidden=["H"]
    )
    replaced = cg.Replace(cg.Linear({"T": 1, ODD: 1}))
    recipe = {"name": "mixed", "model": model, "target": "T", "train_rows": 50, "test_rows": 50}
    recipe["selection"] = {"variables": ["T", "S"]}
    recipe["test_sets"] = [{}, {"clamps": {"C": cg.Shift(1)}}, {"clamps": {"D": replaced, "W": 1}}]
    return drawn(cg.build(recipe, tmp_path_factory.mktemp("diagram") / "mixed", seed=1))


def test_edges_are_kept_added_and_cut_as_the_clamps_say(mixed):
    natural, shifted, replaced = mixed
    assert shifted.edges == natural.edges and not shifted.cut and shifted.manipulated == {"C"}
    assert pairs(replaced.cut) == {("A", "D"), ("H", "W")}
    assert pairs(replaced.edges - natural.edges) == {(ODD, "D")}
    assert natural.hidden == {"H"} and natural.selected == {"Selected"}


def test_the_blue_nodes_are_the_blanket_of_the_drawn_graph(mixed):
    for own in mixed:
        graph = nx.DiGraph(pairs(own.edges))
        graph.add_nodes_from(own.nodes)
        given = set(own.nodes) - own.hidden - {"T"}
        linked = {n for n in given if not nx.is_d_separator(graph, {"T"}, {n}, given - {n})}
        assert own.members == linked - own.selected


def test_the_figure_has_every_name_and_edge(mixed, monkeypatch):
    assert diagrams.diagram(mixed, 9).caption.endswith("the first 3 of 9 test sets.")
    monkeypatch.setattr(diagrams, "picture", lambda caption, figure: figure)
    for axes, own in zip(diagrams.diagram(mixed, 3).axes, mixed, strict=True):
        boxes = {text.get_text(): text for text in axes.texts if text.get_bbox_patch()}
        solid = {
            (nearest(boxes, text.xyann), nearest(boxes, text.xy)): text.arrowprops["ls"] == "solid"
            for text in axes.texts
            if hasattr(text, "arrowprops")
        }
        assert solid == {pair: pair in pairs(own.edges) for pair in pairs(own.edges | own.cut)}
        dashed = {n for n, text in boxes.items() if text.get_bbox_patch().get_linestyle() == "--"}
        assert boxes.keys() == set(own.nodes) and dashed == {"H"}


def test_a_wide_blanket_is_whole(tmp_path):
    keys = {"genes.children": 16, "genes.n_genes": 60}
    natural = drawn(release := small_release("reged", tmp_path, **keys))[0]
    assert len(natural.members) == 24 and natural.members <= set(natural.nodes)
    assert pairs(natural.edges) == set(release.model.graph.subgraph(natural.nodes).edges)


@pytest.mark.parametrize("preset", ["lucap", "probes"])
def test_manipulated_probes_lose_their_real_causes(preset, tmp_path):
    sets = [{}, {"probes": "random"}, {"probes": "adversarial"}]
    natural, random, adversarial = drawn(small_release(preset, tmp_path, test_sets=sets))
    into = {edge for edge in natural.edges if edge[1] in random.manipulated}
    assert into and random.cut == into and not natural.cut
    assert adversarial.cut == {edge for edge in into if edge[0] not in random.manipulated}
    assert (natural.target, "another row", 0) in adversarial.edges - natural.edges
    assert natural.hidden >= {"another row", "probe_label"}


def test_a_series_keeps_its_lags_and_what_a_shift_leaves(tmp_path):
    model = small_release("series", tmp_path).model
    cause, effect, _ = next(edge for edge in lagged_edges(model) if edge[0] != edge[1])
    sets = [{"clamps": {effect: cg.Shift(1)}}, {"clamps": {effect: 0}, "window": [5, 20]}]
    recipe = {"name": "s", "model": model, "target": cause, "steps": 50, "test_sets": sets}
    shifted, held = drawn(cg.build(recipe, tmp_path / "s", seed=1))
    assert shifted.edges == {e for e in lagged_edges(model) if set(e[:2]) <= set(shifted.nodes)}
    assert held.cut == {e for e in shifted.edges if e[1] == effect} != set()
    assert held.window == (5, 20) and not shifted.cut and not shifted.left_out
