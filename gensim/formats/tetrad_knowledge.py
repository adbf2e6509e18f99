"""Tetrad's knowledge file: tiers, and edges that are forbidden or required, singly or in groups."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, final

from causal_gensim.formats.text import MIB, PathLike, as_path, decode, read_bytes
from causal_gensim.generators.fitting.knowledge import Ban, Columns, Edge
from causal_gensim.noise.errors import GensimError, located

MAX_BYTES = 16 * MIB
MAX_REQUIRED = 1_000_000
_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_TIER = re.compile(r"(\d{1,9})([*-]*)(?:[\s,]+(.*))?")
Line = tuple[int, str]


def read_knowledge(path: PathLike, columns: Columns) -> dict[str, Any]:
    """Return the fields of a `Knowledge` about these columns."""
    with located(file := as_path(path)):
        lines = [
            (number, line.strip())
            for number, line in enumerate(decode(read_bytes(file, MAX_BYTES)).split("\n"), 1)
            if line.strip() and not line.strip().startswith(("//", "#"))
        ]
        if not lines:
            raise GensimError("it is empty. Give a knowledge file, as Tetrad saves it.")
        header = lines.pop(0)[1].lower() if lines[0][1].lower().startswith("/knowledge") else ""
        reader = _Reader(columns, commas="comma" in header)
        for section, body in _sections(lines):
            reader.read(section, body)
        return reader.fields()


def _sections(lines: list[Line]) -> Iterator[tuple[str, list[Line]]]:
    found: list[tuple[str, list[Line]]] = []
    for number, text in lines:
        if text.lower() in _SECTIONS or text.lower().split()[0] == "tierstructure":
            found.append((text.lower().split()[0], []))
        elif found:
            found[-1][1].append((number, text))
        else:
            raise GensimError(
                f"line {number}: {text!r:.60} is in no section. Begin with one of: "
                f"{', '.join(_SECTIONS)}."
            )
    return iter(found)


@dataclass
class _Tiers:
    numbers: dict[str, int] = field(default_factory=dict)
    flags: dict[int, str] = field(default_factory=dict)

    def bans(self, *, with_order: bool) -> Iterator[Ban]:
        """Yield what the flags forbid, and `with_order` also the edges to earlier tiers."""
        for number, flags in self.flags.items():
            if not (flags or with_order):
                continue
            own = self._between(number, number)
            if "*" in flags:
                yield Ban(own, own, f"the star of tier {number} forbids edges within it")
            if "-" in flags:
                beyond = self._between(number + 2, max(self.flags))
                yield Ban(own, beyond, f"tier {number} can cause only the next tier")
            if with_order:
                yield Ban(own, self._between(0, number - 1), "it points to an earlier tier")

    def _between(self, first: int, last: int) -> frozenset[str]:
        return frozenset(name for name, own in self.numbers.items() if first <= own <= last)


@final
class _Reader:
    def __init__(self, columns: Columns, *, commas: bool) -> None:
        self.columns, self.commas = columns, commas
        self.dotted = {name.replace(" ", "."): name for name in columns.names}
        """Tetrad writes a point for each space in a name."""
        self.tiers = _Tiers()
        self.required: set[Edge] = set()
        self.forbidden: set[Edge] = set()
        self.bans: list[Ban] = []

    def read(self, section: str, lines: list[Line]) -> None:
        if section == "addtemporal":
            self._read_tiers(lines, self.tiers)
        elif section == "tierstructure":
            self._read_tiers(lines, further := _Tiers())
            self.bans += further.bans(with_order=True)
        elif section.endswith("group"):
            if len(lines) % 2:
                raise GensimError(
                    f"line {lines[-1][0]}: a group needs a line of causes and a line of effects."
                )
            for (number, causes), (following, effects) in zip(lines[::2], lines[1::2], strict=True):
                with located(f"lines {number} and {following}"):
                    self._add(section, number, self._names(causes), self._names(effects))
        else:
            for number, text in lines:
                with located(f"line {number}"):
                    if len(names := self._names(text)) != 2:
                        raise GensimError(
                            f"{text!r:.60} is no edge. Give a cause and an effect, and put a name "
                            "with spaces in double quotes."
                        )
                    self._add(section, number, names[:1], names[1:])

    def fields(self) -> dict[str, Any]:
        return {
            "tiers": self.tiers.numbers,
            "required": frozenset(self.required),
            "forbidden": frozenset(self.forbidden),
            "bans": (*self.tiers.bans(with_order=False), *self.bans),
        }

    def _names(self, text: str) -> list[str]:
        separator, line = (",", text) if self.commas else (" ", text.replace("\t", " "))
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise GensimError(f"it cannot be split into names ({error}).") from None
        names = [cell.strip() for cell in cells if cell.strip()]
        return [
            name if name in self.columns.names else self.dotted.get(name, name) for name in names
        ]

    def _read_tiers(self, lines: list[Line], tiers: _Tiers) -> None:
        for number, text in lines:
            with located(f"line {number}"):
                if not (found := _TIER.fullmatch(text)):
                    raise GensimError(
                        f"{text!r:.60} is no tier and no section. Begin a tier with its number, "
                        "as in '2* diet exercise'."
                    )
                tier = int(found[1])
                tiers.flags[tier] = tiers.flags.get(tier, "") + found[2]
                self.columns.add_to_tier(tiers.numbers, tier, self._names(found[3] or ""))

    def _add(self, section: str, line: int, first: list[str], second: list[str]) -> None:
        causes, effects = self.columns.group(first), self.columns.group(second)
        pairs = itertools.product(causes, effects)
        if section.startswith("require"):
            if len(self.required) + len(causes) * len(effects) > MAX_REQUIRED:
                raise GensimError(f"it requires over {MAX_REQUIRED:,} edges. Name fewer columns.")
            self.required.update(pairs)
        elif len(causes) == len(effects) == 1:
            self.forbidden.update(pairs)
        else:
            self.bans.append(Ban(causes, effects, f"line {line} of the knowledge file forbids it"))
