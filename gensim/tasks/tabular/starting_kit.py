"""`public/starting_kit/`: code that makes a valid entry. It says no more than the README does."""

import json
from importlib import resources

from causal_gensim.formats.writers import WRITERS
from causal_gensim.tasks.tabular.column_kinds import columns_by_kind
from causal_gensim.tasks.tabular.plan import TabularPlan

_FOLDER = "public/starting_kit"


def _takes_code(plan: TabularPlan) -> bool:
    return plan.recipe.private_test_data and plan.target.name is not None


def kit_files(plan: TabularPlan) -> dict[str, str]:
    task = {
        "kind": plan.target.kind,
        "suffix": WRITERS[plan.recipe.format].suffix,
        "train": next(iter(plan.splits())),
        "sets": [test.name for test in plan.sets],
        "nominal": columns_by_kind(plan).get("nominal", []),
        "takes_code": _takes_code(plan),
        **plan.kit_settings,
    }
    if plan.target.kind == "multiclass":
        task["classes"] = len(plan.target.states)
    if plan.target.kind == "graph":
        first: dict[str, int] = {}
        task["variables"] = [
            first.setdefault(f.variable, k) for k, f in enumerate(plan.features, 1)
        ]
    script = resources.files(__package__) / "kit/make_entry.py"
    files = {"make_entry.py": script.read_text(encoding="utf-8"), "task.json": json.dumps(task)}
    if _takes_code(plan):
        files |= {f"{job}.sh": f'python make_entry.py --{job} "$@"\n' for job in ("train", "test")}
    return {f"{_FOLDER}/{name}": text for name, text in files.items()}


def kit_section(plan: TabularPlan) -> list[str]:
    """Return what the README says of the kit."""
    use = "In this folder, `python starting_kit/make_entry.py . ENTRY` writes a valid entry"
    if _takes_code(plan):
        use = "`starting_kit/` is a valid code entry, whose `train.sh` and `test.sh` predict"
    return ["## Starting kit", f"{use} by a simple method, which knows nothing of causality."]
