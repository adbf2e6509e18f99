"""Writing a plan's files into an empty release folder, a batch of rows at a time."""

import logging
import math
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.formats.models import model_text
from causal_gensim.formats.text import write_text
from causal_gensim.formats.writers import WRITERS, number_lines
from causal_gensim.generators.engine import batch_rows, in_order, spans
from causal_gensim.noise.errors import RecipeError
from causal_gensim.probing import designs
from causal_gensim.recipes.loading import recipe_text
from causal_gensim.releases.manifest import write_manifest
from causal_gensim.releases.plan import Block, Plan, Split
from causal_gensim.releases.readme import readme
from causal_gensim.releases.truth import summary, truth_files

log = logging.getLogger(__name__)


@dataclass
class _Totals:
    """What a `.param` file says of one split."""

    checksum: float = 0.0
    classes: Counter[int] = field(default_factory=Counter)


def split_files(plan: Plan, stem: str) -> dict[str, str]:
    """Return the path in the release of each part of a split's blocks."""
    training = stem.endswith("_train")
    shown = training or (stem.endswith("_test") and not plan.recipe.private_test_data)
    files = {
        "cells": f"{'public' if shown else 'private'}/{stem}{WRITERS[plan.recipe.format].suffix}"
    }
    if plan.task.target is not None:
        files["targets"] = f"{'public' if training else 'private'}/{stem}.targets"
    if training and plan.recipe.experiments:
        files["manip"] = f"public/{stem}.manip"
    return files


def write_release(
    plan: Plan, root: Path, workers: int, progress: Callable[[int, int], None]
) -> None:
    splits = plan.splits()
    done, total = 0, sum(split.rows for split in set(splits.values()))

    def advance(rows: int) -> None:
        nonlocal done
        done += rows
        progress(done, total)

    written: dict[Split, tuple[dict[str, Path], _Totals]] = {}
    for stem, split in splits.items():
        paths = {part: root / name for part, name in split_files(plan, stem).items()}
        if split in written:
            for part, original in written[split][0].items():
                shutil.copyfile(original, paths[part])
            continue
        written[split] = paths, _write_split(plan, split, paths, workers, advance)
        if len(written[split][1].classes) == 1:
            log.warning("%s holds one class only, so no score is defined on it.", stem)
    texts = {
        **truth_files(plan),
        "public/README.md": readme(plan),
        "private/recipe.yaml": recipe_text(plan.recipe),
    }
    if plan.model:
        texts["private/model.json"] = model_text(plan.model)
    if plan.probes:
        texts[f"private/{designs.FILE}"] = designs.design_text(plan.probes)
    for test in plan.sets:
        totals = written[plan.train][1], written[test.split][1]
        texts[f"public/{test.name}.param"] = _param(plan, *totals, test.split.rows)
        if test.blanket == frozenset():
            log.warning("In %s no feature tells anything about the target.", test.name)
    for name, text in texts.items():
        write_text(root / name, text)
    write_manifest(root, summary(plan), workers=workers)


def _write_split(
    plan: Plan, split: Split, paths: dict[str, Path], workers: int, advance: Callable[[int], None]
) -> _Totals:
    totals = _Totals()
    width = max(len(plan.model.mechanisms if plan.model else ()), len(plan.fields))
    jobs = spans(split.rows, batch_rows(8 * width))
    with ExitStack() as stack:
        writer = stack.enter_context(
            closing(WRITERS[plan.recipe.format](paths["cells"], plan.fields))
        )
        files = {
            part: stack.enter_context(paths[part].open("wb")) for part in paths.keys() - {"cells"}
        }

        def encode(span: tuple[int, int]) -> tuple[int, Any, dict[str, Any], _Totals]:
            block = split.block(*span)
            parts = {part: np.atleast_2d(getattr(block, part)) for part in files}
            lines = {p: number_lines(v, " ", whole=v.dtype.kind == "i") for p, v in parts.items()}
            return span[1], writer.encode(block.cells), lines, _totals(block)

        for size, encoded, lines, more in in_order(encode, jobs, workers):
            writer.append(encoded)
            for part, file in files.items():
                file.write(lines[part])
            totals.checksum += more.checksum
            totals.classes += more.classes
            advance(size)
    return totals


def _totals(block: Block) -> _Totals:
    add = np.nansum if block.cells.dtype.kind == "f" else np.sum
    with np.errstate(all="ignore"):
        sums = add(block.cells, axis=0)
    if not (abs(sums) < 1e290).all():
        raise RecipeError("the data overflow. Use smaller clamps, noise or amplitude.")
    totals = _Totals(math.fsum(sums.tolist()))
    if block.targets is not None and block.targets.dtype.kind == "i":
        totals.classes.update(block.targets.tolist())
    return totals


def _param(plan: Plan, train: _Totals, test: _Totals, test_rows: int) -> str:
    counts = f"{train.classes[1]}\t{train.classes[-1]}" if plan.task.kind == "binary" else "-\t-"
    test_sum = "-" if plan.recipe.private_test_data else f"{test.checksum:.2f}"
    return (
        "Data type: non-sparse\n"
        f"Number of features: {len(plan.features)}\n"
        "Split\tPos_ex\tNeg_ex\tTot_ex\tCheck_sum\n"
        f"Train\t{counts}\t{plan.train.rows}\t{train.checksum:.2f}\n"
        f"Test\t-\t-\t{test_rows}\t{test_sum}\n"
    )
