"""Running the cases against somebody's function, file or command."""

import contextlib
import importlib
import importlib.util
import json
import shlex
import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from causal_gensim.conformance.exact import SCORES
from causal_gensim.conformance.kit import Case, case_json, cases
from causal_gensim.noise.errors import GensimError, listing, match, unknown

COMMAND_SECONDS = 60

Scorer = Callable[[Case], Callable[..., Any]]


def check_scorer(
    target: str, scores: Sequence[str], *, command: bool, valid_only: bool
) -> dict[str, Any]:
    """Return each score's counts of cases and failures, and its smallest failure."""
    named = [match("score", score, SCORES) for score in scores]
    scorers = (
        dict.fromkeys(named or SCORES, _command(target)) if command else _functions(target, named)
    )
    results = {}
    for score, scorer in scorers.items():
        own, failures = cases(score, valid_only=valid_only), []
        for case in sorted(own, key=lambda case: len(json.dumps(case.inputs))):
            try:
                with (
                    warnings.catch_warnings(action="ignore"),
                    contextlib.redirect_stdout(sys.stderr),
                ):
                    case.check(scorer(case))
            except AssertionError as error:
                failures.append(str(error))
        results[score] = {
            "cases": len(own),
            "failed": len(failures),
            "smallest": next(iter(failures), None),
        }
    return {"passed": not any(result["failed"] for result in results.values()), "scores": results}


def _command(line: str) -> Scorer:
    if not (words := shlex.split(line)) or not shutil.which(words[0]):
        raise GensimError(f"{line!r} starts with no program that can be run. Check its path.")

    def scorer(case: Case) -> Callable[..., Any]:
        def call(*_: object) -> Any:
            question = case_json(case, answer=False) + "\n"
            done = subprocess.run(
                words, input=question, capture_output=True, text=True, timeout=COMMAND_SECONDS
            )
            if done.returncode:
                raise RuntimeError(f"exit status {done.returncode}. {done.stderr.strip()[-300:]}")
            answer = done.stdout.strip().rpartition("\n")[2]
            return None if answer.lower() in ("null", "none", "na") else answer

        return call

    return scorer


def _functions(target: str, scores: Sequence[str]) -> dict[str, Scorer]:
    place, colon, name = target.rpartition(":")
    if not (colon and name.isidentifier()):
        place, name = target, ""
    try:
        sys.path.insert(0, str(Path(place).parent if place.endswith(".py") else Path.cwd()))
        if place.endswith(".py"):
            spec = importlib.util.spec_from_file_location("scorer", place)
            assert spec and spec.loader
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        else:
            module = importlib.import_module(place)
    except Exception as error:
        raise GensimError(
            f"cannot import {place} ({type(error).__name__}: {error}). For a program, add "
            "--command."
        ) from None
    if not scores and name in SCORES:
        scores = [name]
    if name and len(scores) != 1:
        raise GensimError(
            f"say which score {name} computes, with --score and one of: {', '.join(SCORES)}."
        )
    wanted = {score: name or score for score in scores or [s for s in SCORES if hasattr(module, s)]}
    if not wanted:
        raise GensimError(
            f"{place} has no function named like a score ({listing(SCORES)}). Give "
            f"{place}:FUNCTION."
        )
    if absent := [own for own in wanted.values() if not callable(getattr(module, own, None))]:
        raise GensimError(f"{place}: {unknown('function', absent[0], dir(module))}")
    return dict.fromkeys(wanted, lambda case: getattr(module, wanted[case.score]))
