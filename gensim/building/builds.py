"""`build`: from a recipe to a release on disk."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from causal_gensim.building.jobs import Site
from causal_gensim.building.staging import Stage
from causal_gensim.building.tables import write_tables
from causal_gensim.formats.models import model_text
from causal_gensim.formats.text import PathLike, as_path
from causal_gensim.planning.plan import Plan
from causal_gensim.planning.plans import plan_release
from causal_gensim.probing import designs
from causal_gensim.recipes.loading import load_recipe, recipe_text
from causal_gensim.releases.release import Release, open_release
from causal_gensim.scheduling.crews import hired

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
    progress: Callable[[int, int], None] | None = None,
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
        Replace a release at `out`. No other folder is ever replaced.
    progress
        Called with the rows written so far and the total.
    """
    shortcuts = {k: v for k, v in (("seed", seed), ("format", format)) if v is not None}
    wanted, origin = load_recipe(recipe, {**(overrides or {}), **shortcuts})
    destination = DEFAULT_FOLDER / wanted.name if out is None else as_path(out)
    stage = Stage(destination, repr(wanted), force=force)
    with hired(workers, scheduler) as crew:
        plan = plan_release(wanted.model_copy(update={"seed": stage.seed(wanted.seed)}), origin)
        footage = "" if isinstance(plan, Plan) else plan.footage_digest
        with stage.opened(plan.recipe.seed, _stored_texts(plan), footage) as folder:
            crew.check(folder)
            site = Site(folder, plan, crew, progress or (lambda *_: None))
            if isinstance(plan, Plan):
                write_tables(plan, site)
            else:
                from causal_gensim.building.video import write_video

                write_video(plan, site)
    return open_release(destination)


def _stored_texts(plan: Any) -> dict[str, str]:
    """Return the files from which a plan can be made again."""
    texts = {"private/recipe.yaml": recipe_text(plan.recipe)}
    if plan.model:
        texts["private/model.json"] = model_text(plan.model)
    if isinstance(plan, Plan) and plan.probes:
        texts[f"private/{designs.FILE}"] = designs.design_text(plan.probes)
    return texts
