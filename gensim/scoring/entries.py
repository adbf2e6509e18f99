"""`score`: a submission's figures, whatever the kind of release."""

import math
from collections.abc import Mapping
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
        For predictions, ``{"sets": {name: {"tscore", "fscore", ...}}, "mean_tscore"}``. For video,
        ``{"rmse", "frame_rmse", ...}``. For a graph, what `score_graph` returns.
    """
    opened, source = open_release(release), as_path(submission)
    if opened.kind == "video":
        from causal_gensim.scoring.video import submitted_errors, video_figures

        return video_figures(opened, submitted_errors(opened, source))
    if opened.kind in ("graph", "series") or is_graph_file(source):
        return score_graph_entry(opened, source)
    if not opened.sets:
        raise ReleaseError(f"{opened.path} has no test set, so no predictions to score.")
    entry = Entry(opened, source)
    return with_mean({name: entry.answer(name).figures for name in opened.sets})


def with_mean(sets: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    tscores = [figures["tscore"] for figures in sets.values()]
    return {
        "sets": sets,
        "mean_tscore": None if None in tscores else math.fsum(tscores) / len(sets),
    }
