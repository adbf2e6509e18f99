"""What a check for a leak reports."""

from typing import NamedTuple

ALARM = 1e-5
"""The chance that one statistical check blames a sound release."""

REBUILD = "Build it anew with another seed, and edit no data file."
"""The remedy for a fault that no recipe asks for."""


class Finding(NamedTuple):
    check: str
    status: str
    """pass, warning, fail, or skipped where the check could not be made."""
    detail: str


def finding(
    check: str, faults: list[str], otherwise: str, status: str = "warning", remedy: str = ""
) -> Finding:
    if not faults:
        return Finding(check, "pass", otherwise)
    return Finding(check, status, " ".join([*faults, remedy]).strip())
