"""A submission's predictions and feature lists, and their figures on each test set."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, final

import numpy as np

from causal_gensim.formats.text import MIB, decode
from causal_gensim.noise.errors import SubmissionError, located
from causal_gensim.noise.records import Floats
from causal_gensim.releases.release import RELEVANCE, Release
from causal_gensim.scoring import metrics
from causal_gensim.scoring.archives import collect
from causal_gensim.scoring.parsing import parse_features, parse_predictions

T = TypeVar("T")

BYTES_PER_NUMBER = 64


class Answer(NamedTuple):
    """What counts in one test set: the predictions of the best column, and the features it used."""

    predictions: Floats
    used: list[int] | None
    figures: dict[str, Any]


def file_limits(release: Release) -> dict[str, int]:
    """Return the files that a submission may hold, each with its largest size."""
    manifest, limits = release.manifest, {}
    columns = max(len(manifest["task"]["states"]), len(metrics.nested_sizes(manifest["features"])))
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


@final
class Entry:
    def __init__(self, release: Release, source: Path) -> None:
        self.release, self.source = release, source
        with located(source, SubmissionError):
            self.found = collect(source, limits := file_limits(release))
            for name in self.found.others:
                if (meant := name.rpartition(".")[0]) in limits and not self.has(meant):
                    raise SubmissionError(f"{name} has one suffix too many. Rename it {meant}.")
        self.kinds = [row["kind"] for row in release._table("columns")]
        # Training predictions are optional, but one set without them is an oversight.
        self.trains = any(self.has(f"{name}_train.predict") for name in release.sets)

    def answer(self, name: str) -> Answer:
        kind, (listed, ranked) = self.release.kind, self.feature_list(name)
        sizes = metrics.nested_sizes(len(listed)) if listed and ranked else [len(listed or ())]
        truth, columns = self._columns(f"{name}_test", len(sizes))
        with located(self.source / f"{name}_test.predict"):
            best, test = metrics.best_column(kind, truth, columns)
        train = None
        if self.trains:
            labels, own = self._columns(f"{name}_train", len(sizes))
            with located(self.source / f"{name}_train.predict"):
                train = metrics.tscore(kind, labels, own[best if len(own) == len(columns) else -1])
        used = listed and listed[: sizes[best if test and len(columns) > 1 else -1]]
        figures = {
            "tscore": test.value if test else None,
            "tscore_error": test.error if test else None,
            "tscore_unbiased": metrics.unbiased_tscore(kind, truth, columns)
            if len(columns) > 1
            else test and test.value,
            "dscore": train.value if train else None,
        }
        return Answer(
            columns[best], used, figures | self.list_figures(name, listed, used, ranked=ranked)
        )

    def list_figures(
        self, name: str, listed: list[int] | None, used: list[int] | None, *, ranked: bool
    ) -> dict[str, Any]:
        probed = "probe" in self.kinds
        keys = (
            "fscore",
            "fnum",
            "new_fscore",
            "precision",
            "recall",
            *("probe_share", "fdr") * probed,
        )
        if listed is None or used is None:
            return dict.fromkeys(keys)
        levels = [self.release._features(name, level) for level in RELEVANCE]
        precision, recall, f_measure = metrics.relevance(used, levels)
        values = [metrics.fscore(listed, levels[0], len(self.kinds), ranked=ranked), len(used)]
        values += [precision if probed else f_measure, precision, recall]
        if probed:
            values += metrics.probe_rates([self.kinds[number - 1] for number in used], self.kinds)
        return dict(zip(keys, values, strict=True))

    def feature_list(self, name: str) -> tuple[list[int] | None, bool]:
        """Return the features listed for a set, if any, and whether they are ranked."""
        given = [file for file in (f"{name}_feat.ulist", f"{name}_feat.slist") if self.has(file)]
        if len(given) == 2:
            raise SubmissionError(f"{self.source}: it holds both {' and '.join(given)}. Keep one.")
        if not given:
            return None, False
        listed = self._parse(given[0], lambda text: parse_features(text, len(self.kinds)))
        return listed, given[0].endswith("slist")

    def has(self, file: str) -> bool:
        return file.lower() in self.found.files

    def _columns(self, stem: str, subsets: int) -> tuple[Floats, list[Floats]]:
        """Return the truth, and the predictions for each nested subset that has any."""
        truth, classes = self.release._targets(stem), len(self.release.manifest["task"]["states"])
        multiclass = self.release.kind == "multiclass"
        widths = {classes} if multiclass else {1, subsets}
        values = self._parse(
            f"{stem}.predict", lambda text: parse_predictions(text, rows=len(truth), widths=widths)
        )
        return truth, [values] if multiclass else list(np.ascontiguousarray(values.T))

    def _parse(self, file: str, parse: Callable[[str], T]) -> T:
        if not self.has(file):
            near = difflib.get_close_matches(file.lower(), self.found.others, n=1, cutoff=0.8)
            remedy = f"If {near[0]} is meant, rename it." if near else "Add it."
            raise SubmissionError(f"{self.source}: {file} is missing. {remedy}")
        place, content = self.found.files[file.lower()]
        with located(self.source / place, SubmissionError):
            return parse(decode(content))
