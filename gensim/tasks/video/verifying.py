"""Are a release's frames and truth what its stored model and recipe give?"""

import itertools
from collections.abc import Iterator

import numpy as np

from causal_gensim.formats.frames import read_frames
from causal_gensim.releases.comparing import is_outside, text_faults, unchecked
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Planner, stored_recipe
from causal_gensim.tasks.video import planning
from causal_gensim.tasks.video.truth import FACTORS_FILE, factor_lines, video_summary, video_truth


def faults(release: StoredRelease, planner: Planner) -> Iterator[str]:
    recipe, origin = stored_recipe(release, planner)
    if is_outside(release, recipe.video.footage):
        yield f"{unchecked(recipe.video.footage)}, and decoders of footage differ."
        return
    plan = planning.plan(recipe, origin)
    yield from text_faults(release, video_summary(plan), video_truth(plan))
    if plan.model:
        with release.file(FACTORS_FILE).open(encoding="utf-8", newline="") as file:
            if any(a != b for a, b in itertools.zip_longest(file, factor_lines(plan))):
                yield f"{FACTORS_FILE} disagrees with the model and recipe."
    for clip in plan.clips():
        for name, frames, _ in plan.files(*clip):
            if not np.array_equal(read_frames(release.file(name)), frames):
                yield f"{name} does not hold the frames that the model and seed give."
