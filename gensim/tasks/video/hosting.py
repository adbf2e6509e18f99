"""Hosting a video task, whose entries are code."""

import hashlib
import hmac
from pathlib import Path

from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import SubmissionError
from causal_gensim.releases.accepted import public_files
from causal_gensim.releases.excerpts import check_phases, digests, write_excerpt
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.results import Scores
from causal_gensim.tasks.base import Column
from causal_gensim.tasks.video.stream import PUBLIC_CLAMPS, TRAIN_CLAMPS

IMAGE = "tensorflow/tensorflow:2.17.0"
"""It has Python 3.11, NumPy 1.26 and h5py. Codabench's own image has no h5py."""


_FOR_CODE = ("public/train/", PUBLIC_CLAMPS, TRAIN_CLAMPS)


def columns(release: StoredRelease) -> dict[str, Column]:
    return {"rmse": Column("rmse", higher_is_better=False)}


def check_final(first: StoredRelease, final: StoredRelease) -> None:
    trained = digests(first, "public/train/") <= digests(final, "public/train/")
    footage = not (first.has(MODEL) or final.has(MODEL))
    shared = digests(first, "private/adapt/") & digests(final, "private/adapt/")
    check_phases(together=trained or footage, same_answers=bool(shared))


def is_withheld_in_final(name: str) -> bool:
    """These show the first phase's stream."""
    return name.startswith((*_FOR_CODE, "public/preview."))


def write_reference(release: StoredRelease, folder: Path) -> None:
    """Write the key that signs the RMSE. Only someone with the whole stream could work it out."""
    key = hashlib.sha256("".join(sorted(digests(release, "private/adapt/"))).encode())
    write_text(folder / "key", key.hexdigest())


def write_ingestion(release: StoredRelease, folder: Path) -> Path:
    stream = [file for file in release.manifest.files if file.startswith("private/adapt/")]
    shown = [file for file in public_files(release) if file.startswith(_FOR_CODE)]
    write_excerpt(release, [*shown, *stream], folder / "release", ("steps", "horizon"))
    write_reference(release, folder)
    return Path(__file__).with_name("ingest.py")


def hosted_scores(reference: Path, entry: Path) -> Scores:
    """The ingestion program has measured the RMSE, and signed it."""
    path = entry / "rmse.txt"
    figure, _, signature = (path.read_bytes() if path.is_file() else b"").partition(b" ")
    expected = hmac.digest((reference / "key").read_bytes(), figure, "sha256").hex()
    if not hmac.compare_digest(signature, expected.encode()):
        raise SubmissionError("Its code did not run to the end. Try it with `gensim run`.")
    return {"rmse": float(figure)}
