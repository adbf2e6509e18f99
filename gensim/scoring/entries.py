"""`score`: a submission's figures, whatever the kind of release."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from causal_gensim.formats.text import PathLike, as_path
from causal_gensim.noise.errors import ReleaseError
from causal_gensim.releases.release import Release, open_release
from causal_gensim.scoring.graph_entries import is_graph_file, score_graph_entry
from causal_gensim.scoring.predictions import Entry


def score(release: PathLike | Release, submission: PathLike) -> dict[str, Any]:
    """Score a folder, .zip or .tar.gz of predictions, or a graph file.

    docs/scores.md defines the figures. One that is undefined, or whose optional file is absent, is
    None.

    Returns
    -------
    dict
        For predictions, ``{"sets": {name: {"tscore", "fscore", ...}}, "mean_tscore",
        "mean_tscore_unbiased", "missing_sets"}``. For video, ``{"rmse", "frame_rmse", ...}``. For a
        graph, what `score_graph` returns.
    """
    opened, source = open_release(release), as_path(submission)
    if opened.kind == "video":
        from causal_gensim.scoring.video import submitted_errors, video_figures

        return video_figures(opened, submitted_errors(opened, source))
    if opened.kind in ("graph", "series") or is_graph_file(source):
        return score_graph_entry(opened, source)
    if not opened.sets:
        raise ReleaseError(f"{opened.path} has no test set, so no predictions to score.")
    return prediction_figures(opened, source)


def prediction_figures(release: Release, source: Path, *, public: bool = False) -> dict[str, Any]:
    """With `public`, only what entrants may see: nothing that depends on a private list."""
    answers = Entry(release, source, public=public).answers()
    return with_means(release, {name: answer.figures for name, answer in answers.items()})


def with_means(release: Release, sets: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """An entry that leaves out a test set has no mean."""
    missing = [name for name in release.sets if name not in sets]
    result: dict[str, Any] = {"sets": sets}
    for key in ("tscore", "tscore_unbiased"):
        values = [figures[key] for figures in sets.values()]
        defined = not (missing or None in values)
        result[f"mean_{key}"] = math.fsum(values) / len(values) if defined else None
    return result | {"missing_sets": missing}
