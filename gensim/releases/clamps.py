"""Each variable's role towards the target, and the clamps that a test set asks for."""

import math
from fractions import Fraction
from typing import Any

from causal_gensim.generators.graphs import children_of
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import RecipeError, match
from causal_gensim.noise.streams import Stream
from causal_gensim.recipes.schema import Pick


def roles(model: Model, target: str) -> dict[str, str]:
    """Return parent, child, spouse or other for each observed variable but the target.

    A spouse is any member of the blanket that is neither parent nor child.
    """
    found = dict.fromkeys(model.markov_blanket(target), "spouse")
    found |= dict.fromkeys(children_of(model._parents)[target], "child")
    found |= dict.fromkeys(model._parents[target], "parent")
    return {name: found.get(name, "other") for name in model.variables if name != target}


def variable(model: Model, given: str) -> str:
    """Return the variable that a user's spelling names."""
    return given if given in model.mechanisms else match("variable", given, model.mechanisms)


def named_clamps(model: Model, target: str, clamps: Any) -> dict[str, Any]:
    """Return the recipe's clamps by exact name. None stands for the natural marginal."""
    if clamps == "all":
        return {name: None for name in model.variables if name != target}
    pairs = clamps.items() if isinstance(clamps, dict) else [(name, None) for name in clamps or ()]
    found: dict[str, Any] = {}
    for given, value in pairs:
        name = variable(model, given)
        if name == target or name in model.hidden:
            what = "the target" if name == target else "hidden"
            raise RecipeError(f"{name} is {what}, and a release never clamps that. Remove it.")
        if name in found:
            raise RecipeError(f"{name} is clamped twice. List it once.")
        found[name] = value
    return found


def picked_clamps(
    model: Model, target: str, pick: Pick, taken: set[str], stream: Stream
) -> list[str]:
    """Choose variables by role, at random, beside those `taken` already."""
    role = roles(model, target)
    pools = {
        key: [name for name in role if role[name] == kind]
        for key, kind in zip(
            ("parents", "children", "spouses", "others"),
            ("parent", "child", "spouse", "other"),
            strict=True,
        )
    }
    married = {name for name in pools["children"] if role.keys() & set(model._parents[name])}
    pools["children_with_spouses"] = [name for name in pools["children"] if name in married]
    pools["children_without_spouses"] = [name for name in pools["children"] if name not in married]
    chosen: list[str] = []
    for key, amount in pick:
        unavailable = taken.union(chosen)
        pool = [name for name in pools[key] if name not in unavailable]
        if isinstance(amount, str):
            amount = math.ceil(len(pool) * (1 if amount == "all" else Fraction(amount[:-1]) / 100))
        if amount > len(pool):
            raise RecipeError(
                f"{key} is {amount}, but {target} has {len(pool)} left to clamp. "
                "Ask for fewer, or for a share such as 50%."
            )
        chosen += stream.shuffled(pool)[:amount] if amount else []
    return chosen
