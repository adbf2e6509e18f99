"""Is public/ what was built, does it hold anything secret, and can the seed be guessed?"""

import re

from causal_gensim.formats.text import MIB
from causal_gensim.noise.errors import listing
from causal_gensim.releases import accepted
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.findings import Finding, finding

SEED_BITS = 64
_READ_BYTES = 64 * MIB
_MARKS = {
    rb"causal-gensim (model|probes|release|table|footage|fidelity)": "a private file",
    rb"<title>Audit of ": "an audit's report",
    rb"(?m)^\W*test_sets\W*:": "a recipe",
    rb"(?im)^\W*column\W+variable\W+(role|lag)": "the columns' meanings",
}


def seed_finding(release: StoredRelease) -> Finding:
    if (bits := (release.manifest.seed or 0).bit_length()) <= SEED_BITS:
        return Finding(
            "seed",
            "fail",
            f"A seed of {bits} bits can be guessed. Build without --seed or the key seed.",
        )
    return Finding("seed", "pass", f"It has {bits} bits.")


def file_findings(release: StoredRelease) -> list[Finding]:
    """A build writes nothing secret into public/, so only what differs from it is searched."""
    altered, faults = accepted.altered(release), []
    if names := accepted.unaccepted(release):
        faults.append(accepted.advice(names))
    listed = (name for name in release.manifest.files if name not in altered)
    if names := [name for name in listed if release.fault(name)]:
        faults.append(f"These are missing or changed: {listing(names)}. Restore them.")
    leaks = [
        f"{name} holds {what}. Remove it."
        for name, digest in altered.items()
        if digest and (what := _secret_in(release, name, digest))
    ]
    sound = (
        f"All are as built, or accepted: {listing(altered)}." if altered else "All are as built."
    )
    found = [finding("files", faults, sound, "fail")]
    if altered:
        searched = "None was recognised in the added or changed files, which you must judge."
        found.append(finding("secret content", leaks[:12], searched, "fail"))
    return found


def _secret_in(release: StoredRelease, name: str, digest: str) -> str | None:
    """Catch the slips that accepting a file must not excuse."""
    with (release.path / name).open("rb") as file:
        if not (content := file.read(_READ_BYTES)):
            return None
    files = release.manifest.files
    copied = [other for other in files if files[other] == digest]
    if copied and all(other.startswith("private/") for other in copied):
        return f"a copy of {copied[0]}"
    seed = release.manifest.seed or 0
    spelled = rf"{seed}|{seed:x}" if seed > 10**12 else rf"seed\W{{1,4}}{seed}\b"
    marks = {spelled.encode(): "the seed", **_MARKS}
    return next((what for mark, what in marks.items() if re.search(mark, content)), None)
