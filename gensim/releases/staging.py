"""Writing a release beside its destination, and putting it in place only when it is whole.

The hidden folder `.NAME.partial` outlives an interruption. It holds a lock, the request, and the
work, in a folder named by a hash of the plan so that two plans can never mix.
"""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, final

import filelock

from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import GensimError, InterruptionError, ReleaseError, listing
from causal_gensim.recipes.loading import Draft
from causal_gensim.releases import requests
from causal_gensim.releases.destinations import check_destination, keep_permissions
from causal_gensim.releases.manifest import RECIPE

NEW, RECEIPTS = "release", "receipts"
_OLD, _REQUEST = "replaced", "request.json"
_PARTS = ("public", "private")  # The manifest is in the last, so it arrives last and leaves first.


@final
class StagingArea:
    """The place of one build. Making one checks the destination, and creates nothing."""

    def __init__(self, destination: Path, recipe: Draft, *, force: bool) -> None:
        self._destination, self._recipe, self._force = destination, recipe, force
        self._unfinished = None
        with self._reporting():
            self._final = destination.resolve()
            self._top = self._final.parent / f".{self._final.name}.partial"
            if self._top.is_dir():
                with self._locked():
                    for old in self._top.glob(f"*/{_OLD}"):
                        self._settle(old.parent)
            check_destination(destination, force=force)
            self._unfinished = self._work_to_keep()

    def unfinished_recipe(self) -> Path | None:
        """Return the settled recipe of an interrupted run of this request, if there is one."""
        return self._unfinished / NEW / RECIPE if self._unfinished else None

    def _work_to_keep(self) -> Path | None:
        """Return the folder of any finished shards, and refuse a request that would lose them."""
        if (receipt := next(self._top.glob(f"*/{RECEIPTS}/*"), None)) is None:
            return None
        if differences := requests.differences(receipt.parents[1] / _REQUEST, self._recipe):
            raise ReleaseError(
                f"an unfinished build of {self._destination} differs from this one: "
                f"{listing(differences)}. Repeat it as it was, to go on. Or delete {self._top} to "
                "give it up, or choose another folder with -o."
            )
        return receipt.parents[1]

    @contextmanager
    def opened(self, files: Mapping[str, bytes] | None, sources: Iterable[Path]) -> Iterator[Path]:
        """Yield the folder to work in, and then move its release into place.

        `files` are those of private/ that fix a new plan, and `sources` what they were made from.
        Without them, the unfinished work goes on.
        """
        with self._reporting(), self._locked():
            if self._work_to_keep() != self._unfinished:
                raise ReleaseError(f"another build has written to {self._destination}. Try again.")
            folder = self._unfinished or self._begin(files or {}, sources)
            try:
                yield folder
            except GensimError as error:
                # A first run would only fail again. Earlier work is the user's to give up.
                if not (isinstance(error, InterruptionError) or self._unfinished):
                    shutil.rmtree(self._top, ignore_errors=True)
                raise
            check_destination(self._destination, force=self._force)  # Something may have arrived.
            keep_permissions(self._final, folder / NEW)
            self._swap(folder)

    def _begin(self, files: Mapping[str, bytes], sources: Iterable[Path]) -> Path:
        for path in filter(Path.is_dir, self._top.iterdir()):
            shutil.rmtree(path)
        digests = b"".join(hashlib.sha256(content).digest() for content in files.values())
        folder = self._top / hashlib.sha256(digests).hexdigest()[:24]
        for part in _PARTS:
            (folder / NEW / part).mkdir(parents=True)
        keep_permissions(self._final, folder / NEW)  # Before any secret is in it.
        for name, content in files.items():
            (folder / NEW / "private" / name).write_bytes(content)
        write_text(folder / _REQUEST, json.dumps(requests.record(self._recipe, sources)))
        return folder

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
            lock = self._acquired()
        except filelock.Timeout:
            raise ReleaseError(
                f"another build is writing to {self._destination}. Wait for it, or choose another "
                f"folder with -o. If none is running, delete the lock files in {self._top}."
            ) from None
        with lock:
            yield

    def _acquired(self) -> Any:
        try:
            return filelock.FileLock(self._top / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise
        except (NotImplementedError, OSError):  # Some network file systems have no flock.
            return filelock.SoftFileLock(self._top / "lock.soft").acquire(blocking=False)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ReleaseError(
                f"{self._destination}: cannot write the release ({error.strerror or error}). Mend "
                "that, and the same command goes on. Or choose another folder with -o."
            ) from None
