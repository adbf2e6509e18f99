"""Comparing a stored release with what its plan says."""

from typing import Any

from causal_gensim.noise.errors import ReleaseError
from causal_gensim.releases.manifest import FORMAT_VERSION
from causal_gensim.releases.stored import StoredRelease


def text_faults(release: StoredRelease, said: dict[str, Any], truth: dict[str, str]) -> list[str]:
    """An older format is not asked for the keys and files that came after it."""
    if release.manifest.format_version != FORMAT_VERSION:
        said = {key: value for key, value in said.items() if key in release.manifest.data}
        truth = {name: text for name, text in truth.items() if name in release.manifest.files}
    for key, value in said.items():
        if release.manifest.data.get(key) != value:
            raise ReleaseError(f"The manifest's {key!r} disagrees with the recipe.")
    wrong = (name for name in truth if release.file(name).read_bytes() != truth[name].encode())
    return [f"{name} disagrees with the model and recipe." for name in wrong]


def is_outside(release: StoredRelease, source: str | None) -> bool:
    """Say whether a release of format version 1 names a table or footage that it does not hold."""
    return source is not None and not release.has(f"private/{source}")


def unchecked(source: str | None) -> str:
    """Return the start of a sentence, which the task ends with its reason."""
    return (
        "The checksums are right, but the data and the truth could not be checked. Format version "
        f"1 did not store its source, {source}"
    )
