"""A tabular release as the audit sees it: its first rows, its graph, and its groups of features."""

from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.discovery.backgrounds import without_background
from causal_gensim.noise.records import Floats
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Planner, stored_recipe
from causal_gensim.tasks.tabular.plan import TabularPlan
from causal_gensim.tasks.tabular.recipe import GridRecipe, TabularRecipe

MAX_ROWS, MAX_CELLS = 50_000, 20_000_000
GROUPS = ("all", "natural_blanket", "blanket", "causes")
ENTRANTS = {
    "constant": "Naive: a constant",
    "all": "Naive: ridge on all features",
    "trees": "Naive: trees on all features",
    "shortcut": "Shortcut: the best one",
    "causal": "Causal: from public/ alone",
    "truth": "Truth: the better learner",
    "blanket": "Ridge on the good features",
    "natural_blanket": "Ridge on the natural blanket",
    "causes": "Ridge on the direct causes",
    "ceiling": "Ceiling",
}
"""What the audit calls each key of a test set's scores."""
KINDS = {
    "naive": ("constant", "all", "trees"),
    "shortcut": ("shortcut",),
    "causal": ("causal",),
    "truth": ("truth",),
}
"""The four kinds of entrant, and their keys."""

BaselineScores = dict[str, dict[str, Any]]
"""For each test set and each group of features or the ceiling: a score, its error, and more."""


class Sample(NamedTuple):
    cells: Floats
    targets: Floats


@final
class ReleaseSample:
    """Columns are counted from 0 here."""

    def __init__(self, release: StoredRelease, planner: Planner) -> None:
        self.release, self.planner = release, planner
        self.recipe: TabularRecipe
        self.recipe, self._origin = stored_recipe(release, planner)
        self.columns = release.table("columns")
        self.edges = release.edges()
        self.target: str | None = release.manifest.target
        self.real = any(column["kind"] == "real" for column in self.columns)

    @property
    def is_drawn(self) -> bool:
        """Whether the seed drew the model's mechanisms."""
        return not {"random", "genes", "series"}.isdisjoint(self.recipe.made_with or ())

    @cached_property
    def plan(self) -> TabularPlan:
        """In format version 1, a real table may be out of reach."""
        plan = self.planner.plan(self.recipe, self._origin)
        assert isinstance(plan, TabularPlan)
        return plan

    @cached_property
    def train(self) -> Sample:
        return self._sample(self.release.train_stem())

    @cached_property
    def filtered_cells(self) -> Floats:
        """The training cells without a grid's noise."""
        calibrants = self.where("kind", "calibrant")
        return without_grid_noise(self.train.cells, self.recipe.grid, calibrants)

    @cached_property
    def tests(self) -> dict[str, Sample]:
        return {name: self._sample(f"{name}_test") for name in self.release.manifest.sets}

    def _sample(self, stem: str) -> Sample:
        rows, parts = max(1000, min(MAX_ROWS, MAX_CELLS // len(self.columns))), []
        for cells in self.release.batches(stem):
            parts.append(cells)
            if sum(map(len, parts)) >= rows:
                break
        targets = self.release.targets(stem, rows)
        return Sample(
            np.concatenate(parts)[: len(targets) or rows], targets[: sum(map(len, parts))]
        )

    def where(self, key: str, *values: Any) -> list[int]:
        return [k for k, column in enumerate(self.columns) if column[key] in values]

    def listed(self, name: str, ending: str) -> list[int]:
        return [number - 1 for number in self.release.features(name, ending)]

    def group(self, group: str, name: str) -> list[int] | None:
        """Return the columns of a group in a test set, or None if nobody knows them.

        With probes, the good features take the place of a blanket.
        """
        if group == "all":
            return list(range(len(self.columns)))
        if group == "blanket":
            return self.listed(name, "good")
        if group == "causes":
            return None if self.real else self.where("role", "parent")
        if self.real:
            effects = {self.columns[k]["variable"] for k in self.where("role", "effect")}
            near = effects.union(cause for cause, effect, _ in self.edges if effect in effects)
        else:
            near = set(self.release.model.markov_blanket(self.target))
        genuine = self.where("kind", "real", "simulated") if self.recipe.probes else []
        return sorted({*genuine, *self.where("variable", *near)})


def without_grid_noise(cells: Floats, grid: GridRecipe | None, calibrants: list[int]) -> Floats:
    """Filter training rows, as any entrant can."""
    if grid is None or not grid.amplitude:
        return cells
    return without_background(cells, calibrants, grid.height)
