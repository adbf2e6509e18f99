"""Writing a release beside its destination, and putting it in place only when it is whole.

The hidden folder `.NAME.partial` outlives an interruption. It holds a lock, the request with its
seed, and the work, in a folder named by a hash of the plan so that two plans can never mix.
"""

import contextlib
import hashlib
import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import final

import filelock

from causal_gensim import __version__
from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import GensimError, InterruptionError, ReleaseError, listing
from causal_gensim.releases.manifest import MANIFEST, README, files_in, read_manifest, sha256

log = logging.getLogger(__name__)

NEW, _OLD, _REQUEST = "release", "replaced", "request.json"
_PARTS = ("public", "private")  # The manifest is in the last, so it arrives last and leaves first.


def _check_destination(destination: Path, *, force: bool) -> None:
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
    listed = read_manifest(destination)["files"]
    if own := [
        name
        for name in files_in(destination)
        if name not in listed or (name == README and sha256(destination / name) != listed[name])
    ]:
        raise ReleaseError(
            f"{destination} holds files that you have added or edited ({listing(own)}). "
            "Move them away, or choose another folder with -o."
        )


def _digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps([__version__, *texts]).encode()).hexdigest()[:24]


@final
class Stage:
    """The place of one build. Making one checks the destination, and creates nothing."""

    def __init__(self, destination: Path, request: str, *, force: bool) -> None:
        self._destination, self._request, self._force = destination, _digest(request), force
        with self._reporting():
            self._final = destination.resolve()
            self._top = self._final.parent / f".{self._final.name}.partial"
            if self._top.is_dir():
                with self._locked():
                    for old in self._top.glob(f"*/{_OLD}"):
                        self._settle(old.parent)
            _check_destination(destination, force=force)

    def seed(self, given: int | None) -> int | None:
        """Return `given`, or else the seed that an unfinished run of this request drew."""
        with contextlib.suppress(OSError, ValueError, KeyError):
            return int(json.loads((self._top / _REQUEST).read_bytes())[self._request])
        return given

    @contextmanager
    def opened(self, seed: int | None, texts: Mapping[str, str], more: str) -> Iterator[Path]:
        """Yield the folder of the plan that `texts` and `more` fix. Its release is then moved."""
        folder = self._top / _digest(*texts.values(), more)
        with self._reporting(), self._locked():
            if others := [p for p in self._top.iterdir() if p.is_dir() and p != folder]:
                log.warning("Starting afresh: the unfinished build here had other settings.")
            for path in others:
                shutil.rmtree(path)
            write_text(self._top / _REQUEST, json.dumps({self._request: seed}))
            for part in _PARTS:
                (folder / NEW / part).mkdir(parents=True, exist_ok=True)
            for name, text in texts.items():
                write_text(folder / NEW / name, text)
            try:
                yield folder
            except GensimError as error:
                if not isinstance(error, InterruptionError):  # It would only fail again.
                    shutil.rmtree(self._top, ignore_errors=True)
                raise
            _check_destination(self._destination, force=self._force)  # Something may have arrived.
            self._swap(folder)

    def _swap(self, folder: Path) -> None:
        """An existing folder stays, with its permissions and any shell that is in it."""
        (folder / _OLD).mkdir()
        try:
            if not self._final.exists():
                (folder / NEW).rename(self._final)
                return
            for part in reversed(_PARTS):
                if (self._final / part).exists():
                    shutil.move(self._final / part, folder / _OLD / part)
            for part in _PARTS:
                shutil.move(folder / NEW / part, self._final / part)
        finally:
            self._settle(folder)

    def _settle(self, folder: Path) -> None:
        """Tidy up after a swap that is complete, or undo one that is not."""
        if not (folder / NEW / _PARTS[-1]).exists():
            shutil.rmtree(self._top, ignore_errors=True)
            return
        for part in _PARTS:
            if not (folder / NEW / part).exists():
                shutil.move(self._final / part, folder / NEW / part)
            if (folder / _OLD / part).exists():
                shutil.move(folder / _OLD / part, self._final / part)
        (folder / _OLD).rmdir()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._top.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self._top / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise ReleaseError(
                f"another build is writing to {self._destination}. Wait for it, or choose another "
                "folder with -o."
            ) from None
        with lock:
            yield

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ReleaseError(
                f"{self._destination}: cannot write the release ({error.strerror or error}). Mend "
                "that, and the same command goes on. Or choose another folder with -o."
            ) from None
