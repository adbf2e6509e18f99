"""`build`: from a recipe to a release on disk."""

import threading
from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from causal_gensim.execution.executors import executor_for
from causal_gensim.formats.models import model_text
from causal_gensim.formats.text import PathLike, as_path
from causal_gensim.noise.errors import GensimError, InterruptionError, RecipeError
from causal_gensim.recipes.loading import checked_overrides, read_recipe, recipe_text
from causal_gensim.releases.jobs import JobRunner
from causal_gensim.releases.manifest import MODEL_NAME, RECIPE
from causal_gensim.releases.release import Release, open_release
from causal_gensim.releases.staging import NEW, StagingArea
from causal_gensim.reports.progress import Progress, reporter
from causal_gensim.tasks.base import Plan
from causal_gensim.tasks.registry import plan_of

DEFAULT_FOLDER = Path("datasets_out")
_PLANNING = threading.Lock()


def build(
    recipe: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    format: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = None,
) -> Release:
    """Build a release, and return it opened.

    If a build is interrupted, the same call goes on from the finished shards, with the same seed.

    Parameters
    ----------
    recipe
        A preset's name, a YAML file, or a mapping of recipe keys.
    out
        The folder to create; by default ``datasets_out/<name>``.
    seed, format
        Short for the same keys in `overrides`. With no seed anywhere, 128 bits are drawn.
    overrides
        Recipe keys to change. Dots reach nested keys: ``{"test_sets.1.disclosed": False}``.
    workers
        Threads; by default one for each core. The files do not depend on it.
    scheduler
        The address of a Dask cluster to do the work instead. Its workers must all reach `out`.
    force
        Replace a release at `out`. No other folder is ever replaced, nor a release that you have
        changed.
    progress
        True for a progress bar, or a function of the rows written so far and the total.
    """
    keys = checked_overrides(overrides)
    for key, value in (("seed", seed), ("format", format)):
        if value is not None and str(keys.setdefault(key, value)) != str(value):
            raise RecipeError(f"{key} is given twice, as {value} and as {keys[key]}. Keep one.")
    if scheduler is not None and workers is not None:
        raise GensimError("workers has no effect with a scheduler, whose own do the work.")
    draft = read_recipe(recipe, keys)
    destination = DEFAULT_FOLDER / draft.common.name if out is None else as_path(out)
    stage = StagingArea(destination, draft, force=force)
    with executor_for(workers, scheduler) as executor, reporter(progress, "Building") as advance:
        if stored := stage.unfinished_recipe():
            (task, plan), files = plan_of(read_recipe(stored, {})), None
        else:
            task, plan = plan_of(draft)
            plan.check()
            files = _stored_files(plan)
        with stage.opened(files, draft.origin.files) as folder:
            executor.check(folder)
            # A cluster's workers make their own plan, as a plan cannot be sent.
            source = (lambda: plan) if scheduler is None else partial(_worker_plan, folder)
            task.writer.write(plan, JobRunner(folder, source, executor, advance))
    return open_release(destination)


def _stored_files(plan: Plan) -> dict[str, bytes]:
    """Return the files of private/ from which a plan is made again, with no other."""
    files = {Path(RECIPE).name: recipe_text(plan.recipe).encode()}
    if plan.model:
        files[MODEL_NAME] = model_text(plan.model).encode()
    return files | {name: content() for name, content in plan.records.items()}


def _worker_plan(folder: Path) -> Plan:
    with _PLANNING:
        return _planned(folder)


@lru_cache(maxsize=2)
def _planned(folder: Path) -> Plan:
    """The folder's name is a hash of the plan, so the cache cannot go stale."""
    try:
        return plan_of(read_recipe(folder / NEW / RECIPE, {}))[1]
    except GensimError as error:
        raise InterruptionError(f"on a worker: {error}") from None
