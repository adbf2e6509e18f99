"""Reading our JSON files, each of which states its format and version."""

import json
from pathlib import Path
from typing import Any

from causal_gensim.formats.text import MIB, decode, read_bytes
from causal_gensim.generators.mechanisms.base import refuse_repeats
from causal_gensim.noise.errors import GensimError

MAX_JSON_BYTES = 512 * MIB


def read_json(path: Path) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            refuse_repeats("one JSON object", (key for key, _ in pairs))
        return mapping

    text = decode(read_bytes(path, MAX_JSON_BYTES))
    try:
        data = json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise GensimError(f"it is not valid JSON ({error}). Check that it is complete.") from None
    if not isinstance(data, dict):
        raise GensimError("it holds no JSON object. Check that it is the right file.")
    return data


def check_format(data: dict[str, Any], name: str, newest: int) -> None:
    """Refuse a file of another kind, or one from a later release of this package."""
    version = data.get("format_version")
    if data.get("format") != name or not isinstance(version, int) or version < 1:
        raise GensimError(f'it is not a {name}: "format" or "format_version" is missing or wrong.')
    if version > newest:
        raise GensimError(
            f"it has format version {version}, and this causal-gensim reads up to {newest}. "
            "Upgrade causal-gensim."
        )
