"""Order, ancestry and Markov blankets of a graph given as each variable's parents."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence, Set

from causal_gensim.noise.errors import ModelError

Parents = Mapping[str, Sequence[str]]


def causal_order(parents: Parents) -> tuple[str, ...]:
    """Return the variables with every cause before its effects."""
    try:
        return tuple(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise ModelError(f"the graph has a cycle: {cycle}. Remove one of its edges.") from None


def children_of(parents: Parents) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {name: [] for name in parents}
    for name, causes in parents.items():
        for cause in causes:
            children[cause].append(name)
    return children


def closure(links: Parents, start: Iterable[str]) -> set[str]:
    """Return `start` with its ancestors (or with its descendants, given children as `links`)."""
    found = set(start)
    frontier = list(found)
    while frontier:
        fresh = [name for name in links[frontier.pop()] if name not in found]
        found.update(fresh)
        frontier += fresh
    return found


def markov_blanket(
    parents: Parents, target: str, *, hidden: Set[str], selected: Set[str]
) -> frozenset[str]:
    """Return the observed variables that stay d-connected to `target` given all the others.

    Those are its neighbours in the moral graph of everything conditioned on and its ancestors,
    where a path may run through hidden variables. Selection variables are hidden but held fixed,
    so they join their parents and let no path through.
    """
    free = hidden - selected
    kept = closure(parents, (parents.keys() - free) | {target})
    children = children_of(parents)
    reached, frontier = {target}, [target]
    while frontier:
        name = frontier.pop()
        for head in (name, *children[name]):
            if head in kept:
                fresh = {head, *parents[head]} - reached
                reached |= fresh
                frontier += fresh & free
    return frozenset(reached - hidden - {target})
