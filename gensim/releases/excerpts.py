"""Parts of a release, for a host: some of its files, under a manifest with no secrets."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from causal_gensim.formats.outputs import MANIFEST
from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import ReleaseError
from causal_gensim.releases.stored import StoredRelease


def digests(release: StoredRelease, start: str) -> set[str]:
    return {own for name, own in release.manifest.files.items() if name.startswith(start)}


def copy_files(release: StoredRelease, places: Mapping[str, str], folder: Path) -> None:
    for file, place in places.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        # `public_files` has checked those that are there, and the organiser may have edited them.
        checked = file.startswith("public/") and (release.path / file).is_file()
        shutil.copy(release.path / file if checked else release.file(file), folder / place)


def write_excerpt(
    release: StoredRelease, files: list[str], folder: Path, keys: Iterable[str]
) -> None:
    """Write a release with only these files and keys, and with no variable's or state's name."""
    copy_files(release, {file: file for file in files}, folder)
    whole = release.manifest.data
    said = {key: whole[key] for key in ("format", "format_version", "name", "data_format", *keys)}
    states = list(range(len(whole["task"].get("states", ()))))
    said["task"] = {"kind": release.manifest.kind, "target": "target", "states": states}
    said["sets"] = {name: {"rows": test["rows"]} for name, test in whole["sets"].items()}
    said["files"] = {file: whole["files"][file] for file in files if file in whole["files"]}
    (folder / MANIFEST).parent.mkdir(exist_ok=True)
    write_text(folder / MANIFEST, json.dumps(said, indent=2))


def check_phases(*, together: bool, same_answers: bool) -> None:
    if not together:
        raise ReleaseError(
            "the two phases differ in training data or test sets. Build the second from the "
            "first's private/recipe.yaml, with --set phase=final."
        )
    if same_answers:
        raise ReleaseError(
            "the two phases have the same answers. Build one with --set phase=final."
        )
