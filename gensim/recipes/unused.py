"""Keys that would have no effect beside the others. A user's own are refused."""

from typing import Any, TypeVar

from causal_gensim.formats.yaml_text import Place
from causal_gensim.noise.errors import RecipeError
from causal_gensim.recipes.loading import Draft
from causal_gensim.recipes.schema import FORMAT_VERSION, Recipe

R = TypeVar("R", bound=Recipe)


def effective_recipe(draft: Draft, kind: type[R], task: str) -> R:
    """Refuse a key with no effect. Drop it if a preset or an older stored recipe brought it."""
    origin = draft.origin
    if foreign := draft.foreign_keys(kind):
        where = origin.describe((foreign[0],))
        raise RecipeError(f"{where}: this does not apply to {task}. Remove it.")
    recipe = draft.checked(kind)
    inherited = origin.preset or recipe.format_version < FORMAT_VERSION
    for place, need in list(recipe.unused_keys({place[0] for place in origin.overridden})):
        if origin.is_overridden(place) or not inherited:
            raise RecipeError(f"{origin.describe(place)}: this has no effect {need}. Remove it.")
        recipe = _reset(recipe, place)
    return recipe


def _reset(value: Any, place: Place) -> Any:
    """Return a section or a list in which the key at `place` has its default."""
    key, *rest = place
    if isinstance(key, int):
        inner = _reset(value[key], tuple(rest)) if rest else value[key]
        return [*value[:key], inner, *value[key + 1 :]]
    inner = (
        _reset(getattr(value, key), tuple(rest))
        if rest
        else value.__class__.model_fields[key].default
    )
    return value.model_copy(update={key: inner})
