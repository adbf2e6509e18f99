"""Where a release's rows come from, as far as the release itself knows."""

from causal_gensim.formats.croissant import FORM_BIAS, INVENTED, Provenance
from causal_gensim.formats.models import CATALOGUE
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.tabular.recipe import TabularRecipe

_REAL = "The data are real, and as personal or sensitive as their source."
_REAL_BIASES = "The biases of the real data carry over. Their causal structure is not known."

FITTED = Provenance(
    "Samples of a causal model that was fitted to a real table.",
    "The rows are simulated, but not anonymous: values of the real table can recur in them.",
    "The biases of the real table carry over. The graph is true of the simulation only.",
)
UNKNOWN = Provenance(
    "Samples of a causal model whose origin is unknown.",
    "Unknown: if the model was fitted to a real table, values of that table can recur in the rows.",
    f"{FORM_BIAS} The biases of any data that it was fitted to carry over.",
)
REAL_ROWS = Provenance("Real data, to which artificial variables were added.", _REAL, _REAL_BIASES)


def provenance(release: StoredRelease, recipe: TabularRecipe) -> Provenance:
    made = recipe.made_with or {}
    if not release.has(MODEL):
        return REAL_ROWS
    if "table" in made:
        return FITTED
    if made.keys() & {"random", "genes", "series"} or _is_built_in(release):
        return INVENTED
    return UNKNOWN


def _is_built_in(release: StoredRelease) -> bool:
    """Say whether every variable but the probes is a built-in model's, with its mechanism."""
    shown = {row["variable"] for row in release.table("columns") if row["kind"] == "simulated"}
    return any(
        shown <= own.keys() and all(release.model.mechanisms.get(n) == own[n] for n in own)
        for own in (make().mechanisms for make in CATALOGUE.values())
    )
