"""`video_steps`: the See.4C stream as an iterator, for research without files."""

from collections.abc import Iterator, Mapping
from typing import Any

from causal_gensim.formats.text import PathLike, as_path
from causal_gensim.noise.errors import GensimError
from causal_gensim.presets import preset_names
from causal_gensim.recipes.loading import checked_overrides, effective_recipe, read_recipe
from causal_gensim.releases.release import Release, open_stored
from causal_gensim.tasks.video import planning
from causal_gensim.tasks.video.planning import VideoPlan
from causal_gensim.tasks.video.stream import STREAM, Step, stored_steps


def video_steps(
    source: PathLike | Mapping[str, Any] | Release = "video",
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Iterator[Step]:
    """Yield each step's `number`, the `frames` that it reveals, and the `answer` to forecast.

    `source` is a video release, a See.4C folder, or a recipe as `build` takes it. A recipe's steps
    are made as they are asked for, and are those that `build` would write.
    """
    keys = checked_overrides(overrides)
    if seed is not None:
        keys["seed"] = seed
    if isinstance(source, Release) or (
        not isinstance(source, Mapping)
        and as_path(source).is_dir()
        and source not in preset_names()
    ):
        if (release := open_stored(source)).manifest.kind != "video" or keys:
            raise GensimError(f"{release.path} must be a video release, with no seed or overrides.")
        return stored_steps(release)
    if not planning.claims(draft := read_recipe(source, keys)):
        raise GensimError("that recipe makes no video. Start from the preset video.")
    return _planned(planning.plan(effective_recipe(draft, planning.KEYS, "a video"), draft.origin))


def _planned(plan: VideoPlan) -> Iterator[Step]:
    files = (f for k in range(plan.counts[STREAM]) for f in plan.files(STREAM, k, truth=False))
    shown = next(files).frames
    for number, following in enumerate(files):
        yield Step(number, shown, following.frames[: plan.video.horizon].copy())
        shown = following.frames
