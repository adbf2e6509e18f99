"""Where a release's rows come from, as far as the release itself knows."""

from typing import NamedTuple

from causal_gensim.formats.models import CATALOGUE
from causal_gensim.recipes.schema import Recipe
from causal_gensim.releases.release import Release


class Provenance(NamedTuple):
    source: str
    privacy: str
    biases: str
    synthetic: bool = True
    """Whether any of the data are artificial."""


_FORM = "The data have the form of their model, which may favour methods that assume that form."
_REAL = "The data are real, and as personal or sensitive as their source."
_REAL_BIASES = "The biases of the real data carry over. Their causal structure is not known."

INVENTED = Provenance("Samples of a causal model.", "None: no row describes a person.", _FORM)
FITTED = Provenance(
    "Samples of a causal model that was fitted to a real table.",
    "The rows are simulated, but not anonymous: values of the real table can recur in them.",
    "The biases of the real table carry over. The graph is true of the simulation only.",
)
UNKNOWN = Provenance(
    "Samples of a causal model whose origin is unknown.",
    "Unknown: if the model was fitted to a real table, values of that table can recur in the rows.",
    f"{_FORM} The biases of any data that it was fitted to carry over.",
)
REAL_ROWS = Provenance("Real data, to which artificial variables were added.", _REAL, _REAL_BIASES)
FOOTAGE = Provenance(
    "Footage that the organisers supplied, whose origin is unknown.",
    "Unknown: the clips are as personal or sensitive as the footage.",
    "The biases of the footage carry over. Its causal structure is not known.",
    synthetic=False,
)


def provenance(release: Release, recipe: Recipe) -> Provenance:
    has_model, made = "private/model.json" in release.manifest["files"], recipe.made_with or {}
    if release.kind == "video":
        return INVENTED if has_model else FOOTAGE
    if not has_model:
        return REAL_ROWS
    if "table" in made:
        return FITTED
    if made.keys() & {"random", "genes", "series"} or _is_built_in(release):
        return INVENTED
    return UNKNOWN


def _is_built_in(release: Release) -> bool:
    """Say whether every variable but the probes is a built-in model's, with its mechanism."""
    shown = {row["variable"] for row in release._table("columns") if row["kind"] == "simulated"}
    return any(
        shown <= own.keys() and all(release.model.mechanisms.get(n) == own[n] for n in own)
        for own in (make().mechanisms for make in CATALOGUE.values())
    )
