"""Writing a release beside its destination, and putting it in place only when it is whole."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causal_gensim.noise.errors import ReleaseError, listing
from causal_gensim.releases.manifest import MANIFEST, files_in, read_manifest


def check_destination(destination: Path, *, force: bool) -> None:
    """Refuse a destination where anything but a replaceable release would be lost."""
    if not destination.exists() or (destination.is_dir() and not any(destination.iterdir())):
        return
    if not (destination / MANIFEST).is_file():
        raise ReleaseError(
            f"{destination} exists and is not a release, so it is never replaced. "
            "Choose another folder with -o."
        )
    if not force:
        raise ReleaseError(
            f"{destination} already holds a release. Replace it with --force, or choose another "
            "folder with -o."
        )
    if extra := sorted(set(files_in(destination)) - read_manifest(destination)["files"].keys()):
        raise ReleaseError(
            f"{destination} holds files that are not part of the release ({listing(extra)}). "
            "Move them away, or choose another folder with -o."
        )


@contextmanager
def staged(destination: Path, *, force: bool) -> Iterator[Path]:
    """Yield an empty release folder, which becomes `destination` if the block succeeds."""
    final = destination.resolve()
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{final.name}.partial-", dir=final.parent) as top:
            new, old = Path(top, "new"), Path(top, "old")
            for part in ("public", "private"):
                (new / part).mkdir(parents=True)
            yield new
            check_destination(destination, force=force)  # Something may have arrived meanwhile.
            try:
                if final.exists():
                    final.rename(old)
                new.rename(final)
            finally:
                if old.exists() and not final.exists():
                    old.rename(final)
    except OSError as error:
        raise ReleaseError(
            f"{destination}: cannot write the release ({error.strerror or error}). "
            "Choose another folder with -o."
        ) from None
