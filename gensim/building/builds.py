"""`build`: from a recipe to a release on disk."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from causal_gensim.building.jobs import Site
from causal_gensim.building.staging import Stage
from causal_gensim.building.tables import write_tables
from causal_gensim.formats.models import model_text
from causal_gensim.formats.text import PathLike, as_path
from causal_gensim.noise.errors import GensimError, RecipeError
from causal_gensim.planning.plan import Plan
from causal_gensim.planning.plans import plan_release
from causal_gensim.recipes.loading import checked_overrides, load_recipe, recipe_text
from causal_gensim.recipes.schema import FIRST_PHASE, FORMAT_VERSION
from causal_gensim.recipes.unused import without_unused
from causal_gensim.releases.release import Release, open_release
from causal_gensim.reports.progress import Progress, reporter
from causal_gensim.scheduling.crews import hired

log = logging.getLogger(__name__)

DEFAULT_FOLDER = Path("datasets_out")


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
    wanted, origin = load_recipe(recipe, keys)
    wanted = without_unused(wanted, origin)
    destination = DEFAULT_FOLDER / wanted.name if out is None else as_path(out)
    stage = Stage(destination, wanted, force=force)
    with hired(workers, scheduler) as crew, reporter(progress, "Building") as advance:
        if stored := stage.unfinished_recipe():
            plan, files = plan_release(*load_recipe(stored, {})), None
        else:
            plan = plan_release(wanted, origin)
            _check(plan)
            files = _stored_files(plan)
        with stage.opened(files, origin.files) as folder:
            crew.check(folder)
            site = Site(folder, plan, crew, advance)
            if isinstance(plan, Plan):
                write_tables(plan, site)
            else:
                from causal_gensim.building.video import write_video

                write_video(plan, site)
    return open_release(destination)


def _check(plan: Any) -> None:
    """A recipe of an older format was built once, and must build again. Its audit will tell."""
    if not isinstance(plan, Plan):
        return
    if plan.recipe.format_version == FORMAT_VERSION:
        plan.check()
    if plan.task.target is None and plan.recipe.phase != FIRST_PHASE:
        log.warning(
            "The answer to a graph task is the same in every phase. For a final phase with a new "
            "answer, build from a new model."
        )


def _stored_files(plan: Any) -> dict[str, bytes]:
    """Return the files of private/ from which a plan is made again, with no other."""
    files = {"recipe.yaml": recipe_text(plan.recipe, plan.keys).encode()}
    if plan.model:
        files["model.json"] = model_text(plan.model).encode()
    return files | {name: content() for name, content in plan.records.items()}
