"""The errors that bad input raises, and the wording that they share."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")
_SHOWN = 12


class GensimError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


class ModelError(GensimError):
    """A model, mechanism or manipulation is invalid."""


class RecipeError(GensimError):
    """A recipe is invalid, or asks for something that its model cannot give."""


class ReleaseError(GensimError):
    """A release cannot be written or opened."""


class InterruptionError(GensimError):
    """The disk or the cluster is at fault, so the work that is done stays good."""


class SubmissionError(GensimError):
    """A submission cannot be scored."""


@contextmanager
def located(place: object, kind: type[GensimError] | None = None) -> Iterator[None]:
    """Put `place` in front of any GensimError raised inside, and optionally change its class."""
    try:
        yield
    except GensimError as error:
        raise (kind or type(error))(f"{place}: {error}") from None


@contextmanager
def hushed() -> Iterator[None]:
    """Hold back the package's notes and warnings."""
    log = logging.getLogger("causal_gensim")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


def listing(items: Iterable[object]) -> str:
    """Join items for a message, cutting a long list short."""
    words = [str(item) for item in items]
    more = f" and {len(words) - _SHOWN} more" if len(words) > _SHOWN else ""
    return ", ".join(words[:_SHOWN]) + more


def unknown(what: str, given: object, choices: Iterable[object]) -> str:
    """Say that `given` is unknown, and suggest the nearest choice.

    >>> unknown("variable", "Smokng", ["Smoking", "Anxiety"])
    "unknown variable 'Smokng'. Did you mean 'Smoking'?"
    """
    spelled = {str(choice).casefold(): choice for choice in choices}
    near = difflib.get_close_matches(str(given).casefold(), spelled, n=1)
    remedy = (
        f"Did you mean {spelled[near[0]]!r}?"
        if near
        else f"Use one of: {listing(spelled.values())}."
    )
    return f"unknown {what} {given!r}. {remedy}"


def match(what: str, given: object, choices: Iterable[T]) -> T:
    """Return the choice that `given` spells, ignoring case and padding where that is unambiguous.

    >>> match("state", "YES", ["yes", "no"]), match("state", "0", [2, 0, 1])
    ('yes', 0)
    """
    options = list(choices)
    with suppress(TypeError, ValueError):  # Not there, or an array or NA, which cannot be compared.
        return options[options.index(given)]  # type: ignore[arg-type]
    exact = [option for option in options if str(option) == str(given)]
    loose = str(given).strip().casefold()
    found = exact or [option for option in options if str(option).strip().casefold() == loose]
    if len(found) != 1:
        raise ModelError(unknown(what, given, options))
    return found[0]
