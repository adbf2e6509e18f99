"""`private/probes.json`: the probes of a release, so that a rebuild need not design them again."""

import json
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from causal_gensim.formats.json_text import check_format, read_json
from causal_gensim.noise.errors import RecipeError, located
from causal_gensim.probes.structure import ProbeOptions
from causal_gensim.recipes.loading import Origin
from causal_gensim.tasks.tabular.recipe import ProbesRecipe, TabularRecipe

FORMAT = "causal-gensim probes"
FORMAT_VERSION = 2
FILE = "probes.json"


def design_record(data: dict[str, Any]) -> dict[str, Callable[[], bytes]]:
    whole = {"format": FORMAT, "format_version": FORMAT_VERSION, **data}
    return {FILE: lambda: (json.dumps(whole) + "\n").encode()}


def stored_design(wanted: ProbesRecipe, origin: Origin) -> dict[str, Any] | None:
    if wanted.design is None:
        return None
    with located(path := origin.path(wanted.design, "probes", "design")):
        check_format(data := read_json(path), FORMAT, FORMAT_VERSION)
    if changed := [f.name for f in fields(ProbeOptions) if ("probes", f.name) in origin.overridden]:
        raise RecipeError(f"these probes are already made, so {changed[0]} would change nothing.")
    return {key: value for key, value in data.items() if not key.startswith("format")}


def options_of(wanted: ProbesRecipe) -> ProbeOptions:
    return ProbeOptions(
        **wanted.model_dump(include={f.name for f in fields(ProbeOptions)}, exclude_none=True)
    )


def check_probe_keys(recipe: TabularRecipe, origin: Origin) -> None:
    """Refuse a test set that needs probes where there are none, and keys that would expose them."""
    for k, wanted in enumerate(recipe.test_sets):
        with origin.at("test_sets", k):
            if wanted.probes != "natural" and not recipe.probes:
                raise RecipeError("there are no probes to manipulate. Add the key probes.")
            if wanted.probes != "natural" and wanted.disclosed:
                raise RecipeError("disclosing this set would list the probes. Leave it secret.")
    with origin.at("probes"):
        if recipe.probes and (recipe.show_names or not recipe.shuffle_columns):
            raise RecipeError(
                "names or an unshuffled order would show which columns are probes. Set show_names "
                "to false and shuffle_columns to true."
            )
