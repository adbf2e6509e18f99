"""What a build was asked for, so that only the same request goes on from its shards."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from causal_gensim import __version__
from causal_gensim.recipes.loading import Draft
from causal_gensim.recipes.schema import plain_key
from causal_gensim.releases.manifest import sha256


def record(recipe: Draft, sources: Iterable[Path]) -> dict[str, Any]:
    """`sources` are the files and folders that the recipe names."""
    digests = {str(path.resolve()): _digest(path) for path in sources if path.exists()}
    return {"version": __version__, "keys": _keys(recipe), "sources": digests}


def differences(path: Path, recipe: Draft) -> list[str]:
    """Say how a request differs from the recorded one. A source that is gone is not needed."""
    try:
        before = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return ["it was begun by another version"]
    if before["version"] != __version__:
        return [f"it was begun by version {before['version']}"]
    old, new = before["keys"], _keys(recipe)
    found = [
        f"{key} was {old.get(key, 'empty'):.60} and is {new.get(key, 'empty'):.60}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]
    for name, digest in before["sources"].items():
        if Path(name).exists() and _digest(Path(name)) != digest:
            found.append(f"{name} has changed")
    return found


def _keys(recipe: Draft) -> dict[str, str]:
    keys = {plain_key(key): value for key, value in recipe.data.items()}
    return dict(_flat("", keys | {"model": recipe.common.model}))


def _flat(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each value as text, under its key as `--set` spells it."""
    if hasattr(value, "edges"):
        value = [list(value), list(value.edges)]
    if isinstance(value, list | tuple) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _flat(f"{key}.{name}" if key else str(name), item)
    elif value is not None:
        yield key, str(value)


def _digest(path: Path) -> str:
    """A folder, as of footage, may be huge, and is known by its files' names and sizes."""
    if path.is_file():
        return sha256(path)
    files = [(str(p.relative_to(path)), p.stat().st_size) for p in path.rglob("*") if p.is_file()]
    return hashlib.sha256(json.dumps(sorted(files)).encode()).hexdigest()
