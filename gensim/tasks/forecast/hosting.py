"""Hosting a forecasting task."""

from pathlib import Path

from causal_gensim.releases.excerpts import write_excerpt
from causal_gensim.releases.release import open_stored
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.results import Scores
from causal_gensim.tasks.base import Column
from causal_gensim.tasks.forecast.scoring import CLAMPS, FUTURES, SCALES, score
from causal_gensim.tasks.prediction.hosting import check_final as check_final


def columns(release: StoredRelease) -> dict[str, Column]:
    return {key: Column(key, higher_is_better=False) for key in ("rmse", "rmse_error")}


def write_reference(release: StoredRelease, folder: Path) -> None:
    files = [file.format(release.manifest.sets[0]) for file in (CLAMPS, FUTURES, SCALES)]
    write_excerpt(release, files, folder, ("features", "train_rows"))


def hosted_scores(reference: Path, entry: Path) -> Scores:
    return score(open_stored(reference), entry)
