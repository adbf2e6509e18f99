"""`score`: a submission's figures on each test set of a release."""

import csv
import difflib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from causal_gensim.formats.text import MIB, PathLike, decode
from causal_gensim.noise.errors import ReleaseError, SubmissionError, located
from causal_gensim.noise.records import Floats
from causal_gensim.releases.release import Release, open_release
from causal_gensim.scoring.archives import Found, collect
from causal_gensim.scoring.metrics import (
    Measure,
    auc,
    fscore,
    multiclass_auc,
    nested_sizes,
    probe_rates,
    r_squared,
)
from causal_gensim.scoring.parsing import parse_features, parse_predictions

T = TypeVar("T")
BYTES_PER_NUMBER = 64


def score(release: PathLike | Release, submission: PathLike) -> dict[str, Any]:
    """Score a folder, .zip or .tar.gz of predictions and feature lists.

    Returns
    -------
    dict
        ``{"sets": {name: {"tscore", "tscore_error", "dscore", "fscore", "fnum"}}, "mean_tscore"}``.
        With probes, each set also has ``"probe_share"`` and ``"fdr"``.
        A video gives ``{"rmse", "frame_rmse", "horizon_rmse", "skill", ...}``.
        A score that is undefined, or whose optional file is absent, is None.
    """
    opened, source = open_release(release), Path(submission).expanduser()
    if opened.kind == "video":
        from causal_gensim.forecasting.scores import submitted_errors, video_figures

        return video_figures(opened, submitted_errors(opened, source))
    if not opened.sets or opened.manifest["task"]["target"] is None:
        raise ReleaseError(
            f"{opened.path} has no target or no test set, so no predictions to score."
        )
    with located(source, SubmissionError):
        found = collect(source, limits := _limits(opened))
    for name in found.others:
        if (meant := name.rpartition(".")[0]) in limits and meant not in found.files:
            raise SubmissionError(f"{source}: {name} has one suffix too many. Rename it {meant}.")
    entry = _Entry(opened, source, found)
    sets = {name: entry.score_set(name) for name in opened.sets}
    tscores = [figures["tscore"] for figures in sets.values()]
    return {
        "sets": sets,
        "mean_tscore": None if None in tscores else math.fsum(tscores) / len(sets),
    }


def _limits(release: Release) -> dict[str, int]:
    """Return the files that a submission may hold, each with its largest size."""
    manifest, limits = release.manifest, {}
    columns = max(len(manifest["task"]["states"]), len(nested_sizes(manifest["features"])))
    for name, test in manifest["sets"].items():
        counts = {
            "test.predict": test["rows"] * columns,
            "train.predict": manifest["train_rows"] * columns,
            "feat.ulist": manifest["features"],
            "feat.slist": manifest["features"],
        }
        for ending, count in counts.items():
            limits[f"{name}_{ending}".lower()] = MIB + BYTES_PER_NUMBER * count
    return limits


class _Entry:
    def __init__(self, release: Release, source: Path, found: Found) -> None:
        self.release, self.source, self.found = release, source, found
        self.task = release.manifest["task"]
        with release._file("private/columns.csv").open(encoding="utf-8", newline="") as file:
            self.kinds = [row["kind"] for row in csv.DictReader(file)]
        # Training predictions and lists are optional, but one set without them is an oversight.
        self.trains = any(self._has(f"{name}_train.predict") for name in release.sets)

    def score_set(self, name: str) -> dict[str, Any]:
        listed, ranked = self._feature_list(name)
        sizes = nested_sizes(len(listed)) if listed and ranked else [len(listed or ())]
        tests = self._measures(f"{name}_test", len(sizes))
        best = max(range(len(tests)), key=lambda k: (tests[k] or (0,))[0])
        trains = self._measures(f"{name}_train", len(sizes)) if self.trains else [None]
        test, train = tests[best], trains[best if len(trains) == len(tests) else -1]
        good, n_features = self.release._features(name, "good"), self.release.manifest["features"]
        figures: dict[str, Any] = {
            "tscore": test.value if test else None,
            "tscore_error": test.error if test else None,
            "dscore": train.value if train else None,
            "fscore": None if listed is None else fscore(listed, good, n_features, ranked=ranked),
            "fnum": None if listed is None else sizes[best if test and len(tests) > 1 else -1],
        }
        if "probe" in self.kinds:
            used = [self.kinds[number - 1] for number in (listed or [])[: figures["fnum"]]]
            figures["probe_share"], figures["fdr"] = probe_rates(used, self.kinds)
        return figures

    def _feature_list(self, name: str) -> tuple[list[int] | None, bool]:
        given = [file for file in (f"{name}_feat.ulist", f"{name}_feat.slist") if self._has(file)]
        if len(given) == 2:
            raise SubmissionError(f"{self.source}: it holds both {' and '.join(given)}. Keep one.")
        if not given:
            return None, False
        n_features = self.release.manifest["features"]
        listed = self._parse(given[0], lambda text: parse_features(text, n_features))
        return listed, given[0].endswith("slist")

    def _measures(self, stem: str, subsets: int) -> list[Measure | None]:
        """Score a prediction file: one measure for each nested subset that it has a column for."""
        truth = self.release._targets(stem)
        multiclass = self.task["kind"] == "multiclass"
        widths = {len(self.task["states"])} if multiclass else {1, subsets}
        predictions: Floats = self._parse(
            f"{stem}.predict", lambda text: parse_predictions(text, rows=len(truth), widths=widths)
        )
        if multiclass:
            return [multiclass_auc(truth, predictions)]
        if self.task["kind"] == "regression":
            with located(self.source / f"{stem}.predict"):
                return [r_squared(truth, column) for column in predictions.T]
        return [auc(truth > 0, column) for column in predictions.T]

    def _has(self, file: str) -> bool:
        return file.lower() in self.found.files

    def _parse(self, file: str, parse: Callable[[str], T]) -> T:
        if not self._has(file):
            near = difflib.get_close_matches(file.lower(), self.found.others, n=1, cutoff=0.8)
            remedy = f"If {near[0]} is meant, rename it." if near else "Add it."
            raise SubmissionError(f"{self.source}: {file} is missing. {remedy}")
        place, content = self.found.files[file.lower()]
        with located(self.source / place, SubmissionError):
            return parse(decode(content))
