"""From a recipe to its model and target: loaded or generated, then confounded and selected."""

from causal_gensim.formats.models import CATALOGUE, load_model
from causal_gensim.generators.biases import hide_confounders, select_on
from causal_gensim.generators.documents import model_from_data
from causal_gensim.generators.genes import gene_network
from causal_gensim.generators.model import Model
from causal_gensim.generators.random_models import random_model
from causal_gensim.noise.errors import RecipeError
from causal_gensim.noise.streams import Stream
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import NO_TARGET, SOURCES, Recipe, SelectionRecipe
from causal_gensim.releases.clamps import variable


def model_and_target(recipe: Recipe, origin: Origin, stream: Stream) -> tuple[Model, str | None]:
    given = [key for key in SOURCES if getattr(recipe, key) is not None]
    with origin.at(*given[-1:] or ["model"]):
        if not given:
            raise RecipeError("no model is given. Name a network file, as in --set model=FILE.")
        if len(given) > 1:
            raise RecipeError(f"{' and '.join(given)} each give a model. Leave all but one empty.")
        model = _source(recipe, origin, stream.seed)
    if recipe.hidden:
        with origin.at("hidden"):
            model = model._extended(hidden=[variable(model, name) for name in recipe.hidden])
    with origin.at("target"):
        target = _target(model, recipe)
    if recipe.confounders:
        with origin.at("confounders"):
            model = hide_confounders(model, recipe.confounders, target, stream.child("confounders"))
    if recipe.selection:
        with origin.at("selection"):
            model = _selected(model, target, recipe.selection, stream.child("selection"))
    with origin.at("target"):
        if target in model.hidden:
            raise RecipeError(f"{target} is hidden. Pick an observed variable.")
        if model.variables == (target,):
            raise RecipeError(f"{target} is the only observed variable, which leaves no features.")
    return model, target


def _source(recipe: Recipe, origin: Origin, seed: int) -> Model:
    target = None if (recipe.target or NO_TARGET).lower() == NO_TARGET else recipe.target
    if recipe.random:
        options = dict(recipe.random)
        if not isinstance(options["graph"], str):
            options |= {"n_variables": None, "n_edges": None}
        return random_model(**options, target=target, seed=seed)
    if recipe.genes:
        return gene_network(**dict(recipe.genes), target=target or "Target", seed=seed)
    if isinstance(recipe.model, dict):
        return model_from_data(recipe.model)
    built_in = recipe.model.lower() in CATALOGUE
    return load_model(recipe.model if built_in else origin.path("model", recipe.model))


def _target(model: Model, recipe: Recipe) -> str | None:
    if recipe.target is None and recipe.model is not None:
        raise RecipeError(
            "no target is given. Name a variable, as in --set target=NAME, or say none for a "
            "release without one."
        )
    if recipe.target is None or (
        recipe.target.lower() == NO_TARGET and recipe.target not in model.mechanisms
    ):
        return None
    return variable(model, recipe.target)


def _selected(model: Model, target: str | None, wanted: SelectionRecipe, stream: Stream) -> Model:
    if wanted.keep:
        return model._extended(selection={variable(model, n): s for n, s in wanted.keep.items()})
    if isinstance(wanted.variables, list):
        causes = [variable(model, name) for name in wanted.variables]
    else:
        causes = sorted(stream.shuffled(model.variables), key=lambda name: name != target)
        if len(causes := causes[: wanted.variables]) < wanted.variables:
            raise RecipeError(
                f"there are only {len(causes)} variables to select on. Ask for fewer."
            )
    return select_on(model, causes, share=wanted.share, strength=wanted.strength)
