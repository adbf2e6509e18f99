"""Edge lists and adjacency matrices as delimited text. A scorer reads them without pandas."""

import math
import re
from collections.abc import Sequence

from causal_gensim.formats.delimited import filled_rows, find_separator
from causal_gensim.formats.text import csv_text, from_inert
from causal_gensim.noise.errors import GensimError, match

Edge = tuple[str, str, int]
"""Cause, effect and lag."""
Row = tuple[int, list[str]]
Parsed = tuple[list[str], list[tuple[str, str, str]]]

_ENDS = (("cause", "effect"), ("from", "to"), ("source", "target"), ("parent", "child"))
_DIRECTED = {"": True, "directed": True, "-->": True, "->": True}
_DIRECTED |= {"undirected": False, "---": False, "--": False}
_CORNER = re.compile(r"(?i)(cause|effect)s?\s*[\\/]\s*(?:cause|effect)s?")


def parse_table(text: str, rows: str | None) -> Parsed:
    """Return the nodes and edges. `rows` says what a matrix's rows are, if its corner does not."""
    found = filled_rows(text, find_separator(text))
    lines = [
        (number, [from_inert(cell.replace("\xa0", " ").strip()) for cell in row])
        for number, row in found
    ]
    for k, (_, row) in enumerate(lines[:10]):
        titles = [cell.lower() for cell in row]
        for ends in _ENDS:
            if set(ends) <= set(titles) and not _CORNER.fullmatch(row[0]):
                return _edge_list(titles, ends, lines[k + 1 :])
    for k, (_, row) in enumerate(lines[:10]):
        if any(_CORNER.fullmatch(cell) for _, above in lines[:k] for cell in above):
            break
        if 0 <= len(names := _trimmed(row)) - (size := len(lines) - k - 1) <= 1 and size > 1:
            return _adjacency(names, lines[k + 1 :], rows)
    if any(_CORNER.fullmatch(cell) for _, row in lines[:10] for cell in row):
        raise GensimError("the matrix is not square, with the names in its first row and column.")
    raise GensimError(
        "it is neither an edge list, under the header cause,effect, nor a square matrix with names."
    )


def _trimmed(row: list[str]) -> list[str]:
    return row[: max(k for k, cell in enumerate(row, 1) if cell or k == 1)]


def _edge_list(titles: list[str], ends: tuple[str, str], lines: Sequence[Row]) -> Parsed:
    nodes, edges = [], []
    for number, row in lines:
        cells = dict(zip(titles, row, strict=False))
        cause, effect, lag = cells.get(ends[0]), cells.get(ends[1]), cells.get("lag") or "0"
        kind = cells.get("kind", cells.get("type", "")).lower()
        stray = not effect and (
            len(row) == 1 or sum(map(bool, row)) > 1 + (cells.get("lag") == "0")
        )
        if not cause or stray or any(row[len(titles) :]) or kind not in _DIRECTED:
            raise GensimError(
                f"line {number} is no edge. Give a cause, an effect and, if there is a column "
                "kind, directed or undirected. A lone node needs a separator after it, and "
                "nothing else."
            )
        nodes += [cause, effect] if effect else [cause]
        if effect and _weight(cells.get("weight") or cells.get("strength") or "1", number):
            edges += [(cause, effect, lag)] + [(effect, cause, lag)] * (not _DIRECTED[kind])
    return nodes, edges


def _weight(cell: str, line: int) -> float:
    try:
        value = float(
            {"true": "1", "false": "0", "": "0"}.get(cell.lower(), cell.replace(",", "."))
        )
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise GensimError(
            f"line {line}: {cell!r:.40} is not a number. Give 0 where there is no edge."
        )
    return value


def _adjacency(header: list[str], lines: Sequence[Row], rows: str | None) -> Parsed:
    labelled = len(header) > len(lines)
    names = header[labelled:]
    if stated := labelled and _CORNER.fullmatch(header[0]):
        rows = f"{stated[1]}s"
    if rows is None:
        raise GensimError(
            "this matrix does not say which way its edges point. Start each row with its name, and "
            r"write cause\effect in the top left cell if the rows are the causes."
        )
    way = 1 if match("value of rows", rows, ("causes", "effects")) == "causes" else -1
    labelled |= all(len(row) > len(names) and row[0] in names for _, row in lines)  # As R writes.
    spelled = {name.casefold(): name for name in names}
    starts = [row[0] for _, row in lines] if labelled else names
    starts = [start if start in names else spelled.get(start.casefold(), start) for start in starts]
    if sorted(starts) != sorted(set(names)):
        raise GensimError("the matrix's rows and columns must have the same names, each once.")
    edges = []
    for start, (number, row) in zip(starts, lines, strict=True):
        if len(cells := row[labelled:]) < len(names) or any(cells[len(names) :]):
            raise GensimError(f"line {number} has {len(cells)} cells for {len(names)} names.")
        for name, cell in zip(names, cells, strict=False):
            if cell != "0" and _weight(cell, number):
                cause, effect = (start, name)[::way]
                edges.append((cause, effect, "0"))
    return names, edges


def _check(nodes: Sequence[str]) -> None:
    if padded := [name for name in nodes if name != name.strip() or re.search(r"[\r\0\xa0]", name)]:
        raise GensimError(f"CSV cannot hold the name {padded[0]!r} as it is. Rename it.")


def edge_list_text(nodes: Sequence[str], edges: Sequence[Edge]) -> str:
    """A node without edges gets a row with no effect."""
    _check(nodes)
    linked = {name for edge in edges for name in edge[:2]}
    alone = ((name, "", "") for name in nodes if name not in linked)
    return csv_text([("cause", "effect", "lag"), *edges, *alone])


def adjacency_text(
    nodes: Sequence[str], edges: Sequence[Edge], corner: str = r"cause\effect"
) -> str:
    _check(nodes)
    if any(lag for *_, lag in edges):
        raise GensimError("one matrix cannot hold lags. Write an edge list.")
    held = set(edges)
    rows = ([cause, *(int((cause, effect, 0) in held) for effect in nodes)] for cause in nodes)
    return csv_text([[corner, *nodes], *rows])
