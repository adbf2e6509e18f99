"""The Markov blanket of one value in a lagged model.

This is the search of `graphs.markov_blanket` in the graph unrolled over time. That graph can have
millions of nodes, so it is never built: a set of one variable's steps is the bits of an integer,
and a link shifts them. Bit ``span + lag`` stands for the value `lag` steps before the target's.
"""

import itertools
from collections import defaultdict
from typing import TYPE_CHECKING

from causal_gensim.generators.lagged.runs import held_at, window_bounds

if TYPE_CHECKING:
    from causal_gensim.generators.lagged.model import LaggedModel

Steps = dict[str, int]
Links = dict[str, list[tuple[str, int]]]


def blanket_lags(model: "LaggedModel", target: str, step: int, span: int) -> dict[str, list[int]]:
    """Return each member's lags, in the graph of `span` steps on either side of `step`."""
    everywhere, home = 2 ** (2 * span + 1) - 1, 1 << span
    parents = {name: list(made.parents) for name, made in model.mechanisms.items()}
    children: Links = {name: [] for name in parents}
    for name, causes in parents.items():
        for cause, lag in causes:
            children[cause].append((name, lag))
    free = _unclamped(model, step, span)

    def with_parents(nodes: Steps) -> Steps:
        found = defaultdict(int, nodes)
        for name, steps in nodes.items():
            for cause, lag in parents[name]:
                found[cause] |= ((steps & free[name]) << lag) & everywhere
        return found

    def with_children(nodes: Steps) -> Steps:
        found = defaultdict(int, nodes)
        for name, steps in nodes.items():
            for effect, lag in children[name]:
                found[effect] |= (steps >> lag) & free[effect]
        return found

    # Only what is observed, the target, and their ancestors can join two nodes.
    kept = dict.fromkeys(parents, 0)
    frontier = _add(kept, {target: home} | dict.fromkeys(model.variables, everywhere))
    while frontier:
        frontier = _add(kept, with_parents(frontier))

    reached = dict.fromkeys(parents, 0)
    frontier = _add(reached, {target: home})
    while frontier:
        heads = {name: steps & kept[name] for name, steps in with_children(frontier).items()}
        joined = with_parents(heads)
        for name in model.hidden.intersection(joined):
            for cause, lag in parents[name]:
                if cause == name:  # A shortcut: step by step, this would take `span` rounds.
                    linked = kept[name] & free[name] & (everywhere >> lag)
                    joined[name] = _spread(joined[name], linked, lag)
        fresh = _add(reached, joined)
        frontier = {name: steps for name, steps in fresh.items() if name in model.hidden}
    reached[target] &= ~home
    return {name: _lags(reached[name], span) for name in model.variables if reached[name]}


def _unclamped(model: "LaggedModel", step: int, span: int) -> Steps:
    """Return the steps at which each variable follows its causes."""
    first, end = step - span, step + span + 1
    free = dict.fromkeys(model.mechanisms, 2 ** (end - first) - 1)
    cuts = [first, *(edge for edge in window_bounds(model.windows) if first < edge < end), end]
    for start, stop in itertools.pairwise(cuts):
        for name in held_at(model.windows, start):
            free[name] &= ~((2 ** (stop - start) - 1) << (end - stop))
    return free


def _spread(steps: int, linked: int, lag: int) -> int:
    """Return all that is joined to `steps`, if each step in `linked` is to the one `lag` before."""
    while linked:
        steps |= ((steps & linked) << lag) | ((steps >> lag) & linked)
        linked &= linked >> lag  # Two links in a row make one of twice the lag.
        lag *= 2
    return steps


def _add(known: Steps, nodes: Steps) -> Steps:
    """Add `nodes` to `known`, and return those that are new."""
    fresh = {name: new for name, steps in nodes.items() if (new := steps & ~known[name])}
    for name, steps in fresh.items():
        known[name] |= steps
    return fresh


def _lags(steps: int, span: int) -> list[int]:
    return [place - span for place, bit in enumerate(reversed(f"{steps:b}")) if bit == "1"]
