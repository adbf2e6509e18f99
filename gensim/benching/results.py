"""A benchmark's folder. A rerun renews the results that it wrote, and no other file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from causal_gensim.formats.outputs import check_file, check_folder, output_file
from causal_gensim.formats.text import replacing, write_text, writing_to
from causal_gensim.noise.errors import GensimError
from causal_gensim.releases.manifest import sha256

TABLE, PICTURE = "results.csv", "results.png"
_WRITTEN = "runs/written.txt"
"""The checksum of each result that was ever written here."""


def check_results(folder: Path, *, force: bool) -> None:
    for part in (folder, folder / "runs", folder / "datasets"):
        check_folder(part, force=force, names=())
    for path in (folder / TABLE, folder / PICTURE):
        check_file(path, force=True)
        if path.exists() and not force and sha256(path) not in _written(folder):
            raise GensimError(
                f"{path} was edited, or not written by bench. Move it away or choose another "
                "folder. Or replace it with --force, which repeats every run."
            )


def prepare(folder: Path) -> None:
    with writing_to(folder):
        for part in ("runs", "datasets"):
            (folder / part).mkdir(parents=True, exist_ok=True)


def write_results(folder: Path, contents: Mapping[str, bytes], *, force: bool) -> None:
    check_results(folder, force=force)  # One may have been edited during the runs.
    digests = _written(folder) | {hashlib.sha256(own).hexdigest() for own in contents.values()}
    with replacing(folder / _WRITTEN) as path:
        write_text(path, "\n".join(sorted(digests)))
    for name, content in contents.items():
        with output_file(folder / name, force=True) as path:
            path.write_bytes(content)


def _written(folder: Path) -> set[str]:
    path = folder / _WRITTEN
    return set(path.read_text("utf-8").split()) if path.is_file() else set()
