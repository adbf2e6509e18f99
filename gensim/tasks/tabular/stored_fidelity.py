"""`private/fidelity.json`: a fitted model's fidelity, measured once, when its release is built."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_gensim.formats.json_text import check_format, read_json
from causal_gensim.noise.errors import GensimError, hushed, located

if TYPE_CHECKING:
    from causal_gensim.formats.tables import RealTable

FORMAT = "causal-gensim fidelity"
FORMAT_VERSION = 2
FILE = "fidelity.json"


def fidelity_content(table: "RealTable", seed: int, options: dict[str, Any]) -> bytes:
    from causal_gensim.real_tables.fidelity import compare

    report: Mapping[str, Any]
    try:
        with hushed():  # The fit of the whole table has said it all.
            report = compare(table, seed, options)
    except GensimError as error:  # Half of a table may be too little to fit.
        report = {"verdict": f"It was not measured: {error}"}
    data = {"format": FORMAT, "format_version": FORMAT_VERSION, **report}
    return (json.dumps(data, indent=2) + "\n").encode()


def read_fidelity(path: Path) -> dict[str, Any]:
    """Return what `fidelity` would; only the verdict if it could not be measured."""
    with located(path):
        check_format(data := read_json(path), FORMAT, FORMAT_VERSION)
    return {key: value for key, value in data.items() if not key.startswith("format")}
