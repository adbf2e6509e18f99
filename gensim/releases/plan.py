"""Everything that a release will hold, decided and checked before a byte is written."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.formats.writers import Field
from causal_gensim.generators.engine import Sampler
from causal_gensim.generators.layout import Batch, Column
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import RecipeError
from causal_gensim.noise.measurement import Rows
from causal_gensim.noise.streams import Draws, Stream
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import MODEL_KEYS, NO_TARGET, Recipe
from causal_gensim.releases.clamps import Regime, experiments_and_sets, roles
from causal_gensim.releases.features import Feature, choose_features, column_numbers, lay_on_grid
from causal_gensim.releases.instrument import Instrument
from causal_gensim.releases.sources import model_and_target
from causal_gensim.releases.tasks import Task, choose_task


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


@final
@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    """Resolved: it has the seed, the positive states and every clamp by name."""

    model: Model
    task: Task
    features: Sequence[Feature]
    fields: Sequence[Field]
    train: Split
    sets: Sequence[SetPlan]

    def splits(self) -> dict[str, Split]:
        """Return every split by the stem of its files' names. Each set has a copy of train."""
        splits = {} if self.sets else {f"{self.recipe.name}_train": self.train}
        for test in self.sets:
            splits |= {f"{test.name}_train": self.train, f"{test.name}_test": test.split}
            if test.twins:
                splits[f"{test.name}_twin"] = test.twins
        return splits


def plan_release(recipe: Recipe, origin: Origin) -> Plan:
    stream = Stream.of(recipe.seed, "release")
    model, target = model_and_target(recipe, origin, stream)
    with origin.at("positive" if recipe.positive else "target"):
        task = choose_task(model, target, recipe.positive)
    features = choose_features(model, roles(model, target), recipe, stream.child("columns"))
    if recipe.grid:
        with origin.at("grid"):
            features, grid = lay_on_grid(features, recipe.grid)
        recipe = recipe.model_copy(update={"grid": grid})
    with origin.at("selection"):
        model._sampler(stream)  # Refuses a selection that accepts too little.
    instrument = Instrument(model, features, recipe, origin, stream)
    experiments, regimes = experiments_and_sets(model, target, recipe, origin, stream)

    def measured(batch: Batch, rows: Rows, *, training: bool) -> Block:
        targets = None if target is None else task.labels(batch.column(target))
        return Block(instrument.read(batch, rows, training=training), targets)

    def split(sampler: Sampler, own: Stream, rows: int, *, training: bool = False) -> Split:
        def block(start: int, size: int) -> Block:
            return measured(sampler.rows(start, size), Rows(own, start, size), training=training)

        return Split(rows, block)

    sets = []
    for k, (wanted, regime) in enumerate(zip(recipe.test_sets, regimes, strict=True)):
        own, rows = stream.child("test", recipe.phase, str(k)), wanted.rows or recipe.test_rows
        with origin.at("test_sets", k):
            if wanted.twins and not regime.clamps:
                raise RecipeError("twins are a set's rows without its clamps, and it has none.")
            test = split(regime.model._sampler(own), own, rows)
        twins = (
            split(model._sampler(own, twin_of=regime.model), own, rows) if wanted.twins else None
        )
        blanket = None if target is None else regime.model.markov_blanket(target)
        clamped = frozenset(regime.clamps)
        sets.append(SetPlan(f"{recipe.name}{k}", test, twins, clamped, wanted.disclosed, blanket))

    own = stream.child("train")
    train = split(model._sampler(own), own, recipe.train_rows, training=True)
    if experiments:
        with origin.at("experiments"):
            mixture = _Mixture(model, experiments, features, own)

        def block(start: int, size: int) -> Block:
            batch, record = mixture.rows(start, size)
            return measured(batch, Rows(own, start, size), training=True)._replace(manip=record)

        train = Split(recipe.train_rows, block)

    settled = {
        "seed": stream.seed,
        "target": target or NO_TARGET,
        "positive": [str(state) for state in task.positive] or None,
        "test_sets": [regime.resolved for regime in regimes],
        "experiments": [regime.resolved for regime in experiments],
    }
    resolved = recipe.model_copy(update=settled | _stored_model(recipe))
    fields = instrument.fields(show_names=recipe.show_names)
    return Plan(resolved, model, task, features, fields, train, sets)


def _stored_model(recipe: Recipe) -> dict[str, Any]:
    """Point at the stored model, and keep the keys that made it only as a record."""
    made = recipe.model_dump(include=set(MODEL_KEYS), exclude_none=True)
    made = json.loads(json.dumps({key: value for key, value in made.items() if value}, default=str))
    cleared = {key: Recipe.model_fields[key].default for key in MODEL_KEYS}
    return cleared | {"model": "model.json", "made_with": made or recipe.made_with}


class _Mixture:
    """Training rows of which each comes from one experiment, or else from the natural model."""

    def __init__(
        self,
        model: Model,
        experiments: Sequence[Regime],
        features: Sequence[Feature],
        stream: Stream,
    ) -> None:
        self._bounds = np.cumsum([regime.resolved.share for regime in experiments]) * 2**32
        if self._bounds[-1] > 2**32 + 1:
            raise RecipeError(
                f"the shares sum to {self._bounds[-1] / 2**32:g}. Keep them within 1."
            )
        self._samplers = [m._sampler(stream) for m in (*(e.model for e in experiments), model)]
        self._clamped = np.zeros((len(features), len(self._samplers)), np.int8)
        for k, regime in enumerate(experiments):
            self._clamped[np.array(column_numbers(features, regime.clamps), int) - 1, k] = 1
        self._key = stream.child("experiments").key("")

    def rows(self, start: int, size: int) -> tuple[Batch, Column]:
        which = np.searchsorted(self._bounds, Draws(self._key, start, size).words(), "right")
        batch = self._samplers[-1].layout.allocate(size)
        for k in np.unique(which):
            places = np.flatnonzero(which == k)
            part = self._samplers[k].at(start + places)
            batch.codes[:, places], batch.values[:, places] = part.codes, part.values
        return batch, self._clamped[:, which]
