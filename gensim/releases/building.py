"""`build`: from a recipe to a release on disk."""

import logging
import math
import shutil
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.formats.models import model_text
from causal_gensim.formats.text import PathLike, write_text
from causal_gensim.formats.writers import WRITERS, number_lines
from causal_gensim.generators.engine import batch_rows, in_order, spans, thread_count
from causal_gensim.recipes.loading import load_recipe, recipe_text
from causal_gensim.releases.features import public_fields
from causal_gensim.releases.manifest import write_manifest
from causal_gensim.releases.plan import Plan, Split, plan_release
from causal_gensim.releases.readme import readme
from causal_gensim.releases.release import Release, open_release
from causal_gensim.releases.staging import check_destination, staged
from causal_gensim.releases.truth import summary, truth_files

log = logging.getLogger(__name__)
DEFAULT_FOLDER = Path("datasets_out")


def build(
    recipe: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    format: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Release:
    """Build a release, and return it opened.

    Parameters
    ----------
    recipe
        A preset's name, a YAML file, or a mapping of recipe keys.
    out
        The folder to create; by default ``datasets_out/<name>``.
    seed, format
        Short for the same keys in `overrides`. With no seed anywhere, 128 bits are drawn.
    overrides
        Recipe keys to change. Dots reach nested keys: ``{"test_sets.1.disclosed": False}``.
    workers
        Threads; by default one for each core. The files do not depend on it.
    force
        Replace a release at `out`. No other folder is ever replaced.
    progress
        Called with the rows written so far and the total.
    """
    shortcuts = {k: v for k, v in (("seed", seed), ("format", format)) if v is not None}
    wanted, origin = load_recipe(recipe, {**(overrides or {}), **shortcuts})
    destination = DEFAULT_FOLDER / wanted.name if out is None else Path(out).expanduser()
    threads = thread_count(workers)
    check_destination(destination, force=force)
    plan = plan_release(wanted, origin)
    final = destination.resolve()  # The working folder may be the one that is replaced.
    with staged(destination, force=force) as root:
        _Build(plan, root, threads, progress or (lambda done, total: None)).write()
    log.info("%s.", plan.task.describe())
    return open_release(final)


@dataclass
class _Totals:
    """What a `.param` file says of one split."""

    checksum: float = 0.0
    classes: Counter[int] = field(default_factory=Counter)


@dataclass
class _Build:
    plan: Plan
    root: Path
    workers: int
    progress: Callable[[int, int], None]
    done: int = 0

    def write(self) -> None:
        plan, public, private = self.plan, self.root / "public", self.root / "private"
        suffix = WRITERS[plan.recipe.format].suffix
        first = f"{plan.sets[0].name if plan.sets else plan.recipe.name}_train"
        train = self._split(plan.train, public / f"{first}{suffix}", public / f"{first}.targets")
        for test in plan.sets:
            for ending in (suffix, ".targets") * (test is not plan.sets[0]):
                shutil.copyfile(public / f"{first}{ending}", public / f"{test.name}_train{ending}")
            folder = private if plan.recipe.private_test_data else public
            data, targets = f"{test.name}_test{suffix}", f"{test.name}_test.targets"
            totals = self._split(test.split, folder / data, private / targets)
            write_text(public / f"{test.name}.param", self._param(train, totals, test.split.rows))
            if not test.blanket:
                log.warning("In %s no feature tells anything about the target.", test.name)
        texts = {
            **truth_files(plan),
            "public/README.md": readme(plan),
            "private/model.json": model_text(plan.model),
            "private/recipe.yaml": recipe_text(plan.recipe),
        }
        for name, text in texts.items():
            write_text(self.root / name, text)
        write_manifest(self.root, summary(plan), workers=self.workers)

    def _split(self, split: Split, data: Path, targets: Path) -> _Totals:
        plan, totals = self.plan, _Totals()
        fields = public_fields(plan.features, show_names=plan.recipe.show_names)
        all_rows = plan.train.rows + sum(test.split.rows for test in plan.sets)
        jobs = spans(split.rows, batch_rows(16 * len(plan.model.mechanisms) + 16 * len(fields)))
        with (
            closing(WRITERS[plan.recipe.format](data, fields)) as writer,
            targets.open("wb") as file,
        ):

            def encode(span: tuple[int, int]) -> tuple[Any, Any, float]:
                block = split.block(*span)
                checksum = math.fsum(block.cells.sum(axis=0, dtype=np.float64).tolist())
                return writer.encode(block.cells), block.targets, checksum

            for encoded, labels, checksum in in_order(encode, jobs, self.workers):
                writer.append(encoded)
                file.write(number_lines(labels[np.newaxis], " ", whole=True))
                totals.checksum += checksum
                totals.classes.update(
                    dict(zip(*np.unique(labels, return_counts=True), strict=True))
                )
                self.done += len(labels)
                self.progress(self.done, all_rows)
        if len(totals.classes) < 2:
            log.warning("%s holds one class only, so no score is defined on it.", targets.name)
        return totals

    def _param(self, train: _Totals, test: _Totals, test_rows: int) -> str:
        binary = self.plan.task.kind == "binary"
        counts = f"{train.classes[1]}\t{train.classes[-1]}" if binary else "-\t-"
        test_sum = "-" if self.plan.recipe.private_test_data else f"{test.checksum:.2f}"
        return (
            "Data type: non-sparse\n"
            f"Number of features: {len(self.plan.features)}\n"
            "Split\tPos_ex\tNeg_ex\tTot_ex\tCheck_sum\n"
            f"Train\t{counts}\t{self.plan.train.rows}\t{train.checksum:.2f}\n"
            f"Test\t-\t-\t{test_rows}\t{test_sum}\n"
        )
