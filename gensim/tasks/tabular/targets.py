"""What participants predict, and how the target's values become a `.targets` file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, final

import numpy as np

from causal_gensim.generators.layout import Column, States
from causal_gensim.noise.errors import RecipeError, listing, match


@final
@dataclass(frozen=True)
class Target:
    kind: Literal["binary", "multiclass", "regression", "graph", "series", "forecast"]
    name: str | None = None
    states: States = ()
    positive: States = ()

    def labels(self, column: Column) -> Column:
        """Turn state numbers into 1 and -1, or into class numbers from 1."""
        if self.kind == "regression":
            return column.copy()
        if self.kind == "binary":
            codes = [1 if state in self.positive else -1 for state in self.states]
        else:
            codes = list(range(1, len(self.states) + 1))
        return np.array(codes, np.int16)[column]

    def describe(self, quoted: Callable[[object], str] = str) -> str:
        if self.kind == "graph":
            return "There is no target: the task is to find the graph"
        if self.kind == "series":
            return "Rows are time steps, and the task is to find the lagged graph"
        if self.kind == "forecast":
            return "Rows are time steps, and the task is to forecast them under clamps"
        if self.kind == "regression":
            return f"{quoted(self.name)} is continuous"
        if self.kind == "binary":
            positive = listing(map(quoted, self.positive))
            return f"{quoted(self.name)} is binary, and positive when {positive}"
        classes = (f"{k} = {quoted(state)}" for k, state in enumerate(self.states, 1))
        return f"{quoted(self.name)} has {len(self.states)} classes: {listing(classes)}"

    def to_data(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "target": self.name,
            "states": list(self.states),
            "positive": list(self.positive),
        }


def choose_target(
    target: str | None,
    states: States | None,
    positive: list[str] | None,
    shares: Callable[[], Column],
) -> Target:
    """Return the target. `shares` tells how common each state is, should that be needed."""
    if target is None or states is None:
        if positive:
            raise RecipeError("only a discrete target has positive states. Remove this key.")
        return Target("graph" if target is None else "regression", target)
    if len(states) < 2:
        raise RecipeError(f"{target} has one state, so there is nothing to predict. Pick another.")
    if positive is not None:
        chosen = {match(f"state of {target}", label, states) for label in positive}
        if len(chosen) == len(states):
            raise RecipeError(f"every state of {target} is positive. Leave at least one out.")
        return Target("binary", target, states, tuple(s for s in states if s in chosen))
    if len(states) > 2:
        return Target("multiclass", target, states)
    spelled = [state for state in states if str(state).lower() in ("1", "true", "yes")]
    if len(spelled) != 1:
        spelled = [states[int(shares().argmin())]]
    return Target("binary", target, states, tuple(spelled))
