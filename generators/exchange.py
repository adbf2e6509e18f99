"""Exchanging models with pgmpy."""

from typing import Any

import numpy as np

from causal_gensim.generators.mechanisms.base import Mechanism, state_labels
from causal_gensim.generators.mechanisms.clamps import Constant, Randomized
from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import ModelError, located


def from_pgmpy(network: Any) -> Model:
    """Return the model of a pgmpy `DiscreteBayesianNetwork`. Its latents become hidden."""
    from pgmpy.models import DiscreteBayesianNetwork

    if not isinstance(network, DiscreteBayesianNetwork):
        raise ModelError(f"cannot read a {type(network).__name__}; pass a DiscreteBayesianNetwork.")
    cpds = {cpd.variable: cpd for cpd in network.get_cpds()}
    mechanisms = {}
    for name in network.nodes:
        with located(f"variable {name!r}"):
            if name not in cpds:
                raise ModelError("it has no CPD. Add one with add_cpds.")
            if set(cpds[name].variables[1:]) != set(network.predecessors(name)):
                raise ModelError("its CPD and the graph name different parents. Make them agree.")
    for name in network.nodes:
        with located(f"variable {name!r}"):
            mechanisms[name] = _table(cpds[name], cpds)
    return Model(mechanisms, hidden=network.latents)


def _table(cpd: Any, cpds: dict[Any, Any]) -> Table:
    # `get_evidence` reverses the parents. A CPD may also list a parent's states in its own order.
    parents = cpd.variables[1:]
    values = np.asarray(cpd.get_values()).T.reshape(*cpd.cardinality[1:], -1)
    for axis, parent in enumerate(parents):
        used, own = cpd.state_names[parent], cpds[parent].state_names[parent]
        if set(used) != set(own):
            raise ModelError(
                f"its CPD gives {parent!r} the states {used}, not {own}. Make state_names agree."
            )
        values = values.take([used.index(state) for state in own], axis)
    states = state_labels(cpd.state_names[cpd.variable])
    return Table(states=states, parents=parents, probabilities=values)


def to_pgmpy(model: Model) -> Any:
    """Return a model of tables, with its clamps, as a pgmpy `DiscreteBayesianNetwork`."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    network = DiscreteBayesianNetwork()
    network.add_nodes_from(model.mechanisms)
    network.add_edges_from(model.graph.edges)
    network.latents = set(model.hidden)
    for name, mechanism in model.mechanisms.items():
        with located(f"variable {name!r}"):
            table = _as_table(mechanism)
        states = {v: list(model.mechanisms[v].states or ()) for v in (name, *table.parents)}
        network.add_cpds(
            TabularCPD(
                name,
                len(table.states),
                table.conditional(model._layout).T,
                evidence=list(table.parents),
                evidence_card=[len(states[parent]) for parent in table.parents],
                state_names=states,
            )
        )
    return network


def _as_table(mechanism: Mechanism) -> Table:
    match mechanism:
        case Table():
            return mechanism
        case Randomized():
            return _as_table(mechanism.law)
        case Constant(value, states) if states is not None:
            return Table(states=states, probabilities=[state == value for state in states])
    raise ModelError(f"pgmpy has no counterpart of a {mechanism.kind} mechanism.")
