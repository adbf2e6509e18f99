"""Everything that a release will hold, decided and checked before a byte is written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, final

from causal_gensim.formats.models import CATALOGUE, load_model
from causal_gensim.generators.documents import model_from_data
from causal_gensim.generators.layout import Column
from causal_gensim.generators.manipulations import Replace
from causal_gensim.generators.marginals import marginal_laws
from causal_gensim.generators.mechanisms.clamps import Randomized
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import RecipeError
from causal_gensim.noise.streams import Stream
from causal_gensim.recipes.loading import Origin
from causal_gensim.recipes.schema import Recipe, SetRecipe
from causal_gensim.releases.clamps import named_clamps, picked_clamps, roles, variable
from causal_gensim.releases.features import Feature, choose_features, feature_cells
from causal_gensim.releases.tasks import Task, choose_task


class Block(NamedTuple):
    """Some rows of a split: an array row for each feature, and the targets."""

    cells: Column
    targets: Column


class Split(NamedTuple):
    """A training or test set. `block(start, size)` makes any of its rows, in any thread."""

    rows: int
    block: Callable[[int, int], Block]


class SetPlan(NamedTuple):
    name: str
    split: Split
    manipulated: frozenset[str]
    disclosed: bool
    blanket: frozenset[str]


@final
@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    """Resolved: it has the seed, the positive states and every clamp by name."""

    model: Model
    task: Task
    features: tuple[Feature, ...]
    train: Split
    sets: tuple[SetPlan, ...]


def plan_release(recipe: Recipe, origin: Origin) -> Plan:
    stream = Stream.of(recipe.seed, "release")
    model = _model(recipe, origin)
    with origin.at("target"):
        target = _target(model, recipe.target)
    with origin.at("positive" if recipe.positive else "target"):
        task = choose_task(model, target, recipe.positive)
    features = choose_features(model, roles(model, target), recipe, stream.child("columns"))

    def split(source: Model, rows: int, *path: str) -> Split:
        sampler = source._sampler(stream.child(*path))

        def block(start: int, size: int) -> Block:
            batch = sampler.rows(start, size)
            return Block(feature_cells(batch, features), task.labels(batch.column(target)))

        return Split(rows, block)

    clamps = [_clamps(model, target, k, s, origin, stream) for k, s in enumerate(recipe.test_sets)]
    # One pilot sample serves every test set.
    natural = {name for chosen in clamps for name, value in chosen.items() if value is None}
    laws = marginal_laws(model.natural, sorted(natural))
    sets, resolved = [], []
    for k, (wanted, chosen) in enumerate(zip(recipe.test_sets, clamps, strict=True)):
        with origin.at("test_sets", k, "clamps"):
            changed = model.do(
                {n: Replace(Randomized(laws[n])) if v is None else v for n, v in chosen.items()}
            )
        rows = split(changed, wanted.rows or recipe.test_rows, "test", recipe.phase, str(k))
        blanket = changed.markov_blanket(target)
        sets.append(
            SetPlan(f"{recipe.name}{k}", rows, frozenset(chosen), wanted.disclosed, blanket)
        )
        spelled = chosen if any(v is not None for v in chosen.values()) else list(chosen)
        resolved.append(wanted.model_copy(update={"clamps": spelled, "pick": None}))
    settled = {
        "seed": stream.seed,
        "model": "model.json",
        "hidden": [],
        "target": target,
        "positive": [str(state) for state in task.positive] or None,
        "test_sets": resolved,
    }
    train = split(model, recipe.train_rows, "train")
    return Plan(recipe.model_copy(update=settled), model, task, features, train, tuple(sets))


def _model(recipe: Recipe, origin: Origin) -> Model:
    with origin.at("model"):
        if recipe.model is None:
            raise RecipeError("no model is given. Name a network file, as in --set model=FILE.")
        if isinstance(recipe.model, dict):
            model = model_from_data(recipe.model)
        elif recipe.model.lower() in CATALOGUE:
            model = load_model(recipe.model)
        else:
            model = load_model(origin.path("model", recipe.model))
    if not recipe.hidden:
        return model
    with origin.at("hidden"):
        hidden = model.hidden.union(variable(model, name) for name in recipe.hidden)
        changes = {name: Replace(mechanism) for name, mechanism in model._changes().items()}
        return Model(model.natural.mechanisms, hidden=hidden).do(changes)


def _target(model: Model, given: str | None) -> str:
    if given is None:
        raise RecipeError("no target is given. Name a variable, as in --set target=NAME.")
    target = variable(model, given)
    if target in model.hidden:
        raise RecipeError(f"{target} is hidden. Pick an observed variable.")
    if len(model.variables) < 2:
        raise RecipeError(f"{target} is the only observed variable, which leaves no features.")
    return target


def _clamps(
    model: Model, target: str, index: int, wanted: SetRecipe, origin: Origin, stream: Stream
) -> dict[str, Any]:
    with origin.at("test_sets", index, "clamps"):
        chosen = named_clamps(model, target, wanted.clamps)
    if wanted.pick:
        with origin.at("test_sets", index, "pick"):
            picking = stream.child("clamps", str(index))
            chosen |= dict.fromkeys(picked_clamps(model, target, wanted.pick, set(chosen), picking))
    return {name: chosen[name] for name in model.variables if name in chosen}
