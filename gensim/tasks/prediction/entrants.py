"""Which features the audit's causal entrant and its shortcuts choose, from public data alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.discovery import shortcuts
from causal_gensim.discovery.causes import cause_odds
from causal_gensim.discovery.instruments import refuted_causes
from causal_gensim.noise.records import Floats

_RELATED_Z = 3


@final
@dataclass(frozen=True, eq=False)
class Training:
    """All that an entrant has: the training set, after any filter, and what the README says."""

    kind: str
    cells: Floats
    targets: Floats
    has_probes: bool

    @cached_property
    def responses(self) -> Floats:
        """The targets as a column, or as one for each class."""
        if self.kind == "multiclass":
            return np.asarray(self.targets[:, np.newaxis] == np.unique(self.targets), np.float64)
        return self.targets[:, np.newaxis].astype(np.float64)

    @cached_property
    def summaries(self) -> shortcuts.Summaries:
        return shortcuts.summarise(self.cells, self.responses)

    @cached_property
    def robust_features(self) -> list[int]:
        """The columns that the causal entrant would trust under any intervention.

        Only probes are ever manipulated where there are any, so all but the refuted will do.
        """
        # Of several classes, the one nearest to half of the rows tells most.
        response = self.responses[:, self.responses.var(axis=0).argmax()]
        if self.has_probes:
            refuted = set(refuted_causes(self.cells, response))
            return [k for k in range(self.cells.shape[1]) if k not in refuted]
        odds = cause_odds(self.cells, response)
        ranked = sorted(odds, key=lambda k: -odds[k])
        return sorted([k for k in ranked if odds[k] > 0] or ranked[:1])

    def causal_features(self, disclosed: Sequence[int] | None) -> list[int]:
        """Choose for a test set with these columns manipulated, or with None secret ones."""
        if disclosed is None:
            return self.robust_features
        unsafe = set(disclosed).difference(self.robust_features if disclosed else ())
        return [k for k in range(self.cells.shape[1]) if k not in unsafe]


class Example(NamedTuple):
    """A training set's summaries, with its truth under secret interventions."""

    summaries: shortcuts.Summaries
    good: Any
    misleading: Any
    """Columns that are related to the target in training, and manipulated, and not good."""

    @classmethod
    def of(cls, training: Training, good: Sequence[int], manipulated: Sequence[int]) -> "Example":
        columns, figures = np.arange(training.cells.shape[1]), training.summaries.figures
        rows = min(len(training.cells), shortcuts.MOST_ROWS)
        related = figures["related"] * np.sqrt(rows) > _RELATED_Z
        is_good = np.isin(columns, good)
        return cls(training.summaries, is_good, related & np.isin(columns, manipulated) & ~is_good)


@final
class Shortcuts:
    """Rules of thumb and, given `examples` from other releases, forests that learn from them."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._forests = None
        if any(own.good.any() for own in examples) and any(
            own.misleading.any() for own in examples
        ):
            summaries = [own.summaries for own in examples]
            self._forests = (
                shortcuts.Forest(summaries, [own.good for own in examples]),
                shortcuts.Forest(summaries, [own.misleading for own in examples]),
            )

    def choices(self, summaries: shortcuts.Summaries) -> dict[str, Any]:
        """Return, by each shortcut's name, a mark on the columns that it keeps."""
        kept = {name: rule(summaries.figures) for name, rule in shortcuts.RULES.items()}
        if self._forests:
            kept["forest on good columns"] = self._forests[0].marks(summaries)
            kept["forest on misleading columns"] = ~self._forests[1].marks(summaries)
        return {name: marks for name, marks in kept.items() if marks.any()}
