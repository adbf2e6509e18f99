"""`verify`: is a release whole, and is it what its model and recipe say?"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_gensim.building.tables import split_files
from causal_gensim.formats.readers import read_cells
from causal_gensim.formats.text import PathLike
from causal_gensim.noise.errors import GensimError, ReleaseError
from causal_gensim.planning.plan import Plan, Split
from causal_gensim.planning.plans import plan_release
from causal_gensim.planning.truth import summary, truth_files
from causal_gensim.recipes.loading import load_recipe
from causal_gensim.recipes.schema import Recipe
from causal_gensim.releases import accepted
from causal_gensim.releases.manifest import CLUTTER, FORMAT_VERSION
from causal_gensim.releases.release import Release, open_release

if TYPE_CHECKING:
    from causal_gensim.planning.video_plan import VideoPlan


def verify(release: PathLike | Release) -> list[str]:
    """Return what is wrong with a release; an empty list means that it is sound.

    Every checksum is checked, and public/ may hold nothing else that the audit has not accepted.
    The truth files and every row are made again from what private/ stores, and compared. Each test
    set must allow a score. What could not be checked is listed too.
    """
    opened = open_release(release)
    if opened._bare:
        raise ReleaseError(f"{opened.path} is a plain See.4C folder, with no checksums to verify.")
    try:
        listed, vouched = opened.manifest["files"], accepted.accepted(opened)
        faults = [opened._fault(name) for name in listed if name not in vouched]
        faults += [
            f"{name} is not part of the release. Remove it, or accept it in the audit."
            for name in accepted.unaccepted(opened)
            if name not in listed and Path(name).name not in CLUTTER
        ]
        return list(filter(None, faults)) or [*disagreements(opened), *unscorable(opened)]
    except GensimError as error:
        return [str(error)]


def unscorable(release: Release) -> Iterator[str]:
    """Yield each reason why no entry could get a score."""
    if release.manifest["task"]["target"] is None:
        return
    if not release.sets and "private/model.json" not in release.manifest["files"]:
        yield "It has no test set and no true graph, so nothing can be scored. Add test_sets."
    for k, name in enumerate(release.sets):
        batches = read_cells(release._file(f"private/{name}_test.targets"))
        first = next(batches)
        if all((own == first[0]).all() for own in itertools.chain([first], batches)):
            yield (
                f"The target has one value only in {name}, so no score is defined on it. Raise "
                f"test_sets.{k}.rows, or change any clamps that fix the target."
            )


def outside_source(release: Release, recipe: Recipe) -> str | None:
    """Return the table or footage that a release of format version 1 names and does not hold."""
    source = recipe.table or (recipe.video.footage if recipe.video else None)
    return None if f"private/{source}" in release.manifest["files"] else source


def disagreements(release: Release) -> Iterator[str]:
    recipe, origin = load_recipe(release._file("private/recipe.yaml"), {})
    outside = outside_source(release, recipe)
    unchecked = (
        "The checksums are right, but the data and the truth could not be checked. Format version "
        f"1 did not store its source, {outside}"
    )
    if outside and recipe.video:
        yield f"{unchecked}, and decoders of footage differ."
        return
    try:
        plan = plan_release(recipe, origin)
    except GensimError as error:
        if not outside:
            raise
        yield f"{unchecked}. {error}"
        return
    yield from _of_tables(release, plan) if isinstance(plan, Plan) else _of_video(release, plan)


def _of_texts(release: Release, said: dict[str, Any], truth: dict[str, str]) -> list[str]:
    """An older format is not asked for the keys and files that came after it."""
    if release.manifest["format_version"] < FORMAT_VERSION:
        said = {key: value for key, value in said.items() if key in release.manifest}
        truth = {name: text for name, text in truth.items() if name in release.manifest["files"]}
    for key, value in said.items():
        if release.manifest.get(key) != value:
            raise ReleaseError(f"The manifest's {key!r} disagrees with the recipe.")
    wrong = (name for name in truth if release._file(name).read_bytes() != truth[name].encode())
    return [f"{name} disagrees with the model and recipe." for name in wrong]


def _of_video(release: Release, plan: "VideoPlan") -> Iterator[str]:
    from causal_gensim.formats.frames import read_frames
    from causal_gensim.planning.video_truth import FACTORS, factor_lines, video_summary, video_truth

    yield from _of_texts(release, video_summary(plan), video_truth(plan))
    if plan.model:
        with release._file(FACTORS).open(encoding="utf-8", newline="") as file:
            if any(a != b for a, b in itertools.zip_longest(file, factor_lines(plan))):
                yield f"{FACTORS} disagrees with the model and recipe."
    for clip in plan.clips():
        for name, frames, _ in plan.files(*clip):
            if not np.array_equal(read_frames(release._file(name)), frames):
                yield f"{name} does not hold the frames that the model and seed give."


def _of_tables(release: Release, plan: Plan) -> Iterator[str]:
    yield from _of_texts(release, summary(plan), truth := truth_files(plan))
    for name in release.manifest["files"].keys() - truth.keys():
        if "_feat." in name:
            yield f"{name} is not something that the recipe discloses."
    checked = set()
    for stem, split in plan.splits().items():
        for part, name in split_files(plan, stem).items():
            content = (split, part, *map(release.manifest["files"].get, release._parts(name)))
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
