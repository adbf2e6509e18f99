"""Finding each entrant's entries, and scoring the last complete one."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from causal_gensim.formats.text import natural_order
from causal_gensim.noise.errors import GensimError, ReleaseError, SubmissionError, listing
from causal_gensim.noise.records import Floats
from causal_gensim.releases.release import Release
from causal_gensim.scoring.entries import with_means
from causal_gensim.scoring.graph_entries import is_graph_file, score_graph_entry
from causal_gensim.scoring.predictions import Entry

_ARCHIVE = re.compile(
    r"(?i)\.(zip|tar|t[gbx]z2?|gz|bz2|xz|zst|rar|7z)$"
)  # Those that we cannot read are listed as failed.
_PART = re.compile(r"(?i).*\.(predict|[us]list)|y\d+\.h5")


class Standing(NamedTuple):
    entry: Path
    score: float
    figures: dict[str, Any]
    influences: Floats | None
    """Each independent test unit's part in the score's sampling error."""


class IncompleteError(SubmissionError):
    """An entry has scores on some test sets, and nothing for the others."""

    def __init__(self, missing: list[str], figures: dict[str, Any]) -> None:
        super().__init__(f"it is not complete: it has nothing for {listing(missing)}.")
        self.figures = figures


def printable(name: str) -> str:
    """Spell out the bytes of a file's name that are not UTF-8, as in caf\\xe9."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _children(folder: Path, graphs: bool) -> list[Path]:
    shown = (p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))
    found = (
        p for p in shown if p.is_dir() or _ARCHIVE.search(p.name) or (graphs and is_graph_file(p))
    )
    return sorted(found, key=lambda path: (natural_order(_stem(path)), path.name))


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else re.sub(r"(?i)(\.tar)?\.\w+$", "", path.name)


def entrants(folder: Path, *, graphs: bool) -> dict[str, list[Path]]:
    """Return each entrant's entries, oldest first. With `graphs`, a lone file can be an entry."""
    found: dict[str, list[Path]] = {}
    for path in _children(folder, graphs) if folder.is_dir() else ():
        single = not path.is_dir() or any(_PART.fullmatch(part.name) for part in path.iterdir())
        name = printable(path.name if printable(_stem(path)) in found else _stem(path))
        found[name] = [path] if single else _children(path, graphs) or [path]
    if not found:
        raise GensimError(
            f"{folder} holds no entries. Give it a folder or archive for each entrant."
        )
    return found


def last_complete(
    release: Release, entries: list[Path]
) -> tuple[Standing | None, dict[Path, GensimError]]:
    """Return the newest entry that scores, and why each newer one does not."""
    failures: dict[Path, GensimError] = {}
    for entry in reversed(entries):
        try:
            return _standing(release, entry), failures
        except ReleaseError:
            raise
        except GensimError as error:
            failures[entry] = error
    return None, failures


def _standing(release: Release, source: Path) -> Standing:
    if release.kind == "video":
        from causal_gensim.planning.video_plan import STEPS_PER_CLIP
        from causal_gensim.scoring.video import submitted_errors

        errors = submitted_errors(release, source)
        steps, rmse = errors.mean(axis=1), float(np.sqrt(errors.mean()))
        clips = np.bincount(np.arange(len(steps)) // STEPS_PER_CLIP, steps - steps.mean())
        figures = {"frame_rmse": float(np.sqrt(errors).mean())}
        return Standing(
            source,
            rmse,
            figures,
            clips / (2 * len(steps) * (rmse or 1)) if len(clips) > 1 else None,
        )
    if release.kind in ("graph", "series"):
        found = score_graph_entry(release, source, distances=False)
        return Standing(
            source, found["shd"], {key: found[key] for key in ("precision", "recall", "f1")}, None
        )
    answers = Entry(release, source, public=True).answers()
    result = (
        with_means(release, {name: answer.figures for name, answer in answers.items()})
        if answers
        else {}
    )
    figures = {name: answer.figures["tscore_unbiased"] for name, answer in answers.items()}
    if not answers or None in figures.values():
        raise ReleaseError(
            f"{release.path} has no test set, or one of a single class, so none can rank."
        )
    if missing := result["missing_sets"]:
        raise IncompleteError(missing, figures)
    parts = [
        answer.influences(release.kind, release._targets(f"{name}_test"))
        for name, answer in answers.items()
    ]
    return Standing(
        source,
        result["mean_tscore_unbiased"],
        {"mean_tscore": result["mean_tscore"], **figures},
        np.concatenate(parts) / len(parts),
    )
