"""`private/manifest.json`: what a release holds, and the checksum of every file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, final

from causal_gensim import __version__
from causal_gensim.formats.json_text import check_format, read_json
from causal_gensim.formats.outputs import MANIFEST as MANIFEST
from causal_gensim.formats.outputs import RELEASE_FORMAT
from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import ReleaseError, located

FORMAT_VERSION = 2
README = "public/README.md"
RECIPE = "private/recipe.yaml"
MODEL_NAME = "model.json"
"""What a stored recipe calls the model beside it."""
MODEL = f"private/{MODEL_NAME}"
REPORT = "private/report.html"
ACCEPTED = "private/accepted.json"
_KEYS = {"name": str, "data_format": str, "task": dict, "sets": dict, "files": dict}
CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")


@final
@dataclass(frozen=True)
class Manifest:
    """What every task says of its release. Sizes that a task does not have are 0."""

    data: Mapping[str, Any]
    """All of it, with any keys that only its own task reads."""
    format_version: int | None
    """None for a plain See.4C folder, which has no manifest and no truth but its frames."""
    name: str
    seed: int | None
    kind: str
    files: Mapping[str, str]
    """Each file's checksum."""
    sets: tuple[str, ...]
    test_rows: tuple[int, ...]
    target: str | None
    n_classes: int
    n_features: int
    train_rows: int
    data_format: str
    names_shown: bool
    selected: bool

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Manifest":
        return cls(
            data=data,
            format_version=data.get("format_version"),
            name=data["name"],
            seed=data.get("seed"),
            kind=data["task"]["kind"],
            files=data["files"],
            sets=tuple(data["sets"]),
            test_rows=tuple(test["rows"] for test in data["sets"].values()),
            target=data["task"]["target"],
            n_classes=len(data["task"].get("states", ())),
            n_features=data.get("features", 0),
            train_rows=data.get("train_rows", 0),
            data_format=data.get("data_format", ""),
            names_shown=data.get("names_shown", False),
            selected=data.get("selected", False),
        )


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(root: Path) -> list[str]:
    """Return what a manifest should list: all but itself, the audit's files and clutter."""
    paths = (path for path in root.rglob("*") if not path.is_dir() and path.name not in CLUTTER)
    return sorted(
        {path.relative_to(root).as_posix() for path in paths} - {MANIFEST, REPORT, ACCEPTED}
    )


def write_manifest(root: Path, summary: dict[str, Any], digests: Mapping[str, str]) -> None:
    """`digests` has the checksums that are known already."""
    manifest = {
        "format": RELEASE_FORMAT,
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        **summary,
        "blankets": "of the variables before measurement, in each test set's manipulated graph",
        "files": {name: digests.get(name) or sha256(root / name) for name in files_in(root)},
    }
    write_text(root / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def read_manifest(root: Path) -> dict[str, Any]:
    if not (root / MANIFEST).is_file():
        raise ReleaseError(
            f"{root} is not a release: it has no {MANIFEST}. Name the folder that `gensim build` "
            "wrote, which holds public/ and private/."
        )
    with located(root / MANIFEST, ReleaseError):
        manifest = read_json(root / MANIFEST)
        check_format(manifest, RELEASE_FORMAT, FORMAT_VERSION)
        for key, kind in _KEYS.items():
            if not isinstance(manifest.get(key), kind):
                raise ReleaseError(f"{key!r} is missing or damaged. Rebuild the release.")
        for name in manifest["files"]:
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                raise ReleaseError(f"{name!r} lies outside the release. Rebuild the release.")
    return manifest
