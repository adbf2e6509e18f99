"""A model as plain data, as model files and recipes hold it."""

from collections.abc import Mapping
from typing import Any

from causal_gensim.generators.manipulations import Replace
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import ModelError, located, match

_KEYS = ("variables", "hidden", "selection", "manipulated")


def model_to_data(model: Model) -> dict[str, Any]:
    """Describe the natural model and, apart from it, the mechanisms that `do` has put in."""
    data: dict[str, Any] = {"variables": {}, "hidden": sorted(model.hidden)}
    data |= {"selection": dict(model.selection), "manipulated": {}}
    for key, group in (("variables", model.natural.mechanisms), ("manipulated", model._changes())):
        for name, mechanism in group.items():
            with located(f"variable {name!r}"):
                data[key][name] = mechanism.to_data()
    return data


def model_from_data(data: Mapping[str, Any]) -> Model:
    parts = {match("model key", key, _KEYS): value for key, value in data.items()}
    natural = Model(
        parts.get("variables", {}),
        hidden=parts.get("hidden") or (),
        selection=parts.get("selection"),
    )
    changes = parts.get("manipulated") or {}
    if not isinstance(changes, Mapping):
        raise ModelError("manipulated must map variables to mechanisms.")
    return natural.do({name: Replace(mechanism) for name, mechanism in changes.items()})
