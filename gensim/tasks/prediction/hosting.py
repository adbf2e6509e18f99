"""Hosting a prediction task."""

from pathlib import Path

from causal_gensim.noise.errors import ReleaseError, SubmissionError, listing
from causal_gensim.releases.excerpts import check_phases, digests, write_excerpt
from causal_gensim.releases.release import open_stored
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.results import Scores
from causal_gensim.tasks.base import Column
from causal_gensim.tasks.prediction.scoring import RANKING, prediction_figures


def columns(release: StoredRelease) -> dict[str, Column]:
    from causal_gensim.tasks.tabular.verifying import unscorable  # It needs more than NumPy.

    sets = release.manifest.sets
    if reason := next(unscorable(release), None):
        raise ReleaseError(f"{release.path}: {reason}")
    if not sets:
        raise ReleaseError(f"{release.path} has no test set, so nothing to score.")
    if release.data_name(f"{sets[0]}_test").startswith("private/"):
        raise ReleaseError(
            f"{release.path} keeps its test data private, and a bundle for tables takes "
            "predictions. Build it without private_test_data, or take code with `gensim run`."
        )
    found = {key: Column(key) for key in RANKING.averaged}
    for own in (Column("tscore"), Column("dscore"), Column("fnum", None, False, 0)):
        for k, name in enumerate(sets):
            found[f"{release.manifest.name[:22]}{k}_{own.figure}"] = own._replace(test_set=name)
    return found


def check_final(first: StoredRelease, final: StoredRelease) -> None:
    def alike(start: str) -> bool:
        return digests(first, start) == digests(final, start)

    check_phases(
        together=first.manifest.sets == final.manifest.sets
        and alike(f"public/{first.train_stem()}."),
        same_answers=any(alike(f"public/{name}_test.") for name in first.manifest.sets),
    )


def write_reference(release: StoredRelease, folder: Path) -> None:
    endings = ("_train.targets", "_test.targets", "_development.targets")
    files = [file for file in release.manifest.files if file.endswith(endings)]
    write_excerpt(release, files, folder, ("features", "train_rows"))


def hosted_scores(reference: Path, entry: Path) -> Scores:
    result = prediction_figures(open_stored(reference), entry, public=True)
    if missing := result["missing_sets"]:
        raise SubmissionError(
            f"It has no predictions for {listing(missing)}. An entry needs every test set to rank."
        )
    return result
