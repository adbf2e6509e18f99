"""Which columns participants are told are continuous, binary, ordinal and nominal.

The kind follows from a column's states alone. A probe has the states of a real variable, so its
kind cannot give it away.
"""

from causal_gensim.generators.layout import States
from causal_gensim.generators.mechanisms.discrete import Binned
from causal_gensim.noise.errors import RecipeError, located, match
from causal_gensim.tasks.tabular.plan import TabularPlan

MOST_ORDINAL_STATES = 10
"""More numbers than this are taken for codes, such as postal ones."""


def columns_by_kind(plan: TabularPlan) -> dict[str, list[int]]:
    """Return the 1-based columns of each kind that occurs."""
    ordinal = _ordinal_states(plan)
    found: dict[str, list[int]] = {"binary": [], "ordinal": [], "nominal": [], "continuous": []}
    for number, feature in enumerate(plan.features, 1):
        states = _known(feature.states)
        if not states or plan.recipe.grid:  # A grid's noise blurs the states.
            kind = "continuous"
        elif feature.level is not None or len(states) <= 2:
            kind = "binary"
        else:
            kind = "ordinal" if states in ordinal else "nominal"
        found[kind].append(number)
    return {kind: numbers for kind, numbers in found.items() if numbers}


def _known(states: States | None) -> States:
    return tuple(state for state in states or () if state is not None)


def _ordinal_states(plan: TabularPlan) -> set[States]:
    discrete = {
        f.variable: _known(f.states) for f in plan.features if f.states and f.kind != "probe"
    }
    if (named := plan.recipe.ordinal) is not None:
        with located("ordinal", RecipeError):
            chosen = [n if n in discrete else match("discrete feature", n, discrete) for n in named]
        return {discrete[name] for name in chosen}
    mechanisms = plan.model.mechanisms if plan.model else {}
    return {
        states
        for name, states in discrete.items()
        if isinstance(mechanisms.get(name), Binned) or _are_rising_numbers(states)
    }


def _are_rising_numbers(states: States) -> bool:
    numbers = [state for state in states if isinstance(state, int | float)]
    return len(states) <= MOST_ORDINAL_STATES and tuple(sorted(numbers)) == states
