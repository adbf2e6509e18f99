"""The two rules of the 2008 challenge, checked by running an entry's training and test programs.

1. Each test example is predicted alone, from what the training data taught.
2. Predictions use only the declared features.
"""

import math
import secrets
import shutil
from pathlib import Path
from typing import Any, final

import numpy as np

from causal_gensim.execution.processes import Process
from causal_gensim.execution.workspaces import Workspace
from causal_gensim.formats.writers import number_lines
from causal_gensim.noise.errors import GensimError, SubmissionError, located
from causal_gensim.noise.records import Floats
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.progress import Advance
from causal_gensim.reports.results import Scores
from causal_gensim.tasks.base import CodeRules, Limits, stored_recipe
from causal_gensim.tasks.prediction import planning, tscores
from causal_gensim.tasks.prediction.entries import Answer, Entry
from causal_gensim.tasks.prediction.scoring import with_means
from causal_gensim.tasks.tabular.plan import Split, TabularPlan

TOLERANCE = 0.01
"""Two sets of predictions are the same if they differ by this share of their spread."""
FRESH_SDS = 4.75
"""An honest entry falls so far on fresh rows once in a million times."""
REPEATS = 200
_ROWS = 1024


def rules(release: StoredRelease) -> CodeRules:
    if not release.manifest.sets:
        raise GensimError(f"{release.path} has nothing to predict, so no code to run. Use score.")
    endings = ("test.predict", "feat.ulist", "feat.slist")
    files = [f"{name}_{ending}" for name in release.manifest.sets for ending in endings]
    return CodeRules("test.sh", 3600, files, ("Tscore", "mean_tscore"))


def run(
    release: StoredRelease, space: Workspace, kept: Path, limits: Limits, advance: Advance
) -> Scores:
    checker = RuleChecker(release, space, limits)
    return checker.check(kept, advance) | {"cpu_seconds": checker.used}


@final
class RuleChecker:
    def __init__(self, release: StoredRelease, space: Workspace, limits: Limits) -> None:
        self.release, self.space, self.used = release, space, 0.0
        self._limits = limits
        self._rng = np.random.default_rng()

    def check(self, kept: Path, progress: Advance) -> Scores:
        """Return the scores of the programs' own predictions, which are left in `kept`."""
        release, submitted = self.release, Entry(self.release, self.space.code)
        claims = any(submitted.has(f"{name}_test.predict") for name in release.manifest.sets)
        claimed = {name: submitted.answer(name) for name in release.manifest.sets if claims}
        for path in list(self.space.code.rglob("*")):  # The programs must not replay them.
            if path.suffix.lower() == ".predict" and path.is_file():
                path.unlink()
        fresh, sets, violations = self._fresh_plan(), {}, []
        for k, name in enumerate(release.manifest.sets):
            split = fresh.sets[k].split if fresh else None
            with located(name):
                sets[name], broken = self._check_set(
                    name, submitted, claimed.get(name), split, kept
                )
            violations += [f"{name}: {text}" for text in broken]
            progress(k + 1, len(release.manifest.sets))
        result = with_means(release, sets)
        if violations:
            result["mean_tscore"] = result["mean_tscore_unbiased"] = None
        return result | {"violations": violations}

    def _check_set(
        self, name: str, submitted: Entry, claimed: Answer | None, fresh: Split | None, kept: Path
    ) -> tuple[dict[str, Any], list[str]]:
        kind, learned = self.release.manifest.kind, self._train(name)
        listed, ranked = submitted.feature_list(name)
        if listed is None:
            listed, ranked = Entry(self.release, learned).feature_list(name)
        if listed is None:
            raise SubmissionError(f"no features are declared. Give or write {name}_feat.ulist.")
        used = claimed.used if claimed and claimed.used is not None else listed
        cells, truth = self.release.examples(f"{name}_test")
        cells = cells[:, np.array(used, int) - 1]
        predictions, broken = self._predict(name, learned, cells), []
        again = self._rng.permutation(len(cells))[:REPEATS]
        repeated = self._predict(name, learned, cells[again])
        if _differ(repeated, predictions[again], predictions.std()):
            broken.append(
                "an example's prediction changes with the examples before it, or at random."
            )
        if claimed and _differ(said := claimed.predictions(), predictions, said.std()):
            broken.append(
                "the submitted predictions are not those of its programs, given one example at a "
                "time and only the declared features."
            )
        own, novel = tscores.tscore(kind, truth, predictions), None
        if fresh and own:
            blocks = (
                fresh.block(k, min(_ROWS, fresh.rows - k)) for k in range(0, fresh.rows, _ROWS)
            )
            parts = [(block.cells[np.array(used, int) - 1].T, block.targets) for block in blocks]
            rows, labels = map(np.concatenate, zip(*parts, strict=True))
            guesses = self._predict(name, learned, rows)
            if novel := tscores.tscore(kind, labels, guesses):
                pairs = (truth, predictions), (labels, guesses)
                variance = sum((tscores.influences(kind, *pair) ** 2).sum() for pair in pairs)
                if own.value - novel.value > FRESH_SDS * math.sqrt(variance) + 1 / len(labels):
                    broken.append(
                        f"it knows the test set: on fresh rows it falls from {own.value:.3f} to "
                        f"{novel.value:.3f}."
                    )
        np.savetxt(kept / f"{name}_test.predict", predictions, fmt="%.17g")
        np.savetxt(kept / f"{name}_feat.{'slist' if ranked else 'ulist'}", used, fmt="%d")
        value, error = own or (None, None)
        figures = {
            "tscore": value,
            "tscore_error": error,
            "tscore_unbiased": value,
            "submitted_tscore": claimed.figures["tscore"] if claimed else None,
            "fresh_tscore": novel.value if novel else None,
        }
        if claimed and claimed.best is not None:
            # The features of the best nested column were chosen on these very rows.
            figures["tscore_unbiased"] = claimed.figures["tscore_unbiased"]
        return figures | submitted.list_figures(name, listed, used, ranked=ranked), broken

    def _fresh_plan(self) -> TabularPlan | None:
        """Return new test rows from the same model. A real table has none to give."""
        if not self.release.has(MODEL):
            return None
        phase = {"phase": secrets.token_hex(16)}
        return planning.plan(*stored_recipe(self.release, planning, phase))

    def _train(self, name: str) -> Path:
        inputs, learned = self.space.root / f"{name}-input", self.space.root / f"{name}-model"
        inputs.mkdir()
        learned.mkdir()
        for file in self.release.manifest.files:
            if file.startswith((f"public/{name}_train.", f"public/{name}_feat.")):
                (copy := inputs / file.removeprefix("public/")).parent.mkdir(exist_ok=True)
                shutil.copyfile(self.release.file(file), copy)
        with located("train.sh"), self._start("train.sh", name, inputs, learned) as program:
            self.used += program.finish().cpu_seconds
        return learned

    def _predict(self, name: str, learned: Path, cells: Floats) -> Floats:
        """Show the examples one at a time, in a random order, and return the answers in theirs."""
        classes = self.release.manifest.n_classes
        width = classes if self.release.manifest.kind == "multiclass" else 1
        order, answers = self._rng.permutation(len(cells)), np.empty((len(cells), width))
        whole = bool((np.nan_to_num(cells) % 1 == 0).all())
        with (
            located("test.sh"),
            self._start("test.sh", name, learned, str(cells.shape[1])) as program,
        ):
            for rows in np.array_split(order, -(-len(order) // _ROWS)):
                text = "\n" * len(rows)
                if cells.size:
                    text = bytes(number_lines(cells[rows].T, " ", whole=whole)).decode()
                for row, line in zip(rows, text.splitlines(), strict=True):
                    answers[row] = _numbers(program, line, width)
            self.used += program.finish().cpu_seconds
        return answers if width > 1 else answers[:, 0]

    def _start(self, *command: str | Path) -> Process:
        return Process(
            ("bash", *command),
            cwd=self.space.code,
            env=self.space.env | {"PYTHONUNBUFFERED": "1"},
            cpu_seconds=self._limits.cpu_seconds - self.used,
            timeout=self._limits.timeout,
        )


def _numbers(program: Process, line: str, width: int) -> list[float]:
    answer = program.ask(line)
    try:
        values = [float(word) for word in answer.replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) != width or not all(map(math.isfinite, values)):
        raise program.failure(
            f"it answered {answer!r:.60}. Print {width} finite number(s) for each line."
        )
    return values


def _differ(a: Floats, b: Floats, spread: float) -> bool:
    return bool(np.sqrt(((a - b) ** 2).mean()) > TOLERANCE * spread + 1e-6 * abs(a).mean())
