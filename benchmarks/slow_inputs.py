"""Inputs that must be refused quickly."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import causal_gensim as cg


def yaml_cases(folder: Path) -> dict[str, Callable[[], object]]:
    """Write the files to `folder`, and return for each a call that raises GensimError."""
    aliases = [f"a{k + 1}: &a{k + 1} [{', '.join([f'*a{k}'] * 10)}]" for k in range(9)]
    recipes = {
        "YAML of 3,000,000 values in brackets": "hidden: [" + "1," * 3_000_000 + "]",
        "YAML of 3,000,000 lines": "hidden:\n" + "- 1\n" * 3_000_000,
        "YAML of 17 MiB": "# padding\n" * 1_800_000,
        "YAML of a billion values by aliases": "\n".join(["a0: &a0 [1]", *aliases]),
        "YAML of 1,000,000 levels": "hidden: " + "[" * 1_000_000,
    }
    cases: dict[str, Callable[[], object]] = {}
    for k, (name, text) in enumerate(recipes.items()):
        (path := folder / f"recipe{k}.yaml").write_text(text)
        cases[name] = partial(cg.build, path, folder / "release")
    (context := folder / "context.yaml").write_text(
        "task: static\ndatasets: [{recipe: lucas, seeds: 60000}]\nmodels: [pc, correlation]"
    )
    cases["A context of 120,000 runs"] = partial(cg.bench, context, folder / "bench")
    return cases
