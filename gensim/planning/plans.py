"""From a recipe to a plan, whichever the source of its rows."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_gensim.formats.models import CATALOGUE, load_model
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.noise.errors import RecipeError, listing
from causal_gensim.planning.model_plan import plan_model
from causal_gensim.planning.plan import Plan
from causal_gensim.planning.series_plan import plan_series
from causal_gensim.planning.sources import given_model
from causal_gensim.presets import preset_names
from causal_gensim.probing.designs import check_probe_keys
from causal_gensim.recipes.loading import Origin, load_recipe
from causal_gensim.recipes.schema import AUTO, Recipe
from causal_gensim.recipes.unused import without_unused

if TYPE_CHECKING:
    from causal_gensim.planning.video_plan import VideoPlan

log = logging.getLogger(__name__)


def plan_release(recipe: Recipe, origin: Origin) -> "Plan | VideoPlan":
    recipe = _with_names_settled(recipe)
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
    if recipe.has_real_rows and recipe.probes:
        from causal_gensim.planning.table_plan import plan_table

        return plan_table(recipe, recipe.probes, origin)
    return plan_model(recipe, given, origin)


def _with_names_settled(recipe: Recipe) -> Recipe:
    """With auto, names and their order show only if they are drawn, or a built-in model's."""
    drawn = recipe.genes or recipe.series or (recipe.random and not recipe.random.has_own_graph)
    published = isinstance(recipe.model, str) and recipe.model.lower() in CATALOGUE
    ours = bool(drawn or published) and not recipe.probes
    settled = {"show_names": ours, "shuffle_columns": not ours}
    return recipe.model_copy(
        update={k: v for k, v in settled.items() if getattr(recipe, k) == AUTO}
    )


def named_model(source: str, seed: int) -> Any:
    """Return the model in a file, or the natural model of a preset or a recipe.

    `seed` designs that model, unless the recipe has a seed of its own.
    """
    is_recipe = Path(source).suffix.lower() in (".yaml", ".yml") or source.lower() in preset_names()
    if source.lower() in CATALOGUE or not is_recipe:
        return load_model(source)
    recipe, origin = load_recipe(source, {})
    if recipe.seed is None:
        recipe = recipe.model_copy(update={"seed": seed})
    if (model := plan_release(without_unused(recipe, origin), origin).model) is None:
        raise RecipeError(f"{origin.label}: its data are real, so it has no model to draw from.")
    if keys := [
        k for k in ("measurement_noise", "missing", "grid", "quantise") if getattr(recipe, k)
    ]:
        log.warning("These are the model's own values. Only a build applies %s.", listing(keys))
    return model
