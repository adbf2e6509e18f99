import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_gensim as cg
from support import coin, coins


@pytest.mark.parametrize(
    ("extra", "hidden", "clamped", "blanket"),
    [
        ({}, "", "", "ACS"),
        ({}, "", "C", "A"),
        ({}, "", "A", "ACS"),
        ({}, "", "S", "ACS"),
        ({"K": "TC"}, "", "C", "AKC"),
        ({"W": "A"}, "A", "", "WCS"),
    ],
)
def test_known_blankets(extra, hidden, clamped, blanket):
    model = coins(A="", T="A", S="", C="TS", hidden=list(hidden), **extra)
    assert model.do(dict.fromkeys(clamped, 1)).markov_blanket("T") == frozenset(blanket)


@settings(max_examples=300)
@given(st.data())
def test_blankets_agree_with_d_separation(data):
    names = data.draw(st.permutations("TABCDEFGH"))
    parents = {
        name: data.draw(st.lists(st.sampled_from(names[:k]), max_size=3, unique=True)) if k else []
        for k, name in enumerate(names)
    }
    hidden = data.draw(st.sets(st.sampled_from("ABCDEFGH"), max_size=5))
    clamped = data.draw(st.sets(st.sampled_from("ABCDEFGH"), max_size=3))
    selected = data.draw(st.sets(st.sampled_from("ABCDEFGH"), max_size=2))
    mechanisms = {name: coin(*parents[name]) for name in names}
    model = cg.Model(mechanisms, hidden=hidden, selection=dict.fromkeys(selected, 1))
    blanket = model.do(dict.fromkeys(clamped, 1)).markov_blanket("T")

    graph = nx.DiGraph([(p, name) for name in set(names) - clamped for p in parents[name]])
    graph.add_nodes_from(names)
    features = set(names) - hidden - selected - {"T"}
    given = features | selected
    assert blanket == {x for x in features if not nx.is_d_separator(graph, "T", x, given - {x})}
    assert nx.is_d_separator(graph, {"T"}, features - blanket, selected | blanket)


def test_hidden_variables_act_but_are_not_shown():
    shown, hidden = coins(H="", X="H"), coins(H="", X="H", hidden=["H"])
    assert hidden.sample(100, seed=0).equals(shown.sample(100, seed=0)[["X"]])
    assert dict(hidden.graph.nodes("hidden")) == {"H": True, "X": False}
