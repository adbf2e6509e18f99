"""What a user knows of a table's graph, before any fitting."""

import graphlib
import itertools
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.generators.graphs import causal_order, parents_from
from causal_gensim.generators.layout import Column
from causal_gensim.noise.errors import ModelError, match

Edge = tuple[str, str]


class Ban(NamedTuple):
    """No edge goes from any of `causes` to any of `effects`. `reason` says why, for a message."""

    causes: frozenset[str]
    effects: frozenset[str]
    reason: str


@final
@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """Limits on a graph, by the columns' exact names. Contradictions are refused.

    No edge, and no chain of edges, leads from one of `tiers` to an earlier one.
    """

    tiers: Mapping[str, int] = field(default_factory=dict)
    """The number of each listed column's tier."""

    required: frozenset[Edge] = frozenset()
    forbidden: frozenset[Edge] = frozenset()
    no_causes: frozenset[str] = frozenset()
    no_effects: frozenset[str] = frozenset()
    bans: tuple[Ban, ...] = ()

    def __post_init__(self) -> None:
        causes: dict[str, list[str]] = {}
        for cause, effect in sorted(self.required):
            causes.setdefault(effect, []).append(cause)
            if reason := self.objection(cause, effect):
                raise ModelError(
                    f"the edge {cause} -> {effect} is both required and forbidden: {reason}. "
                    "Remove one of the two."
                )
        causal_order(causes)
        if chain := self._backward_chain(self.required):
            raise ModelError(
                f"the required edges {' -> '.join(chain)} lead back to an earlier tier. "
                "Remove one of them, or change the tiers."
            )

    def allows(self, cause: str, effect: str) -> bool:
        return self.objection(cause, effect) is None

    def objection(self, cause: str, effect: str) -> str | None:
        """Return why there can be no such edge, or None if there can."""
        if (cause, effect) in self.forbidden:
            return "it is among the forbidden edges"
        if effect in self.no_causes:
            return f"{effect} is to have no causes"
        if cause in self.no_effects:
            return f"{cause} is to have no effects"
        if self.tiers.get(cause, -math.inf) > self.tiers.get(effect, math.inf):
            return f"{cause} is in a later tier than {effect}"
        return next((b.reason for b in self._bans_into.get(effect, ()) if cause in b.causes), None)

    def admits(self, edges: Iterable[Edge]) -> bool:
        """Say whether all these edges could be required too, with no cycle or contradiction."""
        joint = self.required | set(edges)
        try:
            return all(self.allows(*edge) for edge in joint) and not self._backward_chain(joint)
        except graphlib.CycleError:
            return False

    def barred_causes(self, names: Sequence[str]) -> Callable[[int], Column]:
        """Return a function that marks which of `names` cannot cause the one at a given place."""
        places = {name: k for k, name in enumerate(names)}
        tiers = np.array([self.tiers.get(name, np.nan) for name in names])
        sinks = np.array([name in self.no_effects for name in names])
        members = {ban: [places[n] for n in ban.causes if n in places] for ban in self.bans}
        groups = {ban: np.array(found, np.int64) for ban, found in members.items()}
        singles: dict[str, list[int]] = {}
        for cause, effect in self.forbidden:
            if cause in places:
                singles.setdefault(effect, []).append(places[cause])

        def barred(place: int) -> Column:
            name = names[place]
            marks = (tiers > tiers[place]) | sinks | (name in self.no_causes)
            marks[singles.get(name, [])] = True
            for ban in self._bans_into.get(name, ()):
                marks[groups[ban]] = True
            return np.asarray(marks)

        return barred

    @cached_property
    def _bans_into(self) -> dict[str, list[Ban]]:
        found: dict[str, list[Ban]] = {}
        for ban in self.bans:
            for effect in ban.effects:
                found.setdefault(effect, []).append(ban)
        return found

    def _backward_chain(self, edges: Collection[Edge]) -> list[str]:
        """Return a path along `edges` from a tier to an earlier one; empty if there is none."""
        causes: dict[str, list[str]] = {}
        for cause, effect in sorted(edges):
            causes.setdefault(effect, []).append(cause)
        latest: dict[str, float] = {}  # The last tier among each variable and its ancestors.
        through: dict[str, str] = {}
        for name in graphlib.TopologicalSorter(causes).static_order():
            latest[name] = self.tiers.get(name, -math.inf)
            for cause in causes.get(name, ()):
                if latest[cause] > latest[name]:
                    latest[name], through[name] = latest[cause], cause
            if name in self.tiers and name in through:
                chain = [name]
                while chain[-1] in through:
                    chain.append(through[chain[-1]])
                return chain[::-1]
        return []


@final
class Columns:
    """Finds the columns that a user names."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)

    def one(self, name: object) -> str:
        return str(name) if str(name) in self.names else match("column", name, self.names)

    def matching(self, name: object) -> list[str]:
        """Return the column of this name, or else all that it matches, with `*` for any text."""
        text = str(name)
        if text in self.names or "*" not in text:
            return [self.one(name)]
        found = [column for column in self.names if _matches(text, column)]
        found = found or [c for c in self.names if _matches(text.casefold(), c.casefold())]
        if not found:
            raise ModelError(f"{text!r} matches no column. Correct it, or remove it.")
        return found

    def group(self, given: Any) -> frozenset[str]:
        """Return the columns in a list of names, or of a single name."""
        if given is None:
            return frozenset()
        names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if isinstance(names, Mapping):
            raise ModelError("give a list of columns, not a mapping.")
        return frozenset(itertools.chain.from_iterable(map(self.matching, names)))

    def edges(self, given: Any) -> frozenset[Edge]:
        graph = parents_from(() if given is None else given)
        return frozenset((self.one(c), self.one(effect)) for effect in graph for c in graph[effect])

    def add_to_tier(self, tiers: dict[str, int], number: int, given: Any) -> None:
        for name in sorted(self.group(given)):
            if tiers.setdefault(name, number) != number:
                raise ModelError(f"{name} is also in tier {tiers[name]}. Keep it in one.")


def _matches(pattern: str, text: str) -> bool:
    first, *middle, last = map(re.escape, pattern.split("*"))
    # Atomic groups take each part's first place and never go back, so many stars cost no more.
    expression = first + "".join(f"(?>.*?{part})" for part in middle) + ".*" + last
    return re.fullmatch(expression, text, re.DOTALL) is not None
