"""Everything that a release will hold, decided and checked before a byte is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, final

from causal_gensim.formats.writers import Field
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.layout import Column
from causal_gensim.generators.model import Model
from causal_gensim.noise.streams import PILOT, Stream
from causal_gensim.planning.features import Feature
from causal_gensim.planning.tasks import Task
from causal_gensim.recipes.schema import Recipe

Records = dict[str, Callable[[], bytes]]
"""Files for private/, beside the recipe and the model, that spare ever reading the sources again.

Each is made only when it is written.
"""


class Block(NamedTuple):
    """Some rows of a split, with an array row for each column of its files."""

    cells: Column
    targets: Column | None
    manip: Column | None = None
    """1 where a cell was clamped, in training data with experiments."""


class Split(NamedTuple):
    """A training or test set. `block(start, size)` makes any of its rows, in any thread."""

    rows: int
    block: Callable[[int, int], Block]


class SetPlan(NamedTuple):
    name: str
    split: Split
    twins: Split | None
    manipulated: frozenset[str]
    disclosed: bool
    blanket: frozenset[str] | None
    """None where it is not known."""

    relevant: Sequence[frozenset[str]] = ()
    """Where there is a target to predict: the good, the related and the connected features."""
    model: Any = None
    """With the set's clamps, where there is a model."""
    stream: Stream = PILOT
    earlier: Split | None = None
    """In a later phase, the same set in the first."""


@final
@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    """Resolved: it has the seed, the positive states and every clamp by name."""

    task: Task
    features: Sequence[Feature]
    fields: Sequence[Field]
    train: Split
    sets: Sequence[SetPlan]
    edges: Sequence[tuple[str, str, int]]
    """Cause, effect and lag."""
    model: Model | LaggedModel | None = None
    records: Records = field(default_factory=dict)
    check: Callable[[], None] = lambda: None
    """Refuses a measurement that destroys a good feature."""
    keys: tuple[str, ...] | None = None
    """The recipe keys that apply, if not all do."""
    more_truth: dict[str, str] = field(default_factory=dict)
    """Further text files, by their path in the release."""

    def splits(self) -> dict[str, Split]:
        """Return every split by the stem of its files' names. Each set has a copy of train."""
        splits = {} if self.sets else {f"{self.recipe.name}_train": self.train}
        for test in self.sets:
            splits |= {f"{test.name}_train": self.train, f"{test.name}_test": test.split}
            if test.twins:
                splits[f"{test.name}_twin"] = test.twins
        return splits
