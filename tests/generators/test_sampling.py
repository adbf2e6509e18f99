import itertools
import os
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgmpy.inference import VariableElimination
from scipy import stats

import causal_gensim as cg
import plain_streams
from support import ALARM, ROOT, coin, counts_fit, real


def joint_counts(model, frame, names):
    codes = [pd.Index(model.mechanisms[n].states).get_indexer(frame[n]) for n in names]
    sizes = [len(model.mechanisms[name].states) for name in names]
    return np.bincount(np.ravel_multi_index(codes, sizes), minlength=np.prod(sizes))


def families_that_misfit(model, frame, network):
    exact, wrong = VariableElimination(network), []
    for name in model.variables:
        factor = exact.query([name, *network.predecessors(name)], show_progress=False)
        if not counts_fit(joint_counts(model, frame, factor.variables), factor.values):
            wrong.append(name)
    return wrong


@pytest.mark.parametrize("name", ["asia", "child", "insurance"])
def test_natural_and_clamped_samples_agree_with_exact_inference(name):
    """The oracle is read and clamped by pgmpy alone. One false alarm in 10**6 for each family."""
    import gzip

    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.readwrite import BIFReader

    path = real(f"networks/{name}.bif.gz")
    model = cg.load_model(path)
    network = BIFReader(string=gzip.decompress(path.read_bytes()).decode()).get_model()
    assert families_that_misfit(model, model.sample(200_000, seed=3), network) == []

    held, drawn = [v for v in network if network.in_degree(v) and network.out_degree(v)][:2]
    states = {v: network.get_cpds(v).state_names[v] for v in (held, drawn)}
    laws = {
        held: np.eye(len(states[held]))[-1],
        drawn: VariableElimination(network).query([drawn], show_progress=False).values,
    }
    network = network.do([held, drawn])
    for v, law in laws.items():
        network.remove_cpds(v)
        network.add_cpds(TabularCPD(v, len(law), law[:, None], state_names={v: states[v]}))
    clamped = model.do({held: states[held][-1], drawn: cg.Randomize()})
    assert families_that_misfit(model, clamped.sample(200_000, seed=3), network) == []


def test_the_comparison_catches_a_planted_fault(lucas):
    swapped = cg.Table(
        states=[0, 1],
        parents=lucas.mechanisms["Fatigue"].parents[::-1],
        probabilities=lucas.mechanisms["Fatigue"].probabilities,
    )
    frame = lucas.do({"Fatigue": cg.Replace(swapped)}).sample(200_000, seed=3)
    assert "Fatigue" in families_that_misfit(lucas, frame, cg.to_pgmpy(lucas))
    assert families_that_misfit(lucas, lucas.sample(200_000, seed=3), cg.to_pgmpy(lucas)) == []


@pytest.mark.parametrize(("n_parent", "n_child"), [(2, 2), (3, 200), (300, 5), (9000, 3)])
def test_the_kernel_equals_plain_python(n_parent, n_child):
    rng = np.random.default_rng(0)
    rows = rng.dirichlet(np.full(n_child, 0.2), n_parent)
    parent = cg.Table(states=range(n_parent), probabilities=np.full(n_parent, 1 / n_parent))
    child = cg.Table(states=range(n_child), parents=["P"], probabilities=rows)
    frame = cg.Model({"P": parent, "C": child}).sample(1500, seed=5, start=1000)
    for row, (p, c) in zip(frame.index, frame.to_numpy(), strict=True):
        word = plain_streams.word(5, ["sample"], "C", row)
        assert c == sum(round(total * 2**32) <= word for total in itertools.accumulate(rows[p]))


def test_impossible_states_are_never_drawn():
    table = cg.Table(states=["a", "b", "c", "d", "e"], probabilities=[0, 0.5, 0, 0.5, 0])
    column = cg.Model({"X": table}).sample(100_000, seed=0)["X"]
    assert set(column) == {"b", "d"}
    assert list(column.cat.categories) == list("abcde")


def test_our_lucas_tables_fit_the_real_training_set(lucas):
    frame = pd.read_csv(real("challenge/lucas0_train.csv"))
    assert [name.lower() for name in frame] == [name.lower() for name in lucas.variables]
    frame.columns = lucas.variables
    for name, table in lucas.mechanisms.items():
        for row, states in enumerate(itertools.product([0, 1], repeat=len(table.parents))):
            cells = frame.loc[(frame[list(table.parents)] == list(states)).all(axis=1), name]
            assert (
                stats.binomtest(cells.sum(), len(cells), table.probabilities[row, 1]).pvalue > ALARM
            )


@given(start=st.integers(0, 5000), size=st.integers(0, 5000), batch=st.integers(200, 3000))
def test_a_row_depends_only_on_its_number(lucas, start, size, batch):
    expected = lucas.sample(10_000, seed=2).iloc[start : start + size]
    assert lucas.sample(size, seed=2, start=start).equals(expected)
    if size:
        pieces = lucas.batches(size, seed=2, start=start, batch_size=batch)
        assert pd.concat(pieces).equals(expected)


def test_threads_and_the_order_of_variables_change_nothing(lucas):
    expected = lucas.sample(200_001, seed=2, workers=1)
    assert lucas.sample(200_001, seed=2, workers=3).equals(expected)
    reverse = cg.Model(dict(reversed(lucas.mechanisms.items())))
    assert reverse.sample(200_001, seed=2)[expected.columns].equals(expected)


def test_batches_of_a_huge_sample_start_at_once(lucas):
    first = next(lucas.batches(10**15, seed=2, batch_size=10))
    assert first.equals(lucas.sample(10, seed=2))


@pytest.mark.parametrize("action", [1, cg.Randomize(), cg.Replace(coin("Allergy"))])
def test_a_manipulation_changes_only_descendants(lucas, action):
    changed = lucas.sample(5000, seed=4) != lucas.do({"Smoking": action}).sample(5000, seed=4)
    assert set(changed.columns[changed.any()]) == {"Smoking"} | nx.descendants(
        lucas.graph, "Smoking"
    )


def test_seeds_do_not_collide():
    model = cg.Model({f"X{k}": coin(chances=[0.5]) for k in range(20)})
    assert model.sample(200, seed=0).equals(model.sample(200, seed=0))
    seeds = [*range(20), 2**32, 2**64, 2**127, None, None]
    columns = pd.concat([model.sample(200, seed=seed) for seed in seeds], axis=1)
    assert not columns.T.duplicated().any()


@pytest.mark.parametrize("bad", [{"seed": -1}, {"seed": 1.5}, {"start": -1}, {"workers": 0}])
def test_bad_arguments_are_refused(lucas, bad):
    with pytest.raises(cg.GensimError, match=next(iter(bad))):
        lucas.sample(1, **bad)


def test_a_model_is_immutable_and_can_be_pickled(lucas):
    with pytest.raises(AttributeError):
        lucas.hidden = frozenset()
    with pytest.raises(TypeError):
        lucas.mechanisms["Smoking"] = coin()
    with pytest.raises(ValueError, match="read-only"):
        lucas.mechanisms["Smoking"].probabilities[0] = 0.5
    lucas.graph.clear()
    assert lucas.graph.number_of_edges() == 12
    clamped = lucas.do({"Smoking": cg.Randomize()})
    assert pickle.loads(pickle.dumps(clamped)) == clamped != lucas


DIGESTS = """
import hashlib, causal_gensim as cg
model = cg.load_model("lucas")
for m in model, model.do({"Fatigue": cg.Randomize(), "Smoking": 1}):
    cells = m.sample(70_000, seed=2**100, start=2**40 + 5).to_numpy("<i8")
    print(hashlib.sha256(cells.tobytes("C")).hexdigest()[:16])
from support import every_kind
model = every_kind()
cells = model.do({"Net": cg.Randomize(), "Walk": cg.Shift(1)}).sample(3000, seed=1, start=700)
print(hashlib.sha256(cells.fillna(-1).to_numpy("<f8").tobytes("C")).hexdigest()[:16])
"""


@pytest.mark.parametrize(
    "setting", [{"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2", "NUMBA_CPU_NAME": "generic"}]
)
def test_stored_digests_pin_the_rows(setting):
    line = [sys.executable, "-c", DIGESTS]
    output = subprocess.check_output(line, env=os.environ | setting, cwd=ROOT / "tests", text=True)
    assert output.split() == ["d2c39ee9ade3acd9", "8550b03506b24383", "4a1d6c8a0bd91853"]
