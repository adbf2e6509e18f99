"""Writing a release beside its destination, and putting it in place only when it is whole."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from causal_gensim.noise.errors import ReleaseError, listing
from causal_gensim.releases.manifest import MANIFEST, files_in, read_manifest, sha256

_PARTS = ("public", "private")  # The manifest is in the last, so it arrives last and leaves first.
_README = "public/README.md"


@contextmanager
def _reporting(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReleaseError(
            f"{destination}: cannot write the release ({error.strerror or error}). "
            "Choose another folder with -o."
        ) from None


def check_destination(destination: Path, *, force: bool) -> None:
    """Refuse a destination where anything but a replaceable release would be lost."""
    with _reporting(destination):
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
    listed = read_manifest(destination)["files"]
    if own := [
        name
        for name in files_in(destination)
        if name not in listed or (name == _README and sha256(destination / name) != listed[name])
    ]:
        raise ReleaseError(
            f"{destination} holds files that you have added or edited ({listing(own)}). "
            "Move them away, or choose another folder with -o."
        )


@contextmanager
def staged(destination: Path, *, force: bool) -> Iterator[Path]:
    """Yield an empty release folder, whose parts move to `destination` if the block succeeds.

    An existing folder stays, with its permissions and any shell that is in it.
    """
    with _reporting(destination):
        final = destination.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{final.name}.partial-", dir=final.parent) as top:
            new = Path(top, "new")
            for part in _PARTS:
                (new / part).mkdir(parents=True)
            yield new
            check_destination(destination, force=force)  # Something may have arrived meanwhile.
            if not final.exists():
                new.rename(final)
                return
            out = [(final / p, Path(top, p)) for p in reversed(_PARTS) if (final / p).exists()]
            with ExitStack() as undo:
                for source, place in (*out, *((new / part, final / part) for part in _PARTS)):
                    shutil.move(source, place)
                    undo.callback(shutil.move, place, source)
                undo.pop_all()
