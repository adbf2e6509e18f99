"""Keys that would have no effect beside the others. A user's own are refused."""

from collections.abc import Iterator
from typing import Any

from causal_gensim.formats.yaml_text import Place
from causal_gensim.noise.errors import RecipeError
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import FORMAT_VERSION, NO_TARGET, Recipe, Section

_OF_A_SCENE = ("scene", "activity_sd", "camera_noise", "field_sd", "rollouts", "clamps")


def without_unused(recipe: Recipe, origin: Origin) -> Recipe:
    """Refuse a key with no effect. Drop it if a preset or an older stored recipe brought it."""
    inherited = origin.preset or recipe.format_version < FORMAT_VERSION
    for place, need in list(_unused(recipe, origin)):
        if origin.is_overridden(place) or not inherited:
            raise RecipeError(f"{origin.describe(place)}: this has no effect {need}. Remove it.")
        recipe = _reset(recipe, place)
    return recipe


def _unused(recipe: Recipe, origin: Origin) -> Iterator[tuple[Place, str]]:
    def changed(need: str, section: Section | None, *keys: str, at: Place = ()) -> Any:
        """List those of a section's keys that differ from their defaults."""
        if section is None:
            return []
        fields = type(section).model_fields
        return [((*at, key), need) for key in keys if getattr(section, key) != fields[key].default]

    if recipe.table is None and not recipe.needs:
        yield from changed("without the key table", recipe, "read", "fit")
    if recipe.fit and recipe.fit.graph is not None:
        yield from changed("with a whole graph", recipe.fit, "max_parents", at=("fit",))
    if recipe.random and recipe.random.has_own_graph:
        yield from changed("with your own graph", recipe.random, "n_variables", at=("random",))
    if (recipe.target or NO_TARGET).lower() == NO_TARGET:
        yield from changed("without a target", recipe.random, "target_states", at=("random",))
    if not recipe.has_real_rows:
        need = "unless the rows are real, with table and no fit"
        yield from changed(need, recipe.probes, "ideal_rows", "share_rows", at=("probes",))
    if recipe.missing and recipe.missing.depends_on == "nothing":
        need = "unless depends_on is others or itself"
        yield from changed(need, recipe.missing, "strength", at=("missing",))
    if recipe.missing and recipe.missing.depends_on != "others":
        yield from changed("unless depends_on is others", recipe.missing, "causes", at=("missing",))
    if recipe.video and recipe.video.footage is not None:
        yield from changed("with footage", recipe.video, *_OF_A_SCENE, at=("video",))
    for k, test in enumerate(recipe.test_sets):
        if test.probes != "adversarial":
            yield from changed(
                "unless probes is adversarial", test, "strength", at=("test_sets", k)
            )
    for k, experiment in enumerate(recipe.experiments):
        if experiment.clamps is None and experiment.pick is None:
            yield ("experiments", k), "without clamps or pick"

    # These two are defaults for other keys, and are refused only when set on their own.
    typed = {place[0] for place in origin.overridden}
    sized = recipe.test_sets and all(test.rows for test in recipe.test_sets)
    if sized and "test_rows" in typed and "test_sets" not in typed:
        yield ("test_rows",), "while each test set has rows of its own"
    has_rows = {"train_rows", "test_rows"} <= recipe.model_fields_set
    if (
        recipe.steps
        and has_rows
        and "steps" in typed
        and (recipe.series or "series" in (recipe.made_with or ()))
    ):
        yield ("steps",), "while train_rows and test_rows are given"
    if "made_with" in typed:
        yield ("made_with",), "as it only records how the stored model was made"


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
