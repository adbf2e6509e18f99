"""From a recipe to a plan, whichever the source of its rows."""

from typing import TYPE_CHECKING

from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.noise.errors import RecipeError
from causal_gensim.planning.model_plan import plan_model
from causal_gensim.planning.plan import Plan
from causal_gensim.planning.series_plan import plan_series
from causal_gensim.planning.sources import given_model
from causal_gensim.probing.designs import check_probe_keys
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import Recipe

if TYPE_CHECKING:
    from causal_gensim.planning.video_plan import VideoPlan


def plan_release(recipe: Recipe, origin: Origin) -> "Plan | VideoPlan":
    check_probe_keys(recipe, origin)
    given = given_model(recipe, origin)
    if recipe.video:
        from causal_gensim.planning.video_plan import plan_video

        return plan_video(recipe, recipe.video, given, origin)
    if recipe.series or isinstance(given, LaggedModel):
        if not (given is None or isinstance(given, LaggedModel)):
            raise RecipeError(f"{origin.describe(('model',))}: a time series needs a lagged model.")
        return plan_series(recipe, given, origin)
    timed: list[tuple[str | int, ...]] = [
        (k,) for k in ("steps", "train_clips") if getattr(recipe, k)
    ]
    timed += [("test_sets", k, "window") for k, test in enumerate(recipe.test_sets) if test.window]
    if timed:
        raise RecipeError(
            f"{origin.describe(timed[0])}: this needs a series or a video. Remove it."
        )
    if recipe.table is not None and recipe.probes and not recipe.fit:
        from causal_gensim.planning.table_plan import plan_table

        return plan_table(recipe, recipe.probes, origin)
    return plan_model(recipe, given, origin)
