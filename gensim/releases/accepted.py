"""Public files that are not as they were built, and those of them that the organiser has accepted.

`private/accepted.json` has the checksum of each accepted file, so a further change is noticed.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from causal_gensim.formats.json_text import check_format, read_json
from causal_gensim.formats.text import replacing, write_text
from causal_gensim.noise.errors import ReleaseError, listing, located
from causal_gensim.releases.manifest import ACCEPTED, README, sha256
from causal_gensim.releases.stored import StoredRelease

FORMAT = "causal-gensim accepted files"
FORMAT_VERSION = 2


def altered(release: StoredRelease) -> dict[str, str | None]:
    """Return all in public/ that was added or changed, with its checksum if it is a plain file."""
    listed, found = release.manifest.files, {}
    for path in sorted((release.path / "public").rglob("*")):
        if path.is_symlink() or not path.is_dir():
            name = path.relative_to(release.path).as_posix()
            digest = sha256(path) if path.is_file() else None
            if digest is None or digest != listed.get(name):
                found[name] = digest
    return found


def accepted(release: StoredRelease) -> list[str]:
    """Return the files that were accepted, and that have not changed since."""
    if not (path := release.path / ACCEPTED).is_file():
        return []
    with located(path, ReleaseError):
        check_format(data := read_json(path), FORMAT, FORMAT_VERSION)
        if not isinstance(files := data.get("files"), dict):
            raise ReleaseError("it is damaged. Delete it, and accept the files again.")
    return [name for name, own in altered(release).items() if own and own == files.get(name)]


def unaccepted(release: StoredRelease) -> list[str]:
    """Return what must be removed, restored or accepted before public/ is handed out."""
    known = accepted(release)
    return [name for name in altered(release) if name not in known]


def public_files(release: StoredRelease) -> list[str]:
    """Return all that participants get. Refuse a release with files that nobody has vouched for."""
    if names := unaccepted(release):
        raise ReleaseError(f"{release.path}: {advice(names)}")
    built = (name for name in release.manifest.files if name.startswith("public/"))
    return sorted({*built, *accepted(release)})


def advice(names: list[str]) -> str:
    return (
        f"public/ is not as it was built: {listing(names)}. Remove or restore each. Or, once you "
        "have checked that a file gives nothing away, run `gensim audit --accept FILE`."
    )


def accept(release: StoredRelease, given: Iterable[str]) -> None:
    """Record files, each named from the release, from its public/ or from the current folder."""
    digests, kept = altered(release), accepted(release)
    for spelling in given:
        places = (release.path / spelling, release.path / "public" / spelling, Path(spelling))
        paths = {path.parent.resolve() / path.name for path in places}
        names = [name for name in digests if _place(release, name) in paths]
        if not names and any(_place(release, name) in paths for name in release.manifest.files):
            continue  # It is as it was built.
        if not names or digests[names[0]] is None:
            raise ReleaseError(
                f"{spelling} is no file in {release.path / 'public'}. Name each file."
            )
        if names[0] in release.manifest.files and not _is_prose(names[0]):
            raise ReleaseError(
                f"{names[0]} holds data that the truth and the scores describe, so a change cannot "
                "be accepted. Restore it, or change the recipe."
            )
        kept.append(names[0])
    data = {"format": FORMAT, "format_version": FORMAT_VERSION}
    with replacing(release.path / ACCEPTED) as path:
        write_text(path, json.dumps(data | {"files": {n: digests[n] for n in kept}}, indent=2))


def _place(release: StoredRelease, name: str) -> Path:
    return (release.path / name).parent.resolve() / Path(name).name


def _is_prose(name: str) -> bool:
    """Say whether a built file only explains the data, or helps to start."""
    return name == README or name.startswith(("public/starting_kit/", "public/preview."))
