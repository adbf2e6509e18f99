"""`audit`: a release's verdict, and its report."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from causal_gensim.auditing import pictures
from causal_gensim.auditing.baselines import sort_and_regress
from causal_gensim.auditing.findings import Finding, finding
from causal_gensim.auditing.orders import order_findings
from causal_gensim.auditing.payoff import pays, prediction_payoff, series_payoff
from causal_gensim.auditing.problems import Problem
from causal_gensim.auditing.secrets import file_findings, seed_finding
from causal_gensim.auditing.statistics import (
    marginal_findings,
    shared_row_finding,
    sortability_findings,
)
from causal_gensim.building.verifying import unscorable
from causal_gensim.formats.graphs import Graph
from causal_gensim.formats.text import PathLike, replacing, write_text
from causal_gensim.noise.errors import GensimError, ReleaseError, hushed, listing
from causal_gensim.releases import accepted
from causal_gensim.releases.manifest import REPORT
from causal_gensim.releases.release import Release, open_release
from causal_gensim.reports.pages import Section, page
from causal_gensim.reports.words import audit_tables
from causal_gensim.resimulation import stored_fidelity
from causal_gensim.scoring.graph_entries import guess_figures

_WIDEST_GRAPH = 2000
_CEILINGS = (
    "An exact ceiling is the best score in the whole population. A posterior one is what the exact "
    "posterior scores on the set's rows. Both describe the variables before any measurement "
    "noise. An estimate is the score of a model trained on the good features, and the truth may "
    "be higher."
)


def audit(release: PathLike | Release, *, accept: Iterable[PathLike] = ()) -> dict[str, Any]:
    """Ask whether causal knowledge pays on a release, and whether it leaks.

    It also writes `private/report.html`, with pictures.

    Parameters
    ----------
    accept
        Files that you have added to public/ or edited there, and have checked. Each is remembered
        until it changes again.

    Returns
    -------
    dict
        ``"passed"`` is False if a check failed, and ``"verdict"`` says so in words. ``"checks"``
        lists each check's status. ``"sets"`` has the baselines and the ceiling of each test set.
    """
    opened = replace(open_release(release), _checked=False)  # A changed file is a finding here.
    if opened._bare:
        raise ReleaseError(f"{opened.path} is a plain See.4C folder, with no truth to audit.")
    if names := [accept] if isinstance(accept, str | os.PathLike) else list(accept):
        accepted.accept(opened, map(str, names))
    findings = [seed_finding(opened), *file_findings(opened)]
    with hushed():  # Reading a table again would repeat all that the build said.
        result, payoff, sections = (_of_video if opened.kind == "video" else _of_tables)(
            opened, findings
        )
    verdict = f"{_verdict(findings)} {payoff}".strip()
    result = {
        "passed": all(f.status != "fail" for f in findings),
        "verdict": verdict,
        "checks": [f._asdict() for f in findings],
        **result,
    }
    checks, *scores = audit_tables(result)
    first = sections[0]._replace(tables=scores)
    with replacing(opened.path / REPORT) as path:
        write_text(
            path,
            page(
                f"Audit of {opened.name}",
                verdict,
                [Section("Does it leak?", tables=[checks]), first, *sections[1:]],
            ),
        )
    return result | {"report": str(opened.path / REPORT)}


def _verdict(findings: list[Finding]) -> str:
    openings = {
        "fail": "Do not publish it. It fails",
        "warning": "Warnings",
        "skipped": "Not checked",
    }
    parts = [] if any(f.status == "fail" for f in findings) else ["No grave leak was found."]
    for status, opening in openings.items():
        if checks := [f.check for f in findings if f.status == status]:
            parts.append(f"{opening}: {listing(checks)}.")
    return " ".join(parts)


def _scoring_finding(problem: Problem) -> Finding:
    faults = list(unscorable(problem.release))
    if problem.target is not None and not np.ptp(problem.train.targets):
        faults.append("The target does not vary in the training rows. Raise train_rows.")
    return finding("scores", faults, "Each is defined.", "fail")


def _measurement_findings(problem: Problem) -> list[Finding]:
    """A build refuses such a recipe, but for one of format version 1."""
    recipe = problem.recipe
    if not (recipe.measurement_noise or recipe.missing or recipe.grid or recipe.quantise):
        return []
    try:
        plan = problem.plan
    except GensimError as error:
        return [Finding("measurement", "skipped", f"It needs the source table. {error}")]
    try:
        plan.check()
    except GensimError as error:
        return [Finding("measurement", "fail", str(error))]
    return [Finding("measurement", "pass", "It destroys no good feature.")]


def _of_tables(
    release: Release, findings: list[Finding]
) -> tuple[dict[str, Any], str, list[Section]]:
    problem = Problem(release)
    values, sorting = sortability_findings(problem)
    findings += [
        _scoring_finding(problem),
        *_measurement_findings(problem),
        *order_findings(problem),
        *sorting,
        *marginal_findings(problem),
        shared_row_finding(problem),
    ]
    series = release.kind == "series"
    payoff = (
        series_payoff(problem) if series else prediction_payoff(problem) if problem.target else {}
    )
    result: dict[str, Any] = {"sortability": values, "sets": payoff}
    shown, words = [], ""
    if payoff:
        words = f"Causal knowledge pays in {listing(pays(payoff)) or 'no test set'}."
        shown = [
            pictures.payoff_bars(payoff),
            pictures.neighbourhoods(problem, problem.recipe.target or ""),
        ]
        shown += [] if series else [pictures.curves(problem)]
    if problem.target is None and len(problem.columns) <= _WIDEST_GRAPH:
        guess = Graph.of((), sort_and_regress(problem.train.cells, lagged=series))
        result["graph_baseline"] = guess_figures(release, guess, distances=False)
    data = [pictures.marginals(problem)]
    data += [pictures.traces(problem)] if series and release.sets else []
    data += [pictures.grids(problem)] if problem.recipe.grid else []
    sections = [
        Section("Does causality pay?", _CEILINGS * bool(payoff), pictures=shown),
        Section("The data", pictures=data),
    ]
    if "table" in (problem.recipe.made_with or ()):
        result["fidelity"], text = _fidelity(release)
        bars = [pictures.fidelity_bars(result["fidelity"])] if result["fidelity"] else []
        sections.append(Section("Fidelity", text, pictures=bars))
    return result, words, sections


def _fidelity(release: Release) -> tuple[dict[str, Any] | None, str]:
    if (name := f"private/{stored_fidelity.FILE}") not in release.manifest["files"]:
        return None, "It was not stored with this model. `gensim fit` measures it on the table."
    report = stored_fidelity.read_fidelity(release._file(name))
    return report if len(report) > 1 else None, report["verdict"]


def _of_video(
    release: Release, findings: list[Finding]
) -> tuple[dict[str, Any], str, list[Section]]:
    from causal_gensim.building.previews import contact_sheet
    from causal_gensim.planning.video_plan import STEPS_PER_CLIP
    from causal_gensim.scoring.video import reference_errors, rmse, stored_steps

    errors = reference_errors(release)
    touched = np.isin(np.arange(release.manifest["steps"]), release.manifest["manipulated_steps"])
    clips = np.arange(len(touched)) // STEPS_PER_CLIP
    forecasts: dict[str, Any] = {}
    for name, own in errors.items():
        value, spread = rmse(own) or 0.0, np.bincount(clips, own.mean(axis=1) - own.mean())
        forecasts[name] = {
            "rmse": value,
            "error": float(np.linalg.norm(spread) / (2 * len(own) * (value or 1))),
            "natural_rmse": rmse(own[~touched]),
            "manipulated_rmse": rmse(own[touched]),
        }
    words = "Real footage has no oracle."
    if "oracle" in forecasts:
        gain = 1 - forecasts["oracle"]["rmse"] / (forecasts["persistence"]["rmse"] or np.inf)
        words = f"The oracle, which knows the model, saves {gain:.0%} of persistence's error."
    openings = list(itertools.islice(stored_steps(release), 0, 6 * STEPS_PER_CLIP, STEPS_PER_CLIP))
    sheet = contact_sheet([step.frames[-len(openings[0].frames) :] for step in openings])
    sections = [
        Section("Does causality pay?", pictures=[pictures.horizons(errors)]),
        Section("The data", pictures=[pictures.frames(sheet)]),
    ]
    return {"forecasts": forecasts}, words, sections
