"""`audit`: a release's verdict, and its report."""

import os
from collections.abc import Iterable
from dataclasses import replace

from causal_gensim.formats.text import PathLike, replacing, write_text
from causal_gensim.generators.mechanisms.base import sequence
from causal_gensim.noise.errors import ReleaseError, hushed, listing
from causal_gensim.noise.records import flag
from causal_gensim.releases import accepted
from causal_gensim.releases.manifest import REPORT
from causal_gensim.releases.release import Release, open_stored
from causal_gensim.reports.findings import Finding
from causal_gensim.reports.pages import Section, page
from causal_gensim.reports.progress import Progress, reporter
from causal_gensim.reports.results import Audit, Check
from causal_gensim.tasks.base import AuditOptions
from causal_gensim.tasks.registry import task_of
from causal_gensim.workflows.file_leaks import file_findings, seed_finding

_OPENINGS = {"fail": "Do not publish it. It fails", "warning": "Warnings", "skipped": "Not checked"}


def audit(
    release: PathLike | Release,
    *,
    accept: Iterable[PathLike] = (),
    attacks: bool = True,
    progress: Progress = None,
) -> Audit:
    """Ask whether causal knowledge pays on a release, and whether it leaks.

    It also writes `private/report.html`, with pictures.

    Parameters
    ----------
    accept
        Files that you have added to public/ or edited there, and have checked. Each is remembered
        until it changes again.
    attacks
        Also train shortcuts on sibling releases, which takes most of the time.
    progress
        True for a progress bar, or a function of the steps done and their total.

    Returns
    -------
    dict
        ``"passed"`` is False if a check failed, and ``"verdict"`` says so in words. ``"checks"``
        lists each check's status. ``"sets"`` has the baselines and the ceiling of each test set.
    """
    opened = replace(open_stored(release), checked=False)  # A changed file is a finding here.
    if opened.manifest.format_version is None:
        raise ReleaseError(f"{opened.path} is a plain See.4C folder, with no truth to audit.")
    if names := [accept] if isinstance(accept, os.PathLike) else sequence("accept", accept):
        accepted.accept(opened, map(str, names))
    findings, auditor = [seed_finding(opened), *file_findings(opened)], task_of(opened).auditor
    try:
        # Reading a table again would repeat all that the build said.
        with hushed(), reporter(progress, "Auditing") as advance:
            own = auditor.assess(opened, AuditOptions(flag("attacks", attacks), advance))
    except (ValueError, LookupError, ArithmeticError):
        for name in opened.manifest.files:  # A damaged file is the likely cause, and is named.
            replace(opened, checked=True).file(name)
        raise
    findings += own.findings
    verdict = f"{_verdict(findings)} {own.verdict}".strip()
    checks = [Check(check=f.check, status=f.status, detail=f.detail) for f in findings]
    first, *others = own.sections
    open_checks = [check for check in checks if check["status"] != "pass"]
    open_checks.sort(key=lambda check: list(_OPENINGS).index(check["status"]))
    sound = [check for check in checks if check["status"] == "pass"]
    sections = [
        Section("What to change", tables=[open_checks]),
        first._replace(tables=list(filter(None, auditor.tables(own.figures)))),
        *others,
        Section("Checks that passed", tables=[sound]),
    ]
    sections = [s for s in sections if s.text or any(s.tables) or s.pictures]
    status = next((s for s in ("fail", "warning") if any(f.status == s for f in findings)), "pass")
    title = f"Audit of {opened.manifest.name}"
    facts = {**own.facts, "Keep private": "This page shows the truth. Send it to organisers only"}
    with replacing(opened.path / REPORT) as path:
        write_text(path, page(title, verdict, sections, status=status, facts=facts))
    passed, report = status != "fail", str(opened.path / REPORT)
    return {"passed": passed, "verdict": verdict, "checks": checks, **own.figures, "report": report}


def _verdict(findings: list[Finding]) -> str:
    parts = [] if any(f.status == "fail" for f in findings) else ["No grave leak was found."]
    for status, opening in _OPENINGS.items():
        if checks := [f.check for f in findings if f.status == status]:
            parts.append(f"{opening}: {listing(checks)}.")
    return " ".join(parts)
