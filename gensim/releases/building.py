"""`build`: from a recipe to a release on disk."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from causal_gensim.formats.text import PathLike
from causal_gensim.generators.engine import thread_count
from causal_gensim.recipes.loading import load_recipe
from causal_gensim.releases.plan import Plan
from causal_gensim.releases.planning import plan_release
from causal_gensim.releases.release import Release, open_release
from causal_gensim.releases.staging import check_destination, staged
from causal_gensim.releases.writing import write_release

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
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Release:
    """Build a release, and return it opened.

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
    force
        Replace a release at `out`. No other folder is ever replaced.
    progress
        Called with the rows written so far and the total.
    """
    shortcuts = {k: v for k, v in (("seed", seed), ("format", format)) if v is not None}
    wanted, origin = load_recipe(recipe, {**(overrides or {}), **shortcuts})
    destination = DEFAULT_FOLDER / wanted.name if out is None else Path(out).expanduser()
    threads = thread_count(workers)
    check_destination(destination, force=force)
    plan = plan_release(wanted, origin)
    with staged(destination, force=force) as root:
        if isinstance(plan, Plan):
            write_release(plan, root, threads, progress or (lambda done, total: None))
            log.info("%s.", plan.task.describe())
        else:
            from causal_gensim.forecasting.writing import write_video

            write_video(plan, root, threads, progress or (lambda done, total: None))
    return open_release(destination)
