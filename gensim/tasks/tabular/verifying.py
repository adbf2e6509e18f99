"""Are a release's tables and truth what its stored model and recipe give?"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import numpy as np

from causal_gensim.formats.readers import read_cells
from causal_gensim.noise.errors import GensimError
from causal_gensim.releases.comparing import is_outside, text_faults, unchecked
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Planner, stored_recipe
from causal_gensim.tasks.tabular.plan import Split, TabularPlan
from causal_gensim.tasks.tabular.truth import summary, truth_files
from causal_gensim.tasks.tabular.writing import split_files


def faults(release: StoredRelease, planner: Planner) -> Iterator[str]:
    yield from disagreements(release, planner)
    yield from unscorable(release)


def disagreements(release: StoredRelease, planner: Planner) -> Iterator[str]:
    recipe, origin = stored_recipe(release, planner)
    try:
        plan = cast("TabularPlan", planner.plan(recipe, origin))
    except GensimError as error:
        if not is_outside(release, table := getattr(recipe, "table", None)):
            raise
        yield f"{unchecked(table)}. {error}"
    else:
        yield from _of_tables(release, plan)


def unscorable(release: StoredRelease) -> Iterator[str]:
    """Yield each reason why no entry could get a score."""
    if release.manifest.target is None:
        return
    if not release.manifest.sets and not release.has(MODEL):
        yield "It has no test set and no true graph, so nothing can be scored. Add test_sets."
    for k, name in enumerate(release.manifest.sets):
        batches = read_cells(release.file(f"private/{name}_test.targets"))
        first = next(batches)
        if all((own == first[0]).all() for own in itertools.chain([first], batches)):
            yield (
                f"The target has one value only in {name}, so no score is defined on it. Raise "
                f"test_sets.{k}.rows, or change any clamps that fix the target."
            )


def _of_tables(release: StoredRelease, plan: TabularPlan) -> Iterator[str]:
    yield from text_faults(release, summary(plan), truth := truth_files(plan))
    for name in release.manifest.files.keys() - truth.keys():
        if "_feat." in name:
            yield f"{name} is not something that the recipe discloses."
    checked = set()
    for stem, split in plan.splits().items():
        for part, name in split_files(plan, stem).items():
            content = (split, part, *map(release.manifest.files.get, release.parts(name)))
            if content not in checked and not _holds(release.path / name, split, part):
                yield f"{name} does not hold the rows that the model and seed give."
            checked.add(content)


def _holds(path: Path, split: Split, part: str) -> bool:
    start = 0
    try:
        for cells in read_cells(path):
            expected = np.atleast_2d(getattr(split.block(start, len(cells)), part)).T
            if not np.array_equal(cells, expected, equal_nan=True):
                return False
            start += len(cells)
    except (ValueError, OSError, KeyError):  # Not a data file at all.
        return False
    return start == split.rows
