"""What a check for a leak reports."""

from typing import NamedTuple

ALARM = 1e-5
"""The chance that one statistical check blames a sound release."""


class Finding(NamedTuple):
    check: str
    status: str
    """pass, warning, fail, or skipped where the check could not be made."""
    detail: str


def finding(check: str, faults: list[str], otherwise: str, status: str = "warning") -> Finding:
    return Finding(check, status, " ".join(faults)) if faults else Finding(check, "pass", otherwise)
